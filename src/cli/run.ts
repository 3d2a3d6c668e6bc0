import { statSync } from "node:fs";
import { resolve } from "node:path";
import { newAddress } from "../app/local-thread.ts";
import { privatePaths } from "../app/private-paths.ts";
import { openStore } from "../app/store.ts";
import { repoOf } from "../app/team.ts";
import { tryHoldThread } from "../app/terminal-runs.ts";
import { ConfigError } from "../config/config-error.ts";
import type { Settings } from "../config/settings.ts";
import { quote } from "../config/spelling.ts";
import { TERMINAL } from "../ports/chat.ts";
import { describeCopy } from "../workspace/checkout/local-folder.ts";
import { USER } from "./attend.ts";
import { type Launch, saveLaunch } from "./launch.ts";
import { findTeam, type Loaded, load } from "./load.ts";
import { type OutputOptions, openOutput, runInTerminal } from "./terminal-thread.ts";
import { prepareOut } from "./write-out.ts";

interface RunOptions extends OutputOptions {
  team?: string;
  budget?: number;
  rounds?: number;
  repo?: string;
  setup?: string;
  test?: string;
}

/** Gives the exit code. */
export async function run(task: string, options: RunOptions): Promise<number> {
  if (!task.trim())
    throw new ConfigError(
      'The task is empty. Try: troupe run "write a Python function that adds two integers"',
    );
  const output = openOutput(options);
  const loaded = await load(options.config);
  const { settings, teams, file } = loaded;
  settings.commands = commandsOf(options);
  const team = options.team === undefined ? undefined : await findTeam(options.team, loaded);
  const launch: Launch = {
    cwd: process.cwd(),
    config: options.config && file,
    teamFile: team && team !== teams.get(team.name) ? resolve(options.team ?? "") : undefined,
    commands: settings.commands,
    out: options.out && resolve(options.out),
  };
  if (team) teams.set(team.name, team);
  const repo = checkedRepo(options.repo, loaded);
  if (options.out) await prepareOut(options.out);

  if (repo && !Object.hasOwn(settings.repos, repo)) {
    for (const line of await describeCopy(repo, privatePaths(settings.dataDir, file)))
      output.note(line);
  }
  const store = await openStore(settings);
  const address = newAddress();
  const release = await tryHoldThread(store, { address });
  try {
    return await runInTerminal({
      ...options,
      loaded,
      store,
      address,
      output,
      async begin(thread) {
        const fixed = { team: team?.name, repo, budget: options.budget, rounds: options.rounds };
        await thread.requestRun({ task, author: USER, why: "terminal", fixed });
        const stored = await store.threadAt(TERMINAL, address);
        if (stored) await saveLaunch(store, stored.id, launch, settings);
      },
    });
  } finally {
    await release?.();
    await store.close();
  }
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
