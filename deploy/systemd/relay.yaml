# Check a change with `relay check /etc/snaprelay/relay.yaml`. A running relay reloads when this file is saved.
version: 1
game:
  name: none # forwards everything; name your game to have its snapshots shaped
upstream:
  address: 127.0.0.1:7777 # the game's host
listen:
  - address: 0.0.0.0:7778 # where players connect
admin:
  address: 127.0.0.1:9090 # the dashboard and metrics
