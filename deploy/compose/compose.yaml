# GAME_IMAGE and RELAY_ADMIN_TOKEN come from the environment, or from a file .env beside this one.
name: snaprelay

services:
  # It listens on 0.0.0.0:7777 and publishes no port, so players reach it only through the relay.
  game:
    image: ${GAME_IMAGE:?name the image of your game host}
    restart: unless-stopped

  relay:
    image: snaprelay:local
    build: ../..
    restart: unless-stopped
    # Compose stops services in the reverse order, so the game runs on while the relay drains.
    depends_on: [game]
    # Above limits.drain_timeout plus limits.close_timeout. The default is 10s.
    stop_grace_period: 30s
    environment:
      RELAY_CONFIG: /etc/snaprelay/relay.yaml
      RELAY_ADMIN_TOKEN: ${RELAY_ADMIN_TOKEN:?choose a token for the admin listener}
    # The folder is mounted, because a mounted file goes stale when an editor replaces it.
    volumes:
      - ./config:/etc/snaprelay:ro
    ports:
      - {target: 7778, published: "7778", protocol: udp}
      - {target: 9090, published: "9090", protocol: tcp, host_ip: 127.0.0.1}
    healthcheck:
      test: [CMD, relay, health]
      interval: 10s
      timeout: 3s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
