# Tessera's "rate" profile: the baseline, with at most ten updates a second for each object.
# The engine does not say which format goes with it, so this file keeps the baseline's.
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
      interval: 6 # ticks, which is 10 Hz
      dormant: false # a resting object is sent again every 40 snapshots
