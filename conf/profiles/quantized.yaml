# Tessera's "quantized" profile: the baseline, with quantized poses and no velocities.
version: 1

game:
  name: tessera
  compressed_frames: false

upstream:
  address: 127.0.0.1:7777

listen:
  - address: 0.0.0.0:7778

policy:
  preset: tessera
  rules:
    - match: {}
      format: quantized_transform # 14 bytes, in steps of 0.1 mm
      dormant: false # a resting object is sent again every 40 snapshots
