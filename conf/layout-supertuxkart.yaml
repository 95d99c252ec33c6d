# SuperTuxKart 1.4. Every client rewinds to each state and simulates the race on from it, so a rounded
# number would grow into a different collision. No field here has a motion role, so nothing is rounded.
version: 1
game:
  name: layout
  layout:
    byte_order: big
    tick_rate: 120
    client: {unsequenced: true} # as the server sends them
    snapshot:
      channel: 0
      header:
        - {name: protocol, type: u8, equals: 4}
        - {name: type, type: u8, equals: 1}
        - {name: tick, type: u32, role: tick}
        - {name: objects, type: u8}
        - name: names # of the records, in their order: the items, the karts, and whatever flies or rolls
          count: objects
          fields:
            - {name: size, type: u8}
            - {name: name, type: bytes, count: size}
      record:
        # A record does not say what it describes, so its fields cannot be listed here.
        - {name: size, type: u16, role: remaining}
        - {name: state, type: bytes, count: rest}
upstream:
  address: 127.0.0.1:2759
listen:
  - address: 0.0.0.0:2760
  - address: 0.0.0.0:2761
    output: frames
