# A Tessera game with a budget for each player, a second port for slow links, and rules.
version: 1

game:
  name: tessera
  quantized_body: true # only if every client reads this record kind

upstream:
  address: 127.0.0.1:7777

listen:
  - address: 0.0.0.0:7778
  - address: 0.0.0.0:7779 # inherits whatever it does not set from the sections below
    shaping:
      rate: 34kB/s
    policy:
      tolerance: {position: 5mm, rotation: 1deg}

shaping:
  rate: 200kB/s # per player, with every header counted
  packet_bytes: 1100

policy:
  preset: smooth
  radius: 60m # changes the game: objects beyond it stop moving for that player
  tolerance: {position: 1mm, rotation: 0.5deg}
  rules: # the first match wins
    - match: {prefab: "Ball"} # everyone watches it, from any distance
      priority: 4
      distance_filtered: false
    - match: {prefab: "Crate*"}
      format: quantized_body
      priority: 2
    - match: {class: fragment} # debris can wait
      priority: 0.5
      interval: 6 # ticks

limits:
  players: 64

log:
  level: info
