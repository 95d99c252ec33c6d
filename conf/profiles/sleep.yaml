# Tessera's "sleep" profile: the baseline, with dormancy.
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
      dormant: true # one reliable update when an object comes to rest
