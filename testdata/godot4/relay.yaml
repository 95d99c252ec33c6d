# For the crates game. `scene` counts the CrateSpawner's list in main.tscn.
game:
  name: godot4
  own_node: "{id}"
  units_per_metre: 1
  poses:
    - {scene: 4, position: 0}
    - {scene: 5, position: 0, rotation: 1}
    - {position: 0, rotation: 1} # also meets each player's Input, and must leave it as it is
upstream:
  address: 127.0.0.1:25000
listen:
  - address: 127.0.0.1:25001
  - address: 127.0.0.1:25002
    output: frames
