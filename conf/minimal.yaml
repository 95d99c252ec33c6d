# The least that shapes a Tessera game: players connect to port 7778 in place of 7777.
version: 1
game:
  name: tessera
upstream:
  address: 127.0.0.1:7777 # the unmodified host
listen:
  - address: 0.0.0.0:7778
