import type { Hono } from "hono";
import type { Drafts } from "../adapters/console/drafts.ts";
import type { ConsoleRecords } from "../adapters/console/records.ts";
import type { ConsoleUserActions } from "../adapters/console/user-actions.ts";
import type { Logger } from "../ports/logger.ts";
import type { QueuedCommand, Store, Thread } from "../ports/store.ts";
import type { TeamDefinition } from "../team/definitions.ts";
import type { Person } from "../team/message.ts";
import type { RoutineHost } from "../threads/triggers/routines/routine.ts";
import type { ModelStatus } from "./views.ts";

/** What the console's API is given to work with. */
export interface ConsolePorts {
  token: string;
  /** The name or address that it listens on. */
  host: string;
  store: Store;
  /** The daily caps, which hold the console and each platform that has rules of access. */
  settings: { budget: { user: number; day: number }; access: object } & RoutineHost["settings"];
  /** Those whose threads this server and its workers run. */
  platforms: string[];
  wake(thread: number): void;
  /** Rejects with a Refusal when the run cannot be carried on. */
  orderTerminalRun(thread: Thread, command: QueuedCommand): Promise<void>;
  records: ConsoleRecords;
  userActions: ConsoleUserActions;
  drafts: Drafts;
  teams: Map<string, TeamDefinition>;
  defaultTeam: string;
  repos: string[];
  modelStatus(): ModelStatus;
  tour: string;
  logger: Logger;
  /** Routes that answer anyone. */
  probes?: Hono;
}

export interface Env {
  Variables: { person: Person };
}
