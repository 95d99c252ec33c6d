# A game that sends plain C structs: those of testdata/cgame/protocol.h.
version: 1
game:
  name: layout
  layout:
    tick_rate: 30
    client:
      omission: true # it keeps objects that a snapshot leaves out
      splitting: true # it accepts several snapshots with the same tick
      unsequenced: true # it compares ticks for each object
    snapshot:
      channel: 1
      header:
        - {name: type, type: u8, equals: 5}
        - {name: padding, type: u8}
        - {name: count, type: u16, role: count}
        - {name: tick, type: u32, role: tick}
        - {name: last_input, type: u32}
      record:
        - {name: id, type: u32, role: id}
        - {name: position, type: f32, count: 3, role: position}
        - {name: rotation, type: f32, count: 4, role: quaternion}
        - {name: health, type: u16}
        - {name: animation, type: u16}
    welcome:
      channel: 0
      fields:
        - {name: type, type: u8, equals: 1}
        - {name: padding, type: u8}
        - {name: player, type: u16, role: player}
    spawn:
      channel: 0
      fields:
        - {name: type, type: u8, equals: 2}
        - {name: padding, type: u8}
        - {name: owner, type: u16, role: owner}
        - {name: id, type: u32, role: id}
        - {name: prefab, type: bytes, count: 12, role: prefab}
    despawn:
      channel: 0
      fields:
        - {name: type, type: u8, equals: 3}
        - {name: padding, type: bytes, count: 3}
        - {name: id, type: u32, role: id}
upstream:
  address: 127.0.0.1:7777
listen:
  - address: 0.0.0.0:7778
  - address: 0.0.0.0:7779
    output: frames
shaping:
  rate: 64kB/s
policy:
  rules:
    - match: {prefab: avatar}
      priority: 4
