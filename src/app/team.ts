import { resolve } from "node:path";
import type { Settings } from "../config/settings.ts";
import { withProxy } from "../http/proxy.ts";
import type { RoleInput, TeamInput } from "../team/definitions.ts";
import type { Logged } from "../team/log/events.ts";
import { currentRun } from "../team/log/state.ts";
import type { Message } from "../team/message.ts";
import { defineTeam } from "../team/teams/team-faults.ts";
import { copyCosts } from "./day-meter.ts";
import { type GivenModels, modelsOf } from "./given-models.ts";
import { LocalThread, type RunResult } from "./local-thread.ts";
import { createLogger } from "./logger.ts";
import { openScratch } from "./scratch.ts";
import { loadSettings } from "./settings.ts";

/** A model that is left out comes from the environment or troupe.yaml. */
export type TeamOptions = Partial<TeamInput> & GivenModels;

export interface RunOptions {
  rounds?: number;
  /** A path, or a name under `repos` in the settings. */
  repo?: string;
  /** Pauses the run, which then resolves. */
  signal?: AbortSignal;
  onMessage?(message: Message): void;
  /** Speaks for the people when the run waits. To a review, "approve" approves and all else asks for changes. */
  onQuestion?(question: string): string | undefined | Promise<string | undefined>;
}

const USER = { id: "user", name: "User" };

/** A team in a program. Each run has a thread of its own, which is kept in memory only. */
export class Team {
  readonly #options: TeamOptions;
  readonly #roles: RoleInput[];
  #budget: number | undefined;

  constructor(options: TeamOptions = {}) {
    this.#options = options;
    this.#roles = [...(options.roles ?? [])];
  }

  hire(...roles: (RoleInput | RoleInput[])[]): this {
    this.#roles.push(...roles.flat());
    return this;
  }

  /** Sets the cap of each run, in dollars. */
  invest(usd: number): this {
    if (!(Number.isFinite(usd) && usd > 0))
      throw new RangeError(`invest needs dollars above zero, not ${usd}.`);
    this.#budget = usd;
    return this;
  }

  async run(task: string, options: RunOptions = {}): Promise<RunResult> {
    const { rounds, onMessage } = options;
    if (typeof task !== "string" || !task.trim()) throw new TypeError("run needs a task, as text.");
    if (rounds !== undefined && !(Number.isInteger(rounds) && rounds > 0)) {
      throw new RangeError(`rounds must be a whole number from 1 up, not ${rounds}.`);
    }
    const { model, models, name = "team", ...rest } = this.#options;
    const team = defineTeam({ ...rest, name, roles: this.#roles });
    const given = modelsOf({ model, models });
    const { settings, file, proxy } = loadSettings({ cwd: process.cwd(), env: process.env });
    const { store, folder, discard } = await openScratch();
    const logger = createLogger(settings.secrets, "warn");
    const thread = new LocalThread(
      {
        store,
        settings: { ...settings, dataDir: folder },
        settingsFile: file,
        teams: new Map([[name, team]]),
        models: given,
        logger,
        onEvent: (event: Logged) => {
          if (event.type === "message") onMessage?.({ ...event.message, seq: event.seq });
        },
      },
      { platform: "library" },
    );
    return withProxy(proxy, async () => {
      try {
        await thread.start();
        const fixed = {
          team: name,
          budget: this.#budget,
          rounds,
          repo: repoOf(options.repo, settings),
        };
        options.signal?.throwIfAborted();
        await thread.requestRun({ task, author: USER, why: "library", fixed });
        return await seeThrough(thread, options);
      } finally {
        await thread.stop();
        await copyCosts(store.ledger, settings).catch((error: unknown) =>
          logger.warn({ err: error }, "This run's cost could not be added to the day's spend."),
        );
        await discard();
      }
    });
  }
}

/** A name under `repos` as it is, and anything else as a path. */
export function repoOf(repo: string | undefined, settings: Settings): string | undefined {
  return repo === undefined || Object.hasOwn(settings.repos, repo) ? repo : resolve(repo);
}

async function seeThrough(
  thread: LocalThread,
  { signal, onQuestion }: RunOptions,
): Promise<RunResult> {
  const stop = (): Promise<string> => thread.say(USER, "stop");
  signal?.addEventListener("abort", stop, { once: true });
  try {
    if (signal?.aborted) await stop();
    const asked = new Set<number>();
    for (;;) {
      const result = await thread.settled();
      const [id, question] = [...(currentRun(thread.state)?.questions ?? [])][0] ?? [];
      // The same question again means that the answer did not count, as when the seat is another's.
      if (result.status !== "waiting" || id === undefined || asked.has(id)) return result;
      asked.add(id);
      const answer = await onQuestion?.(result.reason);
      if (!answer?.trim()) return result;
      // An answer in words is never a command, even when it is "approve" or "stop".
      const extras = question?.kind === "answer" ? { isLiteral: true } : {};
      if (!signal?.aborted) await thread.say(USER, answer, extras);
    }
  } finally {
    signal?.removeEventListener("abort", stop);
  }
}
