import { posix } from "node:path";
import { z } from "zod";
import type { Definition, RepoGraph } from "../../code/graph/index.ts";
import { isTest, isTestFile, subjectOf } from "../../code/test-files.ts";
import { Pace } from "../../team/pace.ts";
import { oneLine } from "../../team/text/text.ts";
import type { Tool, ToolResult } from "../../team/tool.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { asFailure, fromCwd } from "../files/failures.ts";
import { defineTool } from "../shared/define-tool.ts";
import { currentCode } from "./current-code.ts";
import { type Touched, touchedBy } from "./touched.ts";

/** What speaks for one test file. */
interface Evidence {
  /** For each symbol that the file uses, how near that is to a change. */
  uses: Map<object, number>;
  tests: Map<string, number>;
  /** From its name and imports. */
  kinship: number;
  /** From 0 to 1: how much of a changed file's folder its own path shares. */
  closeness: number;
}

const MAX_SYMBOLS = 200;
const MAX_TEST_FILES = 20;
const MAX_NAMED_TESTS = 6;
/** How many symbols' references are looked up, the nearest to a change first. */
const MAX_LOOKUPS = 60;
const PER_STEP = 0.5;
const PER_GUESS = 0.6;
const MIN_WEIGHT = 0.04;
/** Of the best score. Where many files match, those below it mostly share no more than a name. */
const MIN_SHARE = 0.1;

export function findTestsTool(workspace: ThreadWorkspace, dataDir: string): Tool {
  async function findTests(signal: AbortSignal): Promise<ToolResult> {
    const code = await currentCode(workspace, dataDir, signal);
    const touched = await touchedBy(code, signal);
    if (touched.paths.length === 0) {
      return { text: "Nothing has changed yet.", data: { symbols: [], tests: [] } };
    }
    const changed = touched.definitions.filter((each) => !isTest(each)).map(({ symbol }) => symbol);
    const names = [...changed, ...touched.removed].map(({ qualifiedName }) => qualifiedName);
    const symbols = [...new Set(names)].slice(0, MAX_SYMBOLS);
    const ranked = await rankTests(code.graph, touched, signal);
    const existing = ranked.filter(([path]) => touched.original.has(path));
    const best = bestOf(existing);
    const added = ranked.filter(([path]) => !touched.original.has(path));
    const describe = ([path, { tests }]: [string, Evidence]): string => {
      const nearest = [...tests].sort(([, a], [, b]) => b - a).map(([name]) => oneLine(name, 100));
      const more = tests.size > MAX_NAMED_TESTS ? ` and ${tests.size - MAX_NAMED_TESTS} more` : "";
      const list = tests.size > 0 ? `: ${nearest.slice(0, MAX_NAMED_TESTS).join(", ")}${more}` : "";
      return `  ${fromCwd(workspace, path)}${list}`;
    };
    const lines = [
      `Symbols touched: ${oneLine(symbols.join(", "), 2000) || "none"}`,
      best.length > 0 ? "Existing tests, best first:" : "No existing test was found for them.",
      ...best.map(describe),
    ];
    if (existing.length > best.length)
      lines.push(`  … ${existing.length - best.length} weaker ones`);
    if (added.length > 0) lines.push("New tests:", ...added.slice(0, MAX_TEST_FILES).map(describe));
    const tests = best.map(([path]) => fromCwd(workspace, path));
    return { text: lines.join("\n"), data: { symbols, tests } };
  }

  return defineTool({
    name: "find_tests",
    description: "Lists the symbols that the changes so far touch, and the tests that use them.",
    schema: z.object({}),
    readOnly: true,
    run: (_args, { signal }) => findTests(signal).catch(asFailure),
  });
}

async function rankTests(
  graph: RepoGraph,
  touched: Touched,
  signal: AbortSignal,
): Promise<[string, Evidence][]> {
  const pace = new Pace(signal);
  const sources = new Set(touched.paths);
  const subjects = new Set(touched.paths.map(subjectOf));
  const folders = [...new Set(touched.paths.map(posix.dirname))].map((each) => each.split("/"));
  const files = new Map<string, Evidence>();
  for (const [path, facts] of graph.files) {
    if (pace.isDue) await pace.rest();
    if (!isTestFile(path) && !graph.definitionsIn(path).some(isTest)) continue;
    const isImporter = graph.importsOf(path).some((other) => sources.has(other));
    const isNamesake = subjects.has(subjectOf(path));
    const kinship = (isImporter ? 0.2 : 0) + (isNamesake ? 0.5 : 0) + (sources.has(path) ? 0.3 : 0);
    const closeness = Math.max(...folders.map((folder) => shareOf(folder, path)));
    // What is gone can no longer be resolved, so its name has to do.
    const gone = touched.removed.filter(({ name }) => facts.mentions(name));
    const uses = new Map<object, number>(gone.map((symbol) => [symbol, PER_GUESS]));
    files.set(path, { uses, tests: new Map(), kinship, closeness });
  }
  await followUses(graph, touched.definitions, files, signal);
  return [...files]
    .filter(([, evidence]) => scoreOf(evidence) > 0)
    .sort(([, a], [, b]) => scoreOf(b) - scoreOf(a));
}

function bestOf(ranked: [string, Evidence][]): [string, Evidence][] {
  const [first] = ranked;
  if (!first || ranked.length <= MAX_TEST_FILES) return ranked;
  const least = scoreOf(first[1]) * MIN_SHARE;
  return ranked.slice(0, MAX_TEST_FILES).filter(([, evidence]) => scoreOf(evidence) >= least);
}

function shareOf(folder: string[], path: string): number {
  const parts = path.split("/");
  const parting = folder.findIndex((part, index) => part !== parts[index]);
  return parting === -1 ? 1 : parting / folder.length;
}

/** The nearest use counts most, so that a huge file of distant tests does not win by its size. */
function scoreOf({ uses, tests, kinship, closeness }: Evidence): number {
  const weights = [...uses.values()].sort((a, b) => b - a);
  const nearness = weights.reduce((sum, weight, index) => sum + weight / 4 ** index, 0);
  return (nearness * (1 + Math.log1p(tests.size) / 10) + kinship) * 4 ** closeness;
}

/** Walks from the changed symbols to what uses them, and so on, until it reaches tests. */
async function followUses(
  graph: RepoGraph,
  changed: Definition[],
  files: Map<string, Evidence>,
  signal: AbortSignal,
): Promise<void> {
  const pending = new Map(changed.filter((each) => !isTest(each)).map((each) => [each, 1]));
  const done = new Set<Definition>();
  const reach = (definition: Definition | undefined, weight: number): void => {
    if (!definition || done.has(definition) || weight < MIN_WEIGHT) return;
    pending.set(definition, Math.max(weight, pending.get(definition) ?? 0));
  };
  while (pending.size > 0 && done.size < MAX_LOOKUPS) {
    const [definition, weight] = [...pending].reduce((a, b) => (b[1] > a[1] ? b : a));
    pending.delete(definition);
    done.add(definition);
    // Frameworks and operators call methods that no code names, so a test of the class counts too.
    reach(graph.typeOf(definition), weight * PER_STEP);
    const uses = await graph.referencesTo(definition, signal);
    // A name that is used all over says little about any one of its users.
    const spread = 1 + Math.log10(Math.max(1, new Set(uses.map(({ path }) => path)).size / 5));
    for (const { path, within, isCertain } of uses) {
      const nearness = (weight * (isCertain ? 1 : PER_GUESS)) / spread;
      const evidence = files.get(path);
      const isByTest = within !== undefined && isTest(within);
      if (!isByTest) reach(within, nearness * PER_STEP);
      // Rust keeps tests in the file that they test, whose own code is no evidence.
      if (!evidence || (!isByTest && path.endsWith(".rs"))) continue;
      evidence.uses.set(definition, Math.max(nearness, evidence.uses.get(definition) ?? 0));
      if (!isByTest) continue;
      const name = within.symbol.qualifiedName;
      evidence.tests.set(name, Math.max(nearness, evidence.tests.get(name) ?? 0));
    }
  }
}
