# One Tessera host for desktop, browser and rate-capped players at once.
version: 1

game:
  name: tessera
  compressed_frames: false # the example page has no range coder

upstream:
  transport: enet # the host may use any transport too
  address: 127.0.0.1:7777

listen:
  # Stock clients, or: relay connect --relay enet://HOST:7778
  - transport: enet
    address: 0.0.0.0:7778

  # Browsers, or: relay connect --relay http://HOST:7779
  - transport: webrtc
    address: 0.0.0.0:7779 # TCP for signalling and the example page, and the one UDP port
    handshake_timeout: 10s
    # public_address: 203.0.113.7           # behind NAT or in a container
    # origins: ["https://play.example.com"] # the pages that may connect
    # token_secret_file: join.secret        # admit only those with a token from `relay token`
    # tls:                                  # paths start from this file's folder
    #   cert_file: fullchain.pem
    #   key_file: key.pem
    # tessera_room: {game: my-game, code: ABCDEF} # for Tessera's own web builds

  # Steam's send queue over ENet (for the real library, see docs/gns.md). Stock clients, or: relay connect --relay steam://HOST:7780
  - transport: steam
    address: 0.0.0.0:7780
    send_rate: 256KiB/s
    send_buffer: 512KiB
    nagle: 5ms
