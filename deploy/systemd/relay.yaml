# Check a change with `relay check /etc/snaprelay/relay.yaml`. A running relay reloads when this file is saved.
version: 1
game:
  name: none # forwards everything; name your game to have its snapshots shaped
upstream:
  address: 127.0.0.1:7777 # the game's host
listen:
  - address: 0.0.0.0:7778 # where players connect
    # For DTLS or HTTPS, put cert.pem and key.pem in /etc/snaprelay/tls, enable these lines, and restart the service.
    # tls:
    #   cert_file: /run/credentials/snaprelay.service/cert.pem
    #   key_file: /run/credentials/snaprelay.service/key.pem
admin:
  address: 127.0.0.1:9090 # the dashboard and metrics
