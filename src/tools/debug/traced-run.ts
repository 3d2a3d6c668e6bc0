import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Focus } from "../../code/trace/focus.ts";
import { type Call, parseTrace } from "../../code/trace/trace.ts";
import type { RunCommand } from "../../workspace/commands/command-call.ts";
import {
  entryAt,
  readText,
  replaceFile,
  scratchFolder,
} from "../../workspace/commands/workspace-files.ts";
import { type CommandResult, SCRATCH_FOLDER } from "../../workspace/sandbox/port.ts";
import { quote } from "../../workspace/sandbox/shell-words.ts";

const PROCESS_BYTES = 24 * 2 ** 20;
const ALL_BYTES = 32 * 2 ** 20;
const MOST_PROCESSES = 200;

/** The sandbox may not see where Troupe is installed, so each run gets a copy of the tracers. */
const TRACERS_FOLDER = new URL("../../code/tracers/", import.meta.url);
const TRACERS = [
  "sitecustomize.py",
  "_troupe_tracer.py",
  "_troupe_values.py",
  "tracer.cjs",
  "values.cjs",
];

/** Where a command sets one of the variables that load the tracers. */
const ASSIGNMENT =
  /((?:^|[;&|(\n]|\benv |\bexport )[ \t]*(?:\w+=\S* +)*?)(PYTHONPATH|NODE_OPTIONS)=/g;

interface TracedRun {
  ran: CommandResult;
  calls: Call[];
  /** There was more than could be kept. */
  cut: boolean;
}

/** Runs a command so that every Python and Node process under it leaves a trace. */
export async function runTraced(
  { root, command, focus }: { root: string; command: string; focus: Focus | undefined },
  run: RunCommand,
): Promise<TracedRun> {
  const folder = join(await scratchFolder(root, "debug"), randomUUID());
  await mkdir(folder);
  try {
    const settings = {
      root,
      libraries: ["node_modules", "site-packages", "dist-packages", SCRATCH_FOLDER],
      focusFile: focus?.file ?? "",
      focusName: focus?.name ?? "",
      bytes: PROCESS_BYTES,
    };
    await replaceFile(join(folder, "settings.json"), JSON.stringify(settings));
    for (const name of TRACERS) {
      await replaceFile(join(folder, name), await readFile(new URL(name, TRACERS_FOLDER), "utf8"));
    }
    const ran = await run(tracedScript(command, folder));
    return { ran, ...(await readTraces(root, folder)) };
  } finally {
    if (await entryAt(root, folder)) await rm(folder, { force: true, recursive: true });
  }
}

function tracedScript(command: string, folder: string): string {
  const preload = `--require ${JSON.stringify(join(folder, "tracer.cjs"))} `;
  return [
    `export TROUPE_PYTHONPATH=${quote(`${folder}:`)} TROUPE_NODE_OPTIONS=${quote(preload)}`,
    `export PYTHONPATH=${quote(folder)}"\${PYTHONPATH:+:$PYTHONPATH}"`,
    'export NODE_OPTIONS="$TROUPE_NODE_OPTIONS$NODE_OPTIONS"',
    `export RUST_BACKTRACE="\${RUST_BACKTRACE-1}"`,
    // `PYTHONPATH=src python …` would otherwise drop the tracer.
    command.replace(ASSIGNMENT, (all, _before, name) => `${all}"$TROUPE_${name}"`),
  ].join("\n");
}

async function readTraces(root: string, folder: string): Promise<Omit<TracedRun, "ran">> {
  if (!(await entryAt(root, folder))?.isDirectory()) return { calls: [], cut: false };
  // A trace's name starts with the time at which it began.
  const all = await readdir(folder).catch(() => []);
  const names = all.filter((name) => name.endsWith(".trace")).sort();
  let calls: Call[] = [];
  let cut = names.length > MOST_PROCESSES;
  let bytes = 0;
  for (const name of names.slice(0, MOST_PROCESSES)) {
    const text = (await readText(root, join(folder, name))) ?? "";
    bytes += text.length;
    if (bytes > ALL_BYTES) return { calls, cut: true };
    cut ||= text.length >= PROCESS_BYTES;
    calls = calls.concat(parseTrace(text, calls.length));
  }
  return { calls, cut };
}
