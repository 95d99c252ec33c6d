version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - makezero
    - nilnesserr
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
    - zerologlint
  settings:
    # Imports point one way: cmd -> internal -> conf -> the rest -> world. Tests may import anything.
    depguard:
      rules:
        internal:
          list-mode: lax
          files:
            - "$all"
            - "!${base-path}/cmd/**"
            - "!${base-path}/internal/**"
            - "!${base-path}/integration/**"
            - "!$test"
          deny:
            - { pkg: snaprelay/internal/, desc: "only cmd/, internal/ and tests import internal/" }
        lab:
          list-mode: lax
          files:
            - "${base-path}/internal/**"
            - "!${base-path}/internal/lab/**"
            - "!$test"
          deny:
            - { pkg: snaprelay/internal/lab, desc: "only cmd/, tests and the lab itself import the lab" }
        # conf/keys is a leaf, with which a game or a transport declares its own keys.
        conf:
          list-mode: lax
          files:
            - "$all"
            - "!${base-path}/cmd/**"
            - "!${base-path}/internal/**"
            - "!${base-path}/integration/**"
            - "!${base-path}/conf/*.go"
            - "!$test"
          allow: [snaprelay/conf/keys]
          deny:
            - { pkg: snaprelay/conf, desc: "conf imports the rest, and not the reverse" }
        keys:
          list-mode: lax
          files:
            - "${base-path}/conf/keys/**"
            - "!$test"
          allow: [snaprelay/conf/keys, snaprelay/world$]
          deny:
            - { pkg: snaprelay/, desc: "conf/keys is a leaf" }
        one-game:
          list-mode: lax
          files:
            - "${base-path}/cmd/**"
            - "${base-path}/internal/survey/**"
            - "!$test"
          allow: [snaprelay/games/catalog$, snaprelay/games/draft$, snaprelay/games/outline$]
          deny:
            - { pkg: snaprelay/games/, desc: "ask games/catalog, which alone lists the games" }
        conf-sockets:
          list-mode: lax
          files:
            - "${base-path}/conf/**"
            - "!$test"
          allow: [snaprelay/adapters/catalog$, snaprelay/adapters/link$]
          deny:
            - { pkg: snaprelay/adapters/, desc: "conf knows nothing of sockets: ask adapters/catalog" }
            - { pkg: net/http, desc: "conf knows nothing of sockets" }
        # The released API of adapters/webrtc names two games' dialects, in released.go.
        adapters:
          list-mode: lax
          files:
            - "${base-path}/adapters/**"
            - "!${base-path}/adapters/webrtc/released.go"
            - "!$test"
          deny:
            - { pkg: snaprelay/frame, desc: "a transport knows nothing of games or objects" }
            - { pkg: snaprelay/games, desc: "a transport knows nothing of games or objects" }
            - { pkg: snaprelay/policy, desc: "a transport knows nothing of games or objects" }
            - { pkg: snaprelay/shaping, desc: "a transport knows nothing of games or objects" }
        games:
          list-mode: lax
          files:
            - "${base-path}/games/**"
            - "!$test"
          deny:
            - { pkg: snaprelay/policy, desc: "a game knows nothing of budgets" }
            - { pkg: snaprelay/shaping, desc: "a game knows nothing of budgets" }
        # A game's web dialect wraps a connection, and is the only part of it that sees one.
        games-transports:
          list-mode: lax
          files:
            - "${base-path}/games/**"
            - "!${base-path}/games/*/*web/**"
            - "!$test"
          deny:
            - { pkg: github.com/pion, desc: "a game knows nothing of transports" }
            - { pkg: net$, desc: "a game knows nothing of transports" }
            - { pkg: net/http, desc: "a game knows nothing of transports" }
            - { pkg: snaprelay/adapters, desc: "a game knows nothing of transports" }
        world:
          list-mode: lax
          files:
            - "${base-path}/world/**"
            - "!$test"
          allow: [snaprelay/world]
          deny:
            - { pkg: snaprelay/, desc: "world knows nothing of the rest" }
            - { pkg: net$, desc: "it opens no socket" }
            - { pkg: net/http, desc: "it opens no socket" }
        policy:
          list-mode: lax
          files:
            - "${base-path}/policy/**"
            - "!$test"
          allow: [snaprelay/policy, snaprelay/world]
          deny:
            - { pkg: snaprelay/, desc: "policy knows nothing of bytes or sockets" }
            - { pkg: net$, desc: "it opens no socket" }
            - { pkg: net/http, desc: "it opens no socket" }
        shaping:
          list-mode: lax
          files:
            - "${base-path}/shaping/**"
            - "!$test"
          allow: [snaprelay/adapters$, snaprelay/shaping, snaprelay/world]
          deny:
            - { pkg: snaprelay/, desc: "shaping knows nothing of games, or of any one transport" }
            - { pkg: net$, desc: "it opens no socket" }
            - { pkg: net/http, desc: "it opens no socket" }
        frame:
          list-mode: lax
          files:
            - "${base-path}/frame/**"
            - "!$test"
          deny:
            - { pkg: net$, desc: "frame knows nothing of transports or games" }
            - { pkg: net/http, desc: "frame knows nothing of transports or games" }
            - { pkg: snaprelay/adapters, desc: "frame knows nothing of transports or games" }
            - { pkg: snaprelay/games, desc: "frame knows nothing of transports or games" }
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # Close, Flush and printing

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
