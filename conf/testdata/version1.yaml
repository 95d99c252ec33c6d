# Every key of version 1. This file must keep its meaning in every release.
version: 1
game: {name: tessera, quantized_body: true}
upstream:
  transport: enet
  address: 127.0.0.1:7777
  compression: range
  checksum: true
  mtu: 1400
listen:
  - transport: enet
    address: 0.0.0.0:7778
    output: native
  - address: 127.0.0.1:7779
    compression: range
    checksum: true
    mtu: 1200
    shaping:
      rate: 512kbit/s
    policy:
      radius: none
      tolerance: exact
      rules: []
shaping:
  rate: 200kB/s
  packet_bytes: 1000
policy:
  preset: smooth
  radius: 60m
  tolerance: {position: 2mm, rotation: 0.25deg}
  rules:
    - match: {prefab: "Crate*", class: spawned}
      format: quantized_body
      priority: 2
      interval: 6
      dormant: false
      distance_filtered: false
    - match: {ids: 100-199, kind: predicted}
      owned: true
limits:
  players: 32
  message_bytes: 1MiB
  early_bytes: 64KiB
  queue_bytes: 8MiB
  objects: 5000
  connect_timeout: 1500ms
  close_timeout: 2s
log:
  level: debug
