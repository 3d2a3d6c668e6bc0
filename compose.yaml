# docker compose up -d, then docker compose logs for the console's address. See docs/operations.md.
# For PostgreSQL and workers, use compose.cluster.yaml.
services:
  troupe:
    build: .
    restart: unless-stopped
    # Reaps the processes that sandboxed commands leave behind.
    init: true
    # Troupe takes up to 20 seconds to put its open runs down.
    stop_grace_period: 30s
    env_file:
      - path: .env
        required: false
    environment:
      # These win over .env, whose values for them are meant for the host.
      TROUPE_DATA_DIR: /data/state
      TROUPE_CONSOLE_HOST: 0.0.0.0
      TROUPE_CONSOLE_PORT: "4780"
    ports:
      - "127.0.0.1:4780:4780"
      # Slack's HTTP mode, for a proxy on this machine:
      # - "127.0.0.1:3000:3000"
    volumes:
      - data:/data
      # - ./troupe.yaml:/data/troupe.yaml:ro
      # - ./teams:/data/teams:ro
      # A key and known_hosts, for repositories with an SSH address:
      # - /etc/troupe/ssh:/home/node/.ssh:ro
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      # bubblewrap creates a user namespace, mounts inside it, and needs a /proc of its own.
      # Docker's defaults forbid these in turn.
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined

volumes:
  data:
