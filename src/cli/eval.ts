import { setMaxListeners } from "node:events";
import { basename, isAbsolute, join, resolve } from "node:path";
import { openDefaultModel } from "../app/default-model.ts";
import { createLogger } from "../app/logger.ts";
import { privatePaths } from "../app/private-paths.ts";
import { ConfigError } from "../config/config-error.ts";
import type { Settings } from "../config/settings.ts";
import { type Outage, SIDES } from "../eval/attempt.ts";
import { type Choice, chooseTasks } from "../eval/choose-tasks.ts";
import { OutputFolder } from "../eval/output-folder.ts";
import { writeReport } from "../eval/report.ts";
import { type Evaluation, evaluate } from "../eval/run/evaluate.ts";
import { TotalBudget } from "../eval/run/total-budget.ts";
import { singleAgentFor } from "../eval/single-agent.ts";
import { writePredictions } from "../eval/swe/predictions.ts";
import { readTasks, type Task } from "../eval/task-file.ts";
import { modelKeysOf, termsOf } from "../eval/terms.ts";
import { createModel } from "../models/served/index.ts";
import type { Logger } from "../ports/logger.ts";
import { DEFAULT_MODEL, type TeamDefinition } from "../team/definitions.ts";
import type { Model } from "../team/model.ts";
import { givesEvidence, pinTeam } from "../team/teams/pinned-team.ts";
import { plural } from "../team/text/text.ts";
import { openSandbox } from "../workspace/sandbox/index.ts";
import type { Sandbox } from "../workspace/sandbox/port.ts";
import { EvalProgress } from "./eval-progress.ts";
import { findTeam, load } from "./load.ts";
import { EXIT } from "./shared/exit.ts";

interface EvalOptions extends Choice {
  config?: string;
  team?: string;
  out?: string;
  budget?: number;
  parallel: number;
}

type Closers = (() => unknown)[];

/** Gives the exit code. */
export async function evalCommand(file: string, options: EvalOptions): Promise<number> {
  const all = readTasks(file);
  const tasks = chooseTasks(all, options);
  const loaded = await load(options.config);
  const { settings, teams } = loaded;
  const team = await findTeam(options.team ?? settings.defaultTeam, loaded);
  const out = resolve(options.out ?? usualFolder(file, team, settings));
  if (all[0]?.kind === "function" && givesEvidence(pinTeam(team))) {
    throw new ConfigError(
      `The ${team.name} team needs a repository, and function tasks have none. Give another --team.`,
    );
  }
  const hidden = [
    resolve(file),
    out,
    ...privatePaths(settings.dataDir, loaded.file),
    ...clonesIn(settings),
  ];
  const logger = createLogger(settings.secrets, "warn");
  const closers: Closers = [];
  try {
    const sandbox = await sandboxFor(settings, hidden, closers);
    const models = await modelsFor(team, settings, logger, closers);
    const terms = termsOf({ file, tasks: all, team, teams, models, settings });
    const folder = new OutputFolder(out, terms, {
      given: options.budget,
      usual: settings.budget.day,
    });
    closers.push(() => folder.close());
    const { budgetUsd, spent } = folder.manifest;
    const budget = new TotalBudget(budgetUsd, spent, (atMost) => folder.saveSpent(atMost));
    const sides = { team, single: singleAgentFor(team) };
    const parts = { settings, teams, models, budget, hidden, logger, sandbox, folder };
    return await attend({ ...parts, tasks, sides, parallel: options.parallel }, all);
  } finally {
    for (const close of closers.toReversed()) await close();
  }
}

async function attend(
  evaluation: Omit<Evaluation, "signal" | "onResult">,
  all: Task[],
): Promise<number> {
  const { folder, tasks } = evaluation;
  const progress = new EvalProgress(process.stderr, evaluation);
  const interrupted = new AbortController();
  setMaxListeners(0, interrupted.signal);
  const interrupt = (): void => {
    progress.note("Stopping. What has finished is kept.");
    interrupted.abort();
  };
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  const onResult = progress.show.bind(progress);
  const stop = await evaluate({ ...evaluation, signal: interrupted.signal, onResult }).finally(() =>
    progress.end(),
  );

  const open = tasks.flatMap((task) => SIDES.filter((side) => !folder.attempt(task, side)?.score));
  const notes = [
    ...(stop ? [`Stopped early. ${stop.message}`] : []),
    ...(open.length > 0
      ? [`Still to do: ${plural(open.length, "attempt")}. Run the command again to resume.`]
      : []),
  ];
  const rows = all
    .map((task) => ({
      id: task.id,
      team: folder.attempt(task, "team"),
      single: folder.attempt(task, "single"),
    }))
    .filter(({ team, single }) => team || single);
  if (all[0]?.kind === "instance") writePredictions(folder, rows);
  console.log(`\n${writeReport(folder, rows, notes)}`);
  console.log(`Each task's result is in ${join(folder.path, "report.md")}.`);
  return exitCodeOf(stop, open.length > 0, interrupted.signal.aborted);
}

function exitCodeOf(stop: Outage | undefined, isOpen: boolean, isInterrupted: boolean): number {
  if (stop?.needs === "settings") return EXIT.usage;
  if (!isOpen) return EXIT.finished;
  return isInterrupted || stop?.needs === "budget" ? EXIT.stoppedShort : EXIT.failed;
}

/** The repositories on this machine, which hold the later commits. */
function clonesIn({ repos }: Settings): string[] {
  return Object.values(repos)
    .map(({ url }) => url.replace(/^file:\/\//, ""))
    .filter(isAbsolute);
}

function usualFolder(file: string, team: TeamDefinition, { dataDir }: Settings): string {
  const name = `${basename(file).replace(/(\.jsonl?)?(\.gz)?$/i, "")}-${team.name}`;
  return join(dataDir, "evals", name.replace(/[^\p{L}\p{N}_.-]+/gu, "_"));
}

async function sandboxFor(
  settings: Settings,
  hidden: string[],
  closers: Closers,
): Promise<Sandbox> {
  const need = "An evaluation needs a sandbox, to hide the answers and to run the agents' code.";
  if (settings.sandbox.kind === "host") {
    throw new ConfigError(`${need} Change \`sandbox.kind\` from host to auto, docker or podman.`);
  }
  const offer = await openSandbox(settings.sandbox, { hidden });
  if ("off" in offer) throw new ConfigError(`${need} ${offer.off}`);
  closers.push(offer.close);
  return offer.sandbox;
}

/** Shared by all attempts, since a model remembers what its server refuses. */
async function modelsFor(
  team: TeamDefinition,
  settings: Settings,
  logger: Logger,
  closers: Closers,
): Promise<Record<string, Model>> {
  const models = Object.fromEntries(
    Object.entries(settings.models).map(([key, model]) => [key, createModel(key, model)]),
  );
  if (!modelKeysOf(team).includes(DEFAULT_MODEL)) return models;
  const embedded = openDefaultModel(settings, { logger, tour: false, progress: process.stderr });
  closers.push(embedded.close);
  await embedded.ready;
  return embedded.model ? { ...models, [DEFAULT_MODEL]: embedded.model } : models;
}
