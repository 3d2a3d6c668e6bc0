import type { Settings } from "../config/settings.ts";
import type { ChatPort } from "../ports/chat.ts";
import type { GitHubPort } from "../ports/github.ts";
import type { Logger } from "../ports/logger.ts";
import type { Store, Thread } from "../ports/store.ts";
import type { TeamDefinition } from "../team/definitions.ts";
import type { Logged } from "../team/log/events.ts";
import type { ThreadState } from "../team/log/state.ts";
import type { Model } from "../team/model.ts";
import type { Workbench, WorkbenchRequest } from "../team/workbench.ts";

/** What the service is given to work with. */
export interface ServicePorts {
  store: Store;
  chats: ChatPort[];
  teams: Map<string, TeamDefinition>;
  /** Any other of `teams` is the operator's own. */
  builtInTeams: TeamDefinition[];
  settings: Settings;
  /** Throws a ModelError for a name that is not set up. */
  model(name: string): Model;
  openWorkbench(request: WorkbenchRequest): Workbench;
  /** Undefined for a repository with no API to ask. */
  openGitHub(repo: string, signal: AbortSignal): Promise<GitHubPort | undefined>;
  redact(text: string): string;
  logger: Logger;
  onEvent?(event: Logged, state: ThreadState, thread: Thread): void;
}

/** The service's ports, with the one platform that the work is on. */
export interface Host extends ServicePorts {
  chat: ChatPort;
  /** Makes sure that a runner reads the thread's inbox. */
  wake(thread: number): void;
}
