import { consolePlatform } from "../adapters/console/platform.ts";
import type { ConsoleRecords } from "../adapters/console/records.ts";
import { ConsoleUserActions } from "../adapters/console/user-actions.ts";
import type { Settings } from "../config/settings.ts";
import { createApi } from "../console/api.ts";
import type { ConsolePorts } from "../console/ports.ts";
import { consoleToken } from "../console/token.ts";
import type { ChatPort } from "../ports/chat.ts";
import type { Store, Thread } from "../ports/store.ts";
import { redactFile } from "../redaction/files.ts";
import { createRedactor } from "../redaction/redact.ts";
import type { Logged } from "../team/log/events.ts";
import type { ThreadState } from "../team/log/state.ts";
import { listenAsSet } from "./listen.ts";

/** These events end the thread's drafts, since no earlier reply is still being written. */
const ENDS_DRAFTS: Logged["type"][] = ["route", "run.waiting", "run.paused", "run.finished"];

interface ConsoleWiring
  extends Pick<
    ConsolePorts,
    | "teams"
    | "modelStatus"
    | "tour"
    | "logger"
    | "probes"
    | "platforms"
    | "wake"
    | "orderTerminalRun"
  > {
  settings: Pick<Settings, "console" | "dataDir" | "defaultTeam" | "repos" | "secrets"> &
    ConsolePorts["settings"];
  store: Store & { console: ConsoleRecords };
}

export interface OpenConsole {
  /** Holds the token. */
  address: string;
  /** For the service, as is `onEvent`. */
  chat: ChatPort;
  onEvent(event: Logged, state: ThreadState, thread: Thread): void;
  close(): Promise<void>;
}

export async function openConsole({ settings, ...ports }: ConsoleWiring): Promise<OpenConsole> {
  const records = ports.store.console;
  const token = consoleToken(settings.dataDir);
  // Every redactor reads this same list, so it is changed in place.
  settings.secrets.push(token);
  const redact = createRedactor(settings.secrets);
  const chat = consolePlatform.open(records);
  const api = createApi({
    ...ports,
    token,
    settings,
    records,
    host: settings.console.host,
    userActions: new ConsoleUserActions(chat, records, {
      text: redact,
      file: (file) => redactFile(file, redact),
    }),
    drafts: chat.drafts,
    defaultTeam: settings.defaultTeam,
    repos: Object.keys(settings.repos),
  });
  const { origin, close } = await listenAsSet("The console", api.fetch, settings);
  chat.origin = origin;
  return {
    // After the #, which a browser never sends, so that no proxy logs it.
    address: `${origin}/#token=${token}`,
    chat,
    onEvent({ type }, _state, { platform, address }) {
      if (platform === chat.platform && ENDS_DRAFTS.includes(type)) chat.drafts.end(address.thread);
    },
    close,
  };
}
