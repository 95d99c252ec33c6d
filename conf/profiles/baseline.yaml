# Tessera's "baseline" profile: the engine's scheduler, with every saving off.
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
      format: keep # the engine's Legacy: records stay as the host sent them
      dormant: false # a resting object is sent again every 40 snapshots
