# Tessera's "steam" profile: "all", with compressed frames in place of ENet's range coder.
# Steam's sockets have no such coder. Like the engine's own profile, this one still runs over ENet.
version: 1

game:
  name: tessera
  compressed_frames: true # range-codes each part, where that makes it smaller

upstream:
  address: 127.0.0.1:7777

listen:
  - address: 0.0.0.0:7778

policy:
  preset: tessera
  rules:
    - match: {}
      format: quantized_transform # 14 bytes, in steps of 0.1 mm
      interval: 6 # ticks, which is 10 Hz
      dormant: true # one reliable update when an object comes to rest
