# Cube 2: Sauerbraten, protocol 260. Positions are state; all else passes through unchanged.
version: 1
game:
  name: layout
  layout:
    units_per_metre: 8 # a player is about 15 units tall
    up: z
    client:
      omission: true
      splitting: true
      unsequenced: false # both ends discard such packets
      longest_silence: 1s # after that a player is shown as lagged
    snapshot:
      # There is no header. Teleport and jump-pad events share the channel, and start with another type.
      channel: 0
      forget_after: 500ms # the server sends every living player 30 times a second
      record:
        - {name: type, type: u8, equals: 4}
        - {name: client, type: varint, role: id}
        - {name: state, type: u8} # of its physics, its life bit, and the keys that are held
        - {name: flags, type: varint} # which of the fields below are wide, or present
        - {name: x, type: u16, wide: {if: flags.0, type: i24}, role: x, scale: 1/16}
        - {name: y, type: u16, wide: {if: flags.1, type: i24}, role: y, scale: 1/16}
        - {name: z, type: u16, wide: {if: flags.2, type: i24}, role: z, scale: 1/16}
        - {name: view, type: u16, role: yaw, turn: 360, modulo: 360} # the rest is the pitch
        - {name: roll, type: u8}
        - {name: speed, type: u8, wide: {if: flags.3, type: u16}}
        - {name: heading, type: u16} # packed like the view
        - {name: fall_speed, type: u8, if: flags.4, wide: {if: flags.5, type: u16}}
        - {name: fall_direction, type: u16, if: [flags.4, flags.6]}
upstream:
  address: 127.0.0.1:28785
listen:
  - address: 0.0.0.0:28787
  - address: 0.0.0.0:28789
    output: frames
forward: # the server browser asks one port above the game's
  - {listen: "0.0.0.0:28788", to: "127.0.0.1:28786"}
shaping:
  rate: 16kB/s
