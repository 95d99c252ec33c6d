# Tessera's "budget" profile: the baseline, with a limit on each snapshot.
# The engine does not say which format goes with it, so this file keeps the baseline's.
version: 1

game:
  name: tessera
  compressed_frames: false

upstream:
  address: 127.0.0.1:7777

listen:
  - address: 0.0.0.0:7778

shaping:
  snapshot_rate: 500kB/s # 25,000 bytes a snapshot at 20 Hz; headers and events are not counted

policy:
  preset: tessera
  rules:
    - match: {}
      format: keep # the engine's Legacy: records stay as the host sent them
      dormant: false # a resting object is sent again every 40 snapshots
