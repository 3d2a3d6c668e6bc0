import { posix } from "node:path";
import { Pace } from "../../team/util/pace.ts";
import { isTest, isTestFile, subjectOf } from "../test-files.ts";
import type { RepoGraph } from "./repo-graph.ts";
import type { Definition } from "./resolver.ts";
import type { Touched } from "./touched.ts";

/** How closely one test file is related to the changes. */
export interface Evidence {
  /** For each symbol that the file uses, how near that is to a change. */
  uses: Map<object, number>;
  /** The same for each of its tests, by name. */
  tests: Map<string, number>;
  /** A score for importing a changed file, being named after one, or being one. */
  fileScore: number;
  /** From 0 to 1: how much of a changed file's folder its own path shares. */
  closeness: number;
}

/** How many symbols' references are looked up, the nearest to a change first. */
const MAX_LOOKUPS = 60;
const PER_STEP = 0.5;
const PER_GUESS = 0.6;
const MIN_WEIGHT = 0.04;
/** Where many files match, those below this share of the best score mostly share only a name. */
const MIN_SHARE = 0.1;

/** The test files that are related to the changes, best first. */
export async function rankTests(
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
    const fileScore =
      (isImporter ? 0.2 : 0) + (isNamesake ? 0.5 : 0) + (sources.has(path) ? 0.3 : 0);
    const closeness = Math.max(...folders.map((folder) => shareOf(folder, path)));
    // A removed symbol cannot be resolved, so it is matched by name.
    const gone = touched.removed.filter(({ name }) => facts.mentions(name));
    const uses = new Map<object, number>(gone.map((symbol) => [symbol, PER_GUESS]));
    files.set(path, { uses, tests: new Map(), fileScore, closeness });
  }
  await followUses(graph, touched.definitions, files, signal);
  return [...files]
    .filter(([, evidence]) => scoreOf(evidence) > 0)
    .sort(([, a], [, b]) => scoreOf(b) - scoreOf(a));
}

/** At most `count` of the ranked files. */
export function bestOf(ranked: [string, Evidence][], count: number): [string, Evidence][] {
  const [first] = ranked;
  if (!first || ranked.length <= count) return ranked;
  const least = scoreOf(first[1]) * MIN_SHARE;
  return ranked.slice(0, count).filter(([, evidence]) => scoreOf(evidence) >= least);
}

function shareOf(folder: string[], path: string): number {
  const parts = path.split("/");
  const parting = folder.findIndex((part, index) => part !== parts[index]);
  return parting === -1 ? 1 : parting / folder.length;
}

/** The nearest use counts most, so that a huge file of distant tests does not win by its size. */
function scoreOf({ uses, tests, fileScore, closeness }: Evidence): number {
  const weights = [...uses.values()].sort((a, b) => b - a);
  const nearness = weights.reduce((sum, weight, index) => sum + weight / 4 ** index, 0);
  return (nearness * (1 + Math.log1p(tests.size) / 10) + fileScore) * 4 ** closeness;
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
