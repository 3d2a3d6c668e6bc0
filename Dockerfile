ARG BASE=node:22-bookworm-slim

FROM ${BASE} AS build
# For SQLite, which is compiled where its prebuilt binary cannot be downloaded.
RUN apt-get update \
  && apt-get install -y --no-install-recommends g++ make python3 \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/troupe
COPY package.json package-lock.json .npmrc ./
# The project's own install script builds the source, which is left out of this layer to keep it cached.
RUN npm ci --include=dev --ignore-scripts \
  && npm_config_nodedir=/usr/local npm rebuild better-sqlite3
COPY . .
RUN npm run build \
  && npm prune --omit=dev --ignore-scripts

FROM ${BASE}
# bubblewrap and socat are the sandbox, and openssh-client is for repositories with an SSH address.
# Python, pytest and matplotlib are for the teams' own code, and Chromium and the fonts for looking at their pages.
RUN apt-get update \
  && apt-get install -y --no-install-recommends \
    bubblewrap ca-certificates git openssh-client socat \
    chromium fonts-liberation fonts-noto-color-emoji \
    python-is-python3 python3-matplotlib python3-pip python3-pytest python3-venv \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/troupe
COPY --from=build /opt/troupe/package.json ./
COPY --from=build /opt/troupe/node_modules node_modules
COPY --from=build /opt/troupe/config config
COPY --from=build /opt/troupe/dist dist
RUN ln -s /opt/troupe/dist/cli/main.js /usr/local/bin/troupe \
  && install -d -m 700 -o 1000 -g 1000 /data

# The base image's `node`, by number so that an orchestrator can see that it is not root.
USER 1000:1000
WORKDIR /data
VOLUME /data
ENV TROUPE_DATA_DIR=/data/state \
  XDG_CACHE_HOME=/data/cache \
  TROUPE_CONSOLE_HOST=0.0.0.0 \
  TROUPE_CONSOLE_PORT=4780
EXPOSE 4780
HEALTHCHECK --interval=30s --timeout=10s --start-period=2m \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.TROUPE_CONSOLE_PORT}/healthz`).then(({ ok }) => process.exit(ok ? 0 : 1), () => process.exit(1))"]
ENTRYPOINT ["troupe"]
CMD ["serve"]
