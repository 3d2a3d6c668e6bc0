# Copy to troupe.yaml in the folder where you start Troupe, then run `troupe check`.
# Everything is optional, and described in docs/settings.md.

models:
  # local:
  #   model: qwen2.5-coder:7b
  #   baseUrl: http://localhost:11434/v1
  #   contextWindow: 32768
  default: # takes its server and key from .env
    model: gpt-6.1-sol

# Paths start from this file's folder.
# teams: [./config/teams/support.yaml]
defaultTeam: any # picks or designs a team for each task

budget: { run: 3, user: 10, day: 50 } # dollars; user and day are daily

# Who may use it: see docs/access.md. A list that is left out admits the whole workspace or server.
# access:
#   slack: { groups: [S0123ABCD], admins: [U0123ABCD], steer: anyone }
#   discord: { servers: [1234567890123456789], steer: owners } # with no servers, only the owner's

limits: { runs: 20, messagesPerMinute: 60 } # at once on each platform; for each person

# retention: 90d

sandbox:
  kind: auto
  loopback: false # on macOS, true lets commands listen, and reach this machine's services
  timeout: 10m
  memory: 2GB
  disk: 2GB

# Tool groups whose every call waits for a person.
# approval: [shell]

# repos:
#   shop:
#     url: https://github.com/acme/shop.git
#     description: The storefront and checkout
#     token: ${GITHUB_TOKEN}
#     channels: [C0123ABCD]
#     setup: npm ci # left out, setup and test are worked out from the repository
#     test: npm test

# mcp:
#   tracker: { command: tracker-mcp, approval: true, channels: [C0123ABCD] }
