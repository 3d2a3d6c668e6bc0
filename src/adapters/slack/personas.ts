import { emojiToName } from "gemoji";
import type { Persona } from "../../ports/chat.ts";
import type { Logger } from "../../ports/logger.ts";
import type { SlackMessage } from "./payloads.ts";
import { CUSTOMIZE_SCOPE, howToGrant } from "./scopes.ts";

const MAX_USERNAME = 80;

/** Where Slack's name for an emoji is not GitHub's. */
const SLACK_NAMES = new Map([
  ["robot", "robot_face"],
  ["detective", "sleuth_or_spy"],
  ["thinking", "thinking_face"],
  ["unicorn", "unicorn_face"],
  ["lion", "lion_face"],
  ["balance_scale", "scales"],
  ["fountain_pen", "lower_left_fountain_pen"],
  ["pen", "lower_left_ballpoint_pen"],
  ["paintbrush", "lower_left_paintbrush"],
]);
const PROFESSION = /^(wo)?man_(technologist|scientist|teacher|artist|judge|mechanic|cook|student)$/;

type Icon = { icon_emoji: string } | { icon_url: string } | Record<never, never>;

export function personaFields({ name, avatar }: Persona): { username: string } & Icon {
  return { username: name.slice(0, MAX_USERNAME).toWellFormed(), ...icon(avatar.trim()) };
}

function icon(avatar: string): Icon {
  if (/^https?:\/\//i.test(avatar)) return { icon_url: avatar };
  if (/^:[\w+'-]+:$/.test(avatar)) {
    // `:thinking:` is the same in a team file whichever platform it runs on.
    return { icon_emoji: `:${slackName(avatar.slice(1, -1))}:` };
  }
  const toneless = avatar.replace(/\p{Emoji_Modifier}/gu, "");
  const bare = toneless.replaceAll("\ufe0f", "");
  const name = [toneless, bare, `${bare}\ufe0f`].find((form) => Object.hasOwn(emojiToName, form));
  return name ? { icon_emoji: `:${slackName(emojiToName[name] ?? "")}:` } : {};
}

function slackName(name: string): string {
  const gendered = (_: string, woman: string | undefined, job: string): string =>
    `${woman ? "female" : "male"}-${job}`;
  return SLACK_NAMES.get(name) ?? name.replace(PROFESSION, gendered);
}

/** A message with no author name does not show whether Slack applied the persona. */
export function lostPersona(message: SlackMessage | undefined): boolean {
  return !message?.username && Boolean(message?.bot_id || message?.user);
}

/** Whether Slack lets us post under other names. It never refuses: it drops the name in silence. */
export class PersonaPermission {
  readonly #logger: Logger;
  #scopeMissing = false;
  readonly #droppedIn = new Set<string>();
  #warned = false;

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  isMissing(channel: string): boolean {
    return this.#scopeMissing || this.#droppedIn.has(channel);
  }

  /** Most answers list the token's scopes, so a grant is noticed without a restart. */
  sawScopes(scopes: string[] | undefined): void {
    if (!scopes) return;
    this.#scopeMissing = !scopes.includes(CUSTOMIZE_SCOPE);
    if (this.#scopeMissing) this.#warn();
  }

  sawEcho(channel: string, nameKept: boolean): void {
    if (nameKept) {
      this.#droppedIn.delete(channel);
      return;
    }
    this.#droppedIn.add(channel);
    this.#warn();
  }

  #warn(): void {
    if (this.#warned) return;
    this.#warned = true;
    this.#logger.warn(
      { platform: "slack" },
      `Slack does not let roles post under their own names, so each post starts with the name instead. ${howToGrant(CUSTOMIZE_SCOPE)}`,
    );
  }
}
