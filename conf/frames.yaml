# A Tessera game with two ports: one for stock clients, and one that sends frames.
version: 1

game: tessera

upstream:
  address: 127.0.0.1:7777

listen:
  - address: 0.0.0.0:7778 # the game's own messages
  - address: 0.0.0.0:7779 # players run: relay connect --relay enet://HOST:7779
    output: frames
    message_compression: zstd # for everything but state: zstd, s2 or none
    # dictionary: events.dict # sample messages, or the output of zstd --train

policy:
  tolerance: {position: 1mm, rotation: 0.5deg} # sets the precision of frames, and when an update is skipped
  inactivity_threshold: auto # after this long without updates, an object is taken to have been at rest
  rules:
    - match: {prefab: "Grenade*"}
      strategy: [ballistic, linear] # the first that matches the motion is used
    - match: {prefab: "Fan"}
      strategy: spin
      max_gap: 1s # the longest time between updates while it moves
    - match: {prefab: "Ball"}
      strategy: off # never extrapolated
