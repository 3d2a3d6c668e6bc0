import { createHash } from "node:crypto";
import type { WebClient } from "@slack/web-api";
import { ChatError, type Persona } from "../../ports/chat.ts";
import type { Logger } from "../../ports/logger.ts";
import type { SlackApi } from "./api.ts";
import { BOT_TOKEN, type Credential, refusalOf } from "./errors.ts";
import { accountCredential } from "./identity.ts";
import { isDirect } from "./ids.ts";

/** The app, the app under a persona, or a role's own bot. */
export interface Sender {
  /** Names the Slack app, and gives away nothing of its token. */
  key: string;
  client: WebClient;
  credential: Credential;
  persona?: Persona;
}

/** Whether the role's own bot failed without writing anything, so that the app can try instead. */
export function isAccountUnusable(error: unknown): error is ChatError {
  return error instanceof ChatError && (error.fault === "setup" || isAbsent(error));
}

function isAbsent(error: ChatError): boolean {
  return ["not_in_channel", "channel_not_found"].includes(refusalOf(error) ?? "");
}

/** Decides who writes for a role. */
export class Senders {
  readonly app: Sender;
  readonly #api: SlackApi;
  readonly #logger: Logger;
  readonly #reported = new Set<string>();

  constructor(api: SlackApi, botToken: string, logger: Logger) {
    this.app = { key: "app", client: api.client(botToken), credential: BOT_TOKEN };
    this.#api = api;
    this.#logger = logger;
  }

  /** Another bot can never join a person's conversation with the app. */
  accountOf(persona: Persona | undefined, channel: string): Sender | undefined {
    if (!persona?.token || isDirect(channel)) return undefined;
    return {
      key: createHash("sha256").update(persona.token).digest("hex").slice(0, 12),
      client: this.#api.client(persona.token),
      credential: accountCredential(persona.name),
    };
  }

  /** Writes as the role's own bot where that can be, and otherwise as the app under the persona. */
  async speak<T>(
    persona: Persona | undefined,
    channel: string,
    write: (sender: Sender) => Promise<T>,
  ): Promise<T> {
    const account = this.accountOf(persona, channel);
    if (persona && account) {
      try {
        return await write(account);
      } catch (error) {
        if (!isAccountUnusable(error)) throw error;
        this.#report(error, persona.name, channel);
      }
    }
    return write({ ...this.app, persona });
  }

  #report(error: ChatError, role: string, channel: string): void {
    const reason = isAbsent(error)
      ? `${role}'s own bot is not in channel ${channel}. Add it there with /invite.`
      : error.message;
    if (this.#reported.has(reason)) return;
    this.#reported.add(reason);
    this.#logger.warn(
      { platform: "slack", channel },
      `${reason} Until then the app posts for ${role}.`,
    );
  }
}
