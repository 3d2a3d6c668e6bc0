import { z } from "zod";
import { factsOf } from "../../code/graph/index.ts";
import { bestOf, type Evidence, rankTests } from "../../code/graph/related-tests.ts";
import { nameableIn, type Touched, touchedIn } from "../../code/graph/touched.ts";
import { languageOf } from "../../code/parse/grammars.ts";
import { isTest } from "../../code/test-files.ts";
import { decodeText } from "../../team/text/encoding.ts";
import { oneLine } from "../../team/text/text.ts";
import type { Tool, ToolResult } from "../../team/tool.ts";
import { staysOutOfPatch } from "../../workspace/files/reserved-names.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { asFailure, fromCwd } from "../files/failures.ts";
import { defineTool } from "../shared/define-tool.ts";
import { type CurrentCode, currentCode } from "./current-code.ts";

const MAX_FILES = 100;
const MAX_SYMBOLS = 200;
const MAX_TEST_FILES = 20;
const MAX_NAMED_TESTS = 6;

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
    const best = bestOf(existing, MAX_TEST_FILES);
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

/** What the team's changes so far touch. `original` holds the paths that the workspace began with. */
async function touchedBy(
  code: CurrentCode,
  signal: AbortSignal,
): Promise<Touched & { original: Set<string> }> {
  const { graph, now } = code;
  const { git } = now.history;
  const entries = await git.entries(now.start.checkpoint);
  const original = new Map(entries.map(({ path, id }) => [path, id]));
  const all = await git.changedPaths(now.start.checkpoint, now.checkpoint);
  const paths = all.filter((path) => !staysOutOfPatch(path));
  const touched: Touched = { paths, definitions: [], removed: [] };
  const irregular = entries.filter(({ mode }) => !mode.startsWith("100")).map(({ path }) => path);
  const sources = paths.filter((path) => languageOf(path) && !irregular.includes(path));
  for (const path of sources.slice(0, MAX_FILES)) {
    const [before, after] = [original.get(path), graph.blobs.get(path)];
    if (!before) {
      touched.definitions.push(...nameableIn(graph, path));
      continue;
    }
    const [bytes = Buffer.of()] = await code.read([before]);
    const old = await factsOf(path, decodeText(bytes).text, signal);
    const flags = ["--unified=0", "--no-ext-diff", "--no-textconv"];
    const diff = after ? await git.text(["diff", ...flags, before, after], { signal }) : "";
    const { definitions, removed } = touchedIn(graph, path, old, diff);
    touched.definitions.push(...definitions);
    touched.removed.push(...removed);
  }
  return { ...touched, original: new Set(original.keys()) };
}
