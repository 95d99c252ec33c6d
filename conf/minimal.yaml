# The smallest config for a Tessera game: players connect to port 7778 instead of 7777.
version: 1
game:
  name: tessera
upstream:
  address: 127.0.0.1:7777 # the unmodified host
listen:
  - address: 0.0.0.0:7778
