# One server, two workers and PostgreSQL: docker compose -f compose.cluster.yaml up -d. See docs/operations.md.
# Put POSTGRES_PASSWORD in the .env beside this file, in letters and digits: openssl rand -hex 24.
# Tokens and keys go there too, because the workers cannot see what `init` writes in the server's volume.
x-on-postgres: &on-postgres
  extends: { file: compose.yaml, service: troupe }
  environment:
    TROUPE_DATABASE_URL: postgres://troupe:${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}@postgres/troupe
  depends_on:
    postgres: { condition: service_healthy }

services:
  # It keeps the volume of compose.yaml, where `move-store` finds the SQLite store.
  troupe: *on-postgres

  worker:
    <<: *on-postgres
    command: [worker]
    deploy: { replicas: 2 }
    ports: !reset []
    # A disk of its own, which is only a cache. Mount troupe.yaml and teams here as in compose.yaml.
    volumes: !override
      - /data
      # - ./troupe.yaml:/data/troupe.yaml:ro
      # - ./teams:/data/teams:ro

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: troupe
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the image first starts a passing server on the socket alone.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, troupe]
      interval: 2s
      retries: 30

volumes:
  data:
  postgres:
