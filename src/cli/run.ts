import { Console } from "node:console";
import { statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type DefaultModel, openDefaultModel } from "../app/default-model.ts";
import { LocalThread, type RunResult } from "../app/local-thread.ts";
import { createLogger } from "../app/logger.ts";
import { privatePaths } from "../app/private-paths.ts";
import { openStore } from "../app/store.ts";
import { repoOf } from "../app/team.ts";
import { ConfigError } from "../config/config-error.ts";
import type { Settings } from "../config/settings.ts";
import { quote } from "../config/spelling.ts";
import { currentRun } from "../team/log/state.ts";
import { describeCopy } from "../workspace/checkout/local-folder.ts";
import { findTeam, type Loaded, load } from "./load.ts";
import { forPeople, forPrograms, type RunOutput } from "./run-output.ts";
import { EXIT } from "./shared/exit.ts";
import { prepareOut, writeOut, writeTeam } from "./write-out.ts";

interface RunOptions {
  config?: string;
  team?: string;
  budget?: number;
  rounds?: number;
  repo?: string;
  setup?: string;
  test?: string;
  out?: string;
  json?: boolean;
}

const USER = { id: "terminal", name: "User" };

/** Gives the exit code. */
export async function run(task: string, options: RunOptions): Promise<number> {
  if (!task.trim())
    throw new ConfigError(
      'The task is empty. Try: troupe run "write a Python function that adds two integers"',
    );
  // A team's own code may log, and standard output is for JSON alone.
  if (options.json) Object.assign(console, new Console(process.stderr));
  const loaded = await load(options.config);
  const { teams, file } = loaded;
  const settings = { ...loaded.settings, commands: commandsOf(options) };
  const team = options.team === undefined ? undefined : await findTeam(options.team, loaded);
  if (team) teams.set(team.name, team);
  const repo = checkedRepo(options.repo, loaded);
  if (options.out) await prepareOut(options.out);

  const output = options.json ? forPrograms() : forPeople();
  if (repo && !Object.hasOwn(settings.repos, repo)) {
    for (const line of await describeCopy(repo, privatePaths(settings.dataDir, file)))
      output.note(line);
  }
  const store = await openStore(settings);
  const logger = createLogger(settings.secrets, "warn");
  let embedded: DefaultModel | undefined;
  const fallbackModel = (): DefaultModel["model"] => {
    embedded = openDefaultModel(settings, { logger, tour: false, progress: process.stderr });
    return embedded.model;
  };
  const thread = new LocalThread(
    { settings, settingsFile: file, teams, store, logger, fallbackModel, onEvent: output.onEvent },
    { platform: "terminal", ...output.chat },
  );
  await thread.start();
  try {
    const fixed = { team: team?.name, repo, budget: options.budget, rounds: options.rounds };
    await thread.requestRun({ task, author: USER, why: "terminal", fixed });
    const result = await attend(thread, output);
    // With no --out the files go beside the database, since a run's work must never be out of reach.
    const ownFolder = join(settings.dataDir, "out", thread.address.thread.slice(0, 8));
    const folder = options.out ?? (result.files.length > 0 && ownFolder);
    const written = folder ? await writeOut(folder, result) : [];
    const cast = currentRun(thread.state)?.team;
    if (cast?.origin === "designed") {
      output.note(`To use this team again: --team ${await writeTeam(ownFolder, cast)}`);
    }
    output.end(result, written);
    return exitCodeOf(result, thread);
  } finally {
    await thread.stop();
    await embedded?.close();
    await store.close();
  }
}

/** Passes on what is typed until the run ends, or until it needs a person and none is there. */
async function attend(thread: LocalThread, output: RunOutput): Promise<RunResult> {
  const lines = createInterface({ input: process.stdin, terminal: false });
  let isPresent = process.stdin.isTTY === true;
  let onInput = (): void => {};
  let said: Promise<unknown> = Promise.resolve();
  const say = (text: string): void => {
    said = said.then(() => thread.say(USER, text)).finally(() => onInput());
  };
  const leave = (): void => {
    isPresent = false;
    onInput();
  };
  const interrupt = (): void => {
    if (currentRun(thread.state)?.status === "running") say("stop");
    leave();
  };
  lines.on("line", (line) => line.trim() && say(line)).on("close", leave);
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  try {
    for (;;) {
      const input = new Promise<void>((resolve) => {
        onInput = resolve;
      });
      const before = said;
      await before;
      const result = await thread.settled();
      if (said !== before) continue;
      const current = currentRun(thread.state);
      const isOver =
        !current ||
        current.pause?.cause === "setup" ||
        (result.status === "finished" && current.publication !== "offered");
      if (isOver || !isPresent) return result;
      output.note(promptFor(result));
      await input;
    }
  } finally {
    lines.close();
  }
}

function promptFor({ status }: RunResult): string {
  if (status === "finished") return "Type approve to open the pull request. Ctrl-D leaves.";
  if (status === "waiting") return "Type your answer, approve or finish. Ctrl-D leaves.";
  return "Type resume, budget +2 or finish. Ctrl-D leaves.";
}

function exitCodeOf({ status, failure, withheld }: RunResult, thread: LocalThread): number {
  const current = currentRun(thread.state);
  if (!current || current.pause?.cause === "setup") return EXIT.usage;
  if (status === "finished") return failure || withheld ? EXIT.failed : EXIT.finished;
  return status === "failed" ? EXIT.failed : EXIT.stoppedShort;
}

function commandsOf({ setup, test }: RunOptions): Settings["commands"] {
  const given = Object.entries({ setup, test }).filter(([, command]) => command !== undefined);
  const [blank] = given.find(([, command]) => !command?.trim()) ?? [];
  if (blank) throw new ConfigError(`--${blank} is empty. Give it a command, or leave it out.`);
  return Object.fromEntries(given);
}

function checkedRepo(name: string | undefined, { settings }: Loaded): string | undefined {
  const repo = repoOf(name, settings);
  const names = Object.keys(settings.repos);
  if (
    repo === undefined ||
    names.includes(repo) ||
    statSync(repo, { throwIfNoEntry: false })?.isDirectory()
  )
    return repo;
  const choices = names.length > 0 ? ` or one of ${names.join(", ")}` : "";
  throw new ConfigError(
    `--repo ${quote(name ?? "")} is not a folder. Give a repository's path${choices}.`,
  );
}
