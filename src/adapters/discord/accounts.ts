import { type APIUser, Routes } from "discord.js";
import { ChatError, type Persona } from "../../ports/chat.ts";
import type { Account } from "../../ports/platform.ts";
import { type Clients, createClients } from "./clients.ts";
import { isBadToken, isFault, refusalCache, toChatError } from "./errors.ts";

interface Bot {
  id: string;
  name: string;
  clients: Clients;
}

/** The roles' own bots. They only write, so none of them connects to the gateway. */
export class Accounts {
  readonly #byToken = new Map<string, Bot>();
  readonly #refused = refusalCache();
  readonly #apiUrl: string | undefined;

  constructor(apiUrl: string | undefined) {
    this.#apiUrl = apiUrl;
  }

  /** Asks Discord who the token belongs to, the first time. */
  async open({ name, token }: Account): Promise<Bot> {
    const known = this.#byToken.get(token);
    if (known) return known;
    const clients = createClients(token, this.#apiUrl);
    try {
      const { id } = (await clients.rest.get(Routes.user())) as APIUser;
      const account = { id, name, clients };
      this.#byToken.set(token, account);
      return account;
    } catch (error) {
      if (!isBadToken(error)) throw toChatError(error, { action: `check ${name}'s account` });
      throw new ChatError(
        "setup",
        `Discord refused the token of ${name}'s own account. Reset it in the Developer Portal and ` +
          "put the new one in the role's account.discord, or remove that setting.",
      );
    }
  }

  /** Undefined for a persona with no token or with one that Discord refuses. */
  async of(persona: Persona | undefined): Promise<Bot | undefined> {
    if (!persona?.token || this.#refused.has(persona.token)) return undefined;
    try {
      return await this.open({ name: persona.name, token: persona.token });
    } catch (error) {
      if (!isFault(error, "setup")) throw error;
      this.#refused.set(persona.token, true);
      return undefined;
    }
  }

  withId(userId: string): Bot | undefined {
    return [...this.#byToken.values()].find((account) => account.id === userId);
  }
}
