# Tessera's "compressed" profile: the baseline, through ENet's range coder.
# The engine does not say which format goes with it, so this file keeps the baseline's.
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
      format: keep # the engine's Legacy: records stay as the host sent them
      dormant: false # a resting object is sent again every 40 snapshots
