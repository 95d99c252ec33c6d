# Tessera's "exact" profile: the baseline, with poses as floats and no velocities.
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
      format: exact_transform # 29 bytes
      dormant: false # a resting object is sent again every 40 snapshots
