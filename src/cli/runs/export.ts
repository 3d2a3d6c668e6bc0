import { printable } from "../../adapters/terminal/screen.ts";
import { ConfigError } from "../../config/config-error.ts";
import { formatTranscript } from "../../delivery/render/transcript.ts";
import { type Selection, TrainingSet } from "../../eval/trajectories/index.ts";
import type { Store } from "../../ports/store.ts";
import type { Logged } from "../../team/log/events.ts";
import { describeOutcome, outcomesOf } from "../../team/log/outcome.ts";
import { formatLog, jsonLine } from "./jsonl.ts";
import { writeAll } from "./output.ts";
import { findThread, type Options, withStore } from "./stored.ts";

const THREADS_AT_ONCE = 200;
const TRAINING_FLAGS = ["all", "role", "team", "outcome"] as const;

interface ExportOptions extends Options {
  format?: "markdown" | "jsonl" | Selection["format"];
  out?: string;
  all?: boolean;
  role?: string[];
  team?: string[];
  outcome?: Selection["outcomes"];
}

export function exportRuns(ids: number[], options: ExportOptions): Promise<void> {
  const { out, format = out?.toLowerCase().endsWith(".jsonl") ? "jsonl" : "markdown" } = options;
  if (format === "chat" || format === "preference") return exportTraining(ids, format, options);
  const flag = TRAINING_FLAGS.find((name) => options[name]);
  if (flag) {
    throw new ConfigError(`--${flag} is for training data. Add --format chat or preference.`);
  }
  const [id] = ids;
  if (id === undefined || ids.length > 1) {
    throw new ConfigError(`Give one run's id to export as ${format}. troupe runs list shows them.`);
  }
  return withStore(options, async (store, settings) => {
    const events = await store.events((await findThread(id, store, settings)).id);
    await writeAll([format === "jsonl" ? formatLog(events) : formatMarkdown(events)], out);
    if (out !== undefined) console.log(`Wrote ${out}.`);
  });
}

function formatMarkdown(events: Logged[]): string {
  const outcomes = outcomesOf(events).map(
    (outcome, index) => `- Run ${index + 1} is ${describeOutcome(outcome)}\n`,
  );
  return printable(`${formatTranscript(events)}\n# Outcome\n\n${outcomes.join("")}`);
}

function exportTraining(
  ids: number[],
  format: Selection["format"],
  options: ExportOptions,
): Promise<void> {
  const { all = false, role: roles, team: teams, out } = options;
  if (all === ids.length > 0) throw new ConfigError("Give either the runs' ids or --all.");
  // A run that ended badly may still hold a good repair, but is no model of how to work.
  const usual: Selection["outcomes"] =
    format === "chat" ? ["good", "unknown"] : ["good", "unknown", "bad"];
  const selection = { format, roles, teams, outcomes: options.outcome ?? usual };
  return withStore(options, async (store, settings) => {
    for (const id of ids) await findThread(id, store, settings);
    const set = new TrainingSet(selection, settings.secrets);
    async function* lines(): AsyncGenerator<string> {
      for await (const id of all ? allThreads(store) : new Set(ids)) {
        for (const example of set.examplesOf(await store.events(id))) yield jsonLine(example);
      }
    }
    await writeAll(lines(), out);
    console.error(printable(set.report()));
  });
}

async function* allThreads(store: Store): AsyncGenerator<number> {
  let page = await store.recentThreads(THREADS_AT_ONCE);
  while (page.length > 0) {
    yield* page.map(({ id }) => id);
    page = await store.recentThreads(THREADS_AT_ONCE, page.at(-1)?.id);
  }
}
