version: 1
game:
  name: none # forwards everything; name your game to have its snapshots shaped
upstream:
  address: game:7777
listen:
  - address: 0.0.0.0:7778
admin:
  address: 0.0.0.0:9090 # a published port does not reach the container's loopback
