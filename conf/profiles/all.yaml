# Tessera's "all" profile: quantized, sleep, rate and compressed together, with no radius or budget.
version: 1

game:
  name: tessera
  compressed_frames: false

upstream:
  address: 127.0.0.1:7777

listen:
  - address: 0.0.0.0:7778
    compression: range # the clients must have LosslessCompression on

policy:
  preset: tessera
  rules:
    - match: {}
      format: quantized_transform # 14 bytes, in steps of 0.1 mm
      interval: 6 # ticks, which is 10 Hz
      dormant: true # one reliable update when an object comes to rest
