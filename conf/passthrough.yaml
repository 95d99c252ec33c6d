# Any ENet game, with every message forwarded as it is.
version: 1
game:
  name: none
upstream:
  address: 127.0.0.1:7777
  compression: none # must match the host: none, range, fastlz, zlib or zstd
  checksum: false   # must match the host
listen:
  - address: 0.0.0.0:7778
    compression: none # must match the clients
    checksum: false
