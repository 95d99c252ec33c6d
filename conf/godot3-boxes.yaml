# The Godot 3 game in testdata/godot3, in any of its four modes.
version: 1

game:
  name: godot3
  # This client reports the age of every object, so resting ones are sent again too.
  longest_silence: 300ms
  state:
    - node: Main/World
      call: "snapshot(stamp, [[id, transform], ...])"
      split: true # the script accepts partial snapshots, and several calls with the same stamp
    - node: Main/World
      call: "snapshot_dict(stamp, {id: transform, ...})"
      split: true
    - node: Main/World/<id>
      call: "set_state(stamp, transform)"
    - node: Main/World/<id>
      set: "state = [stamp, transform]"
  spawn:
    - node: Main/World
      call: "welcome(own, [id, ...])"
    - node: Main/World
      call: "spawn(id)"
  despawn:
    - node: Main/World
      call: "despawn(id)"

upstream:
  address: 127.0.0.1:41000
  compression: none # as the game's compression_mode: none, range, fastlz, zlib or zstd

listen:
  - address: 0.0.0.0:41001 # for the game's own client
  - address: 0.0.0.0:41002 # for relay connect
    output: frames

shaping:
  rate: 220kB/s
