# Paste this at https://api.slack.com/apps, under "Create New App", "From a manifest".
# It sets up Socket Mode. For HTTP mode, see docs/platforms.md.
display_information:
  name: Troupe
  description: A supervised team of AI agents that works in your threads.
  background_color: "#3b2f63"
features:
  app_home:
    home_tab_enabled: false
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Troupe
    always_online: true
  slash_commands:
    - command: /troupe
      description: Steer the team in this channel
      usage_hint: finish | stop | resume | status | teams | remember TEXT | memory | forget N | help
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history
      - channels:read
      - chat:write
      - chat:write.customize
      - commands
      - files:read
      - files:write
      - groups:history
      - groups:read
      - im:history
      - mpim:history
      - mpim:read
      - reactions:read
      - reactions:write
      - usergroups:read
      - users:read
settings:
  event_subscriptions:
    bot_events:
      - app_mention
      - channel_archive
      - channel_deleted
      - channel_left
      - group_archive
      - group_deleted
      - group_left
      - message.channels
      - message.groups
      - message.im
      - message.mpim
      - reaction_added
      - reaction_removed
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  socket_mode_enabled: true
  token_rotation_enabled: false
