import type { ThreadState } from "../../team/log/state.ts";
import type { Host } from "../host.ts";
import { isGuest, type Visitor } from "./policy.ts";

/** A refusal names no person, group or channel that is admitted. */
export interface RefusalText {
  /** For the log. They hear of each reason once a day, or once for each `occasion` of it. */
  reason: string;
  occasion?: string | number;
  /** The whole of this server is refused. It is told once, whoever writes there. */
  server?: string | undefined;
  text: string;
}

const ASK = "Whoever runs me can change that, under `access` in the settings.";

export const NOT_ADMITTED: RefusalText = {
  reason: "the person is not admitted",
  text: `Sorry, you do not have access to me here. ${ASK}`,
};

export const UNLISTED_CHANNEL: RefusalText = {
  reason: "the channel is not listed",
  text: `Sorry, I do not work in this channel. ${ASK}`,
};

export function closedServer({ chat }: Host, { server }: Visitor): RefusalText {
  return {
    reason: `the server ${server} is not served; \`access.${chat.platform}.servers\` can list it`,
    server,
    text:
      "Sorry, I do not work in this server. Whoever runs me can change that, by listing its id, " +
      `${server}, under \`access.${chat.platform}.servers\` in the settings.`,
  };
}

export const ONLY_A_GUEST =
  "Only the person who started this run, its reviewers and admins give commands and approvals. " +
  "As a guest you are heard: the team reads whatever else you write here.";

export function notAnOwner(
  thread: number,
  state: ThreadState,
  user: string,
  name = "you",
): RefusalText {
  const invite = `invite @${name.replace(/[`\s]+/g, " ").trim()}`;
  const text =
    "Only the person who started this run, its reviewers and admins can steer it, so the team " +
    "does not see what you write here. Any of them can let it hear you, by mentioning me with " +
    `\`${invite}\`. Or mention me in the channel to start a run of your own.`;
  return {
    reason: "the person may not steer this run",
    occasion: thread,
    text: isGuest(state, user) ? ONLY_A_GUEST : text,
  };
}

export function unchecked(id: string): RefusalText {
  return {
    reason: "the person could not be looked up",
    occasion: id,
    text: "I could not check your access, so I have not acted on that. Please try again in a moment.",
  };
}

export function tooMany({ settings }: Host, what: string): string {
  return (
    `That is more than ${settings.limits.messagesPerMinute} messages in a minute. I have not passed ` +
    `on ${what}, and will pass on nothing from you for one minute from then, except \`stop\` and ` +
    "`finish`. Send again what matters after that. The limit is `limits.messagesPerMinute`."
  );
}
