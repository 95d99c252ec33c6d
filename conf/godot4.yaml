# A Godot 4 game that uses MultiplayerSynchronizer. See docs/games/godot4.md.
version: 1
game:
  name: godot4             # works alone; the rest adds priority by error, the radius and prediction
  own_node: "{id}"         # players' nodes are named after their peer id
  poses:                   # first match wins; indexes count the "always" properties from 0
    - {path: "*/Input"}                      # no position here
    - {scene: 1, position: 0}                # a transform
    - {position: 0, rotation: 1}             # also velocity, spin, and on_change: {position: 0}
upstream:
  address: 127.0.0.1:7777
listen:
  - address: 0.0.0.0:7778
  - transport: webrtc      # for the web export, with web/godot/relay_join.gd
    address: 0.0.0.0:7779
    origins: ["https://play.example.com"]
    godot_peer: {channels: [reliable]} # or true, if the game has no transfer channels
shaping:
  rate: 100kB/s
policy:
  radius: 80m
