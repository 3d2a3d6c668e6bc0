import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { titleOf as platformTitle } from "../../app/platforms.ts";
import { markInterrupted, tryHoldThread } from "../../app/terminal-runs.ts";
import { ConfigError } from "../../config/config-error.ts";
import type { Settings } from "../../config/settings.ts";
import { titleOf } from "../../delivery/render/status.ts";
import { TERMINAL } from "../../ports/chat.ts";
import type { QueuedCommand, Thread } from "../../ports/store.ts";
import type { Release } from "../../store/engine.ts";
import type { OpenedStore } from "../../store/opened.ts";
import { fold } from "../../team/log/fold.ts";
import { currentRun, type Run } from "../../team/log/state.ts";
import { restoreTeam } from "../../team/teams/pinned-team.ts";
import { describeError } from "../../team/util/errors.ts";
import { isWrappingUp } from "../../threads/wrap-up.ts";
import { USER } from "../attend.ts";
import { type Launch, readLaunch } from "../launch.ts";
import { findTeam, type Loaded, load } from "../load.ts";
import { type OutputOptions, openOutput, runInTerminal } from "../terminal-thread.ts";
import { useProxyOfEnvironment } from "../use-proxy.ts";
import { prepareOut } from "../write-out.ts";
import { findThread, withStore } from "./stored.ts";

/** Another process may be looking whether the run is alive, or may have been killed just now. */
const WAIT_MS = 1500;
const LOOK_MS = 50;

interface ResumeOptions extends OutputOptions {
  budget?: number;
  rounds?: number;
}

/** From the run's page in the console. It takes the place of the resume. */
interface Order {
  command: QueuedCommand;
  onStored(): void;
}

/** Gives the exit code. */
export function resume(id: number, options: ResumeOptions, order?: Order): Promise<number> {
  const output = openOutput(options);
  return withStore(options, async (store, place) => {
    const stored = await findThread(id, store, place);
    const release = await hold(store, stored, place);
    try {
      const state = fold(await store.events(id));
      const run = resumable(id, currentRun(state));
      const launch = await readLaunch(store, id);
      const out = options.out ? resolve(options.out) : launch?.out;
      const loaded = await loadAsLaunched(launch, options.config, order !== undefined);
      const { dataDir, databaseUrl } = place;
      Object.assign(loaded.settings, { dataDir, databaseUrl, commands: launch?.commands });
      if (order?.command.text !== "finish") await loadTeam(run, launch, loaded);
      if (out) await prepareOut(out);
      output.note(`Resuming run ${id}: ${titleOf(state, run)}`);
      for (const { from, text } of run.questions.values())
        output.note(text ? `${from}: ${text}` : `${from} is waiting for your reply.`);
      const { budget, rounds, config } = options;
      return await runInTerminal({
        loaded,
        store,
        address: stored.address,
        output,
        out,
        config,
        async begin(thread) {
          await thread.enqueue(order?.command ?? { kind: "resume", author: USER, budget, rounds });
          order?.onStored();
        },
      });
    } finally {
      await release();
    }
  });
}

async function hold(store: OpenedStore, thread: Thread, settings: Settings): Promise<Release> {
  const { id, platform } = thread;
  if (platform !== TERMINAL) {
    throw new ConfigError(
      `Run ${id} is not a terminal run: it began in ${platformTitle(platform)}. ` +
        "Carry it on in its thread, or on its page in the console.",
    );
  }
  for (let waitedMs = 0; waitedMs < WAIT_MS; waitedMs += LOOK_MS) {
    await markInterrupted(store, settings);
    const release = await tryHoldThread(store, thread);
    if (release) return release;
    await sleep(LOOK_MS);
  }
  throw new ConfigError(
    `Run ${id} is still alive in another process. Carry it on there, or end that process first.`,
  );
}

function resumable(id: number, run: Run | undefined): Run {
  if (!run) throw new ConfigError(`Run ${id} never started. Give its task to troupe run again.`);
  if (run.status !== "finished" || isWrappingUp(run) || run.publication === "offered") return run;
  throw new ConfigError(
    `Run ${id} has finished, so there is nothing to resume. troupe runs show ${id} prints it.`,
  );
}

/**
 * Moves to the folder that the run began in, for its `.env` and its settings. A `--config` wins over
 * those, unless it is only the server's.
 */
async function loadAsLaunched(
  launch: Launch | undefined,
  config: string | undefined,
  isServers: boolean,
): Promise<Loaded> {
  if (!launch || !existsSync(launch.cwd)) return load(config);
  const file = config && !isServers ? resolve(config) : launch.config;
  process.chdir(launch.cwd);
  await useProxyOfEnvironment();
  return load(file);
}

/** The log holds the team's data, so its file is needed only for code. */
async function loadTeam(run: Run, launch: Launch | undefined, loaded: Loaded): Promise<void> {
  const file = launch?.teamFile;
  const isGone = file !== undefined && !existsSync(file);
  if (file && !isGone) {
    const team = await findTeam(file, loaded);
    loaded.teams.set(team.name, team);
  }
  try {
    restoreTeam(run.team, loaded.teams.get(run.team.name));
  } catch (error) {
    const gone = `This run needs the code in its team file. Put that back at ${file}.`;
    throw new ConfigError(isGone ? gone : describeError(error));
  }
}
