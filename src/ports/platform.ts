import type { PlatformConfig } from "../config/platform-config.ts";
import type { AccessSettings } from "../config/settings.ts";
import type { ChatPort } from "./chat.ts";
import type { Finding } from "./finding.ts";
import type { Logger } from "./logger.ts";

/**
 * All that the rest of Troupe knows about a chat platform. `Own` is its section of the settings.
 * Every command loads every descriptor, so a descriptor imports its SDK only inside its functions.
 */
export interface Platform<Own = unknown> extends PlatformConfig<Own> {
  /** Its name in messages to people. */
  title: string;
  /** Makes the adapter, and does not connect it yet. */
  open(context: PlatformContext<Own>, services: PlatformServices): Promise<ChatPort>;
  /** What `troupe check` shows after the title, such as how it connects. */
  summary?(settings: Own): string;
  /** The steps of `troupe doctor`. All of them run, and one that rejects counts as a fault. */
  checks(context: PlatformContext<Own>): (() => Promise<Finding[]>)[];
  /** The steps of `troupe init`. */
  setUp(wizard: SetupWizard): Promise<void>;
}

/** A role's own bot. */
export interface Account {
  name: string;
  token: string;
}

export interface PlatformContext<Own> {
  settings: Own;
  access: AccessSettings;
  accounts: Account[];
}

export interface PlatformServices {
  logger: Logger;
  htmlToText(html: string, url: URL): Promise<string>;
}

export interface TokenQuestion {
  /** The answer is saved under this name in `.env` at once, since a token may be shown only one time. */
  variable: string;
  message: string;
  prefix?: string;
  /** The question is asked again until this finds no fault, or the person keeps the answer. */
  check(token: string): Promise<Finding[]>;
}

export interface SetupWizard {
  env: Record<string, string | undefined>;
  /** Undefined while the settings have a fault. */
  access: AccessSettings | undefined;
  step(text: string): void;
  info(text: string): void;
  warn(text: string): void;
  showLink(intro: string, link: string): void;
  askToken(question: TokenQuestion): Promise<void>;
}
