# Two replicas of the gateway on PostgreSQL. docs/gateway.md says how to start them.
name: leantail

x-replica: &replica
  build: .
  environment:
    LEANTAIL_STORE: postgres://leantail@postgres/leantail
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
  # It holds config.yaml, with the hashes of the tokens, which both replicas must read.
  volumes: ["home:/home/node"]
  depends_on:
    postgres: { condition: service_healthy }
  restart: unless-stopped
  # Running replies may end first.
  stop_grace_period: 5m

services:
  # They speak plain HTTP, so they are open only to a balancer on this machine, which ends TLS.
  gateway-1:
    <<: *replica
    ports: ["127.0.0.1:8787:8787"]
  gateway-2:
    <<: *replica
    ports: ["127.0.0.1:8788:8787"]
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: leantail
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: ["data:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on a socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "leantail"]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  home:
  data:
