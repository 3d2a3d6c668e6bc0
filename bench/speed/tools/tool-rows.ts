/** The tools that work on the files. */
import { readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Rig, Row } from "./row.ts";
import { git, PROBE, PROBE_TEXT, run } from "./trees.ts";

const CHECKPOINT = "the write, and git's commit and pack";
const COMMAND = "bubblewrap, du and git status";
const TEST = "probe/price.test.mjs";
const TEST_TEXT = 'import test from "node:test";\ntest("passes", () => {});\n';

async function checkpoint({ clone }: Rig, ...paths: string[]): Promise<void> {
  await git(clone, "update-index", "--add", "--remove", ...paths);
  const tree = await git(clone, "write-tree");
  const commit = await git(clone, "commit-tree", "-p", "HEAD", "-m", "Step", tree);
  const packing = run(clone, "git", "pack-objects", "--revs", "--stdout", "--quiet");
  packing.child.stdin?.end(`${commit}\n^HEAD\n`);
  await packing;
}

async function write(rig: Rig, path: string, text: string): Promise<void> {
  await writeFile(join(rig.clone, path), text);
  await checkpoint(rig, path);
}

async function command({ clone }: Rig, script: string): Promise<void> {
  const mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--bind", clone, clone];
  await run(clone, "bwrap", "--unshare-all", ...mounts, "bash", "--norc", "-c", script);
  await run(clone, "du", "-sk", "--exclude=.git", ".");
  await git(clone, "status", "--porcelain");
}

function withRate(rate: number): string {
  return PROBE_TEXT.replace("RATE = 0", `RATE = ${rate}`);
}

async function addFile(rig: Rig, path: string, content = `${path}\n`): Promise<void> {
  await rig.call("write_file", { path, content });
  await write(rig, path, content);
}

/** Each follows an edit, as it does in an agent's work, so that nothing remembered is still current. */
function afterEdit(rig: Rig, round: number): Promise<void> {
  return addFile(rig, PROBE, withRate(round + 100));
}

function grepRow(name: string, args: Record<string, unknown>, pattern: string): Row {
  return {
    name,
    floorName: "git grep",
    prepare: afterEdit,
    step: (rig) => rig.call(name, args),
    floor: ({ clone }) => git(clone, "grep", "-InP", pattern),
  };
}

function searchRow(name: string, patternOf: (round: number) => string): Row {
  return {
    name,
    floorName: "git grep",
    prepare: afterEdit,
    step: (rig, round) => rig.call("search_files", { pattern: patternOf(round) }),
    floor: ({ clone }, round) => git(clone, "grep", "-InP", patternOf(round)),
  };
}

/** Finds a few dozen files, and others in each round, in generated code as in real code. */
function widePattern(round: number): string {
  return `def step_0_\\d*${round % 10}[05]0_7\\b|(def|function) ${"abcdefgilm"[round % 10]}\\w+e\\(|probe_price`;
}

export const TOOL_ROWS: Row[] = [
  {
    name: "edit_file",
    floorName: CHECKPOINT,
    target: 2.5,
    step: (rig, round) =>
      rig.call("edit_file", { path: PROBE, from: 1, new: `RATE = ${round + 1}` }),
    floor: (rig, round) => write(rig, PROBE, withRate(round + 1)),
  },
  {
    name: "write_file",
    floorName: CHECKPOINT,
    target: 2.5,
    step: (rig, round) =>
      rig.call("write_file", { path: `probe/${round}.py`, content: PROBE_TEXT }),
    floor: (rig, round) => write(rig, `probe/${round}.py`, PROBE_TEXT),
  },
  {
    name: "move_file",
    floorName: CHECKPOINT,
    prepare: (rig, round) => addFile(rig, `probe/from${round}`),
    step: (rig, round) =>
      rig.call("move_file", { from: `probe/from${round}`, to: `probe/to${round}` }),
    async floor(rig, round) {
      await rename(join(rig.clone, `probe/from${round}`), join(rig.clone, `probe/to${round}`));
      await checkpoint(rig, `probe/from${round}`, `probe/to${round}`);
    },
  },
  {
    name: "delete_file",
    floorName: CHECKPOINT,
    prepare: (rig, round) => addFile(rig, `probe/old${round}`),
    step: (rig, round) => rig.call("delete_file", { path: `probe/old${round}` }),
    async floor(rig, round) {
      await rm(join(rig.clone, `probe/old${round}`));
      await checkpoint(rig, `probe/old${round}`);
    },
  },
  {
    name: "undo_edit",
    floorName: CHECKPOINT,
    prepare: (rig, round) => addFile(rig, PROBE, withRate(-round - 1)),
    step: (rig) => rig.call("undo_edit"),
    floor: (rig) => write(rig, PROBE, PROBE_TEXT),
  },
  {
    name: "shell",
    floorName: COMMAND,
    target: 1.4,
    step: (rig) => rig.call("shell", { command: "true" }),
    floor: (rig) => command(rig, "true"),
  },
  {
    name: "shell:writing",
    floorName: `${COMMAND}, and git's commit and pack`,
    step: (rig, round) => rig.call("shell", { command: `echo ${round} >probe/count` }),
    async floor(rig, round) {
      await command(rig, `echo ${round} >probe/count`);
      await checkpoint(rig, "probe/count");
    },
  },
  {
    name: "run_tests",
    floorName: COMMAND,
    prepare: (rig) => addFile(rig, TEST, TEST_TEXT),
    step: (rig) => rig.call("run_tests", { path: TEST, framework: "node:test" }),
    floor: (rig) => command(rig, `node --test ${TEST}`),
  },
  {
    name: "debug_run",
    floorName: COMMAND,
    step: (rig) => rig.call("debug_run", { command: `python3 ${PROBE}` }),
    floor: (rig) => command(rig, `python3 -B ${PROBE}`),
  },
  { ...searchRow("search_files", () => "def probe_\\w+"), target: 1.5 },
  searchRow("search_files:wide", widePattern),
  {
    name: "read_file",
    floorName: "reading it",
    step: (rig) => rig.call("read_file", { path: PROBE }),
    floor: ({ clone }) => readFile(join(clone, PROBE)),
  },
  {
    name: "list_files",
    floorName: "git ls-files",
    step: (rig) => rig.call("list_files"),
    floor: ({ clone }) => git(clone, "ls-files"),
  },
  {
    name: "show_changes",
    floorName: "git diff",
    prepare: afterEdit,
    step: (rig) => rig.call("show_changes"),
    floor: ({ clone }) => git(clone, "diff", "--stat", "--patch", "HEAD"),
  },
  grepRow("outline", { path: PROBE }, "def probe_price"),
  grepRow("find_symbol", { name: "probe_price" }, "\\bprobe_price\\b"),
  grepRow("find_tests", {}, "\\bprobe_price\\b"),
  grepRow("search_by_meaning", { query: "price of an amount" }, "probe_price"),
];
