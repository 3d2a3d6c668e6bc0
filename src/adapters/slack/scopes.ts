export const CUSTOMIZE_SCOPE = "chat:write.customize";
const REACTIONS_SCOPE = "reactions:read";
const GROUP_MESSAGES_SCOPE = "mpim:read";
export const REACT_SCOPE = "reactions:write";

/** An app that was installed without one of these does everything else. Each says what is lost. */
export const OPTIONAL_SCOPES: Readonly<Record<string, string>> = {
  [GROUP_MESSAGES_SCOPE]:
    "In group direct messages, it reads no links to other channels' messages.",
  [REACTIONS_SCOPE]: "It does not hear 👍 and 👎.",
  [REACT_SCOPE]: "It acknowledges replies on the card, and not with 👀.",
};

/** Every bot scope that the adapter uses, with what it is for. */
export const SCOPES: Readonly<Record<string, string>> = {
  "app_mentions:read": "hearing mentions",
  "channels:history": "following threads in public channels",
  "channels:read": "public channels' names and members, and hearing when one closes",
  "chat:write": "posting",
  [CUSTOMIZE_SCOPE]: "posting under each role's name and avatar",
  commands: "the slash command",
  "files:read": "reading attachments",
  "files:write": "handing over files",
  "groups:history": "following threads in private channels",
  "groups:read": "private channels' members, and hearing when one closes",
  "im:history": "direct messages",
  "mpim:history": "group direct messages",
  [GROUP_MESSAGES_SCOPE]: "checking who may see a message that is linked in a group direct message",
  [REACTIONS_SCOPE]: "feedback by 👍 and 👎",
  [REACT_SCOPE]: "acknowledging a reply with 👀",
  "usergroups:read": "access rules that name user groups",
  "users:read": "people's names, organisations and admin rights",
};

export function howToGrant(scope: string): string {
  const events = scope.includes(REACTIONS_SCOPE)
    ? ', and the bot events reaction_added and reaction_removed under "Event Subscriptions"'
    : "";
  return `Add ${scope} under "OAuth & Permissions" in the Slack app's settings${events}, then reinstall the app.`;
}
