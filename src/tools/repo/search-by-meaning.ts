import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { Embedder } from "../../code/locate/embeddings.ts";
import { commitCorpus, gitAt } from "../../code/locate/git-corpus.ts";
import { type RankedChunk, type Ranking, rank } from "../../code/locate/rank.ts";
import type { Tool } from "../../team/tool.ts";
import { untilAborted } from "../../team/util/timing.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { numberLine } from "../files/text.ts";
import { defineTool } from "../shared/define-tool.ts";

const MAX_BLOCKS = 8;
const BLOCKS_PER_FILE = 3;
const BLOCK_LINES = 30;
const WINDOW_CHARACTERS = 10_000;
const OTHER_FILES = 8;
/** A workspace starts without its past commits. If they take longer than this, rank without them. */
const HISTORY_WAIT_MS = 15_000;

const NOTHING =
  "Nothing matches. Describe it in the words that the code would use, or call list_files.";

/** With no `embedder`, it ranks by words, names, the graph and the history alone. */
export function searchByMeaningTool(
  workspace: ThreadWorkspace,
  { embedder }: { embedder?: Embedder | undefined } = {},
): Tool {
  return defineTool({
    name: "search_by_meaning",
    description: "Finds the functions that best fit a question, a traceback or a bug report.",
    schema: z.object({ query: z.string().trim().min(1) }),
    readOnly: true,
    async run({ query }, { signal, meter }) {
      // Every edit ends in a checkpoint, whose objects never change, so the lock need not be kept.
      const { history, start, checkpoint } = await workspace.view(signal, async (now) => now);
      const timeout = sleep(HISTORY_WAIT_MS, undefined, { ref: false });
      await untilAborted(Promise.race([workspace.checkout?.history.fetch(), timeout]), signal);
      const corpus = await commitCorpus(
        gitAt(`--git-dir=${history.git.directory}`),
        { commit: checkpoint, head: start.base?.commit, prefix: start.part && `${start.part}/` },
        signal,
      );
      return show(await rank(corpus, query, { embedder, signal, meter }));
    },
  });
}

function show({ files, chunks, warning }: Ranking): string {
  const blocks: string[] = [];
  const shown = new Map<string, number>();
  let room = WINDOW_CHARACTERS;
  for (const chunk of chunks) {
    const count = shown.get(chunk.path) ?? 0;
    if (count === BLOCKS_PER_FILE) continue;
    const block = blockOf(chunk);
    room -= block.length;
    if (room < 0 || blocks.length === MAX_BLOCKS) break;
    blocks.push(block);
    shown.set(chunk.path, count + 1);
  }
  const others = files.filter(({ path }) => !shown.has(path)).slice(0, OTHER_FILES);
  if (others.length > 0) blocks.push(`Other files: ${others.map(({ path }) => path).join(", ")}`);
  if (blocks.length === 0) blocks.push(NOTHING);
  return [...blocks, ...(warning ? [warning] : [])].join("\n\n");
}

function blockOf({ path, symbol, startLine, endLine, text }: RankedChunk): string {
  const lines = text.split("\n").slice(0, BLOCK_LINES);
  const numbered = lines.map((line, index) => numberLine(line, startLine + index));
  const next = startLine + lines.length;
  if (next <= endLine)
    numbered.push(`(read_file with "from": ${next}, "to": ${endLine} shows the rest)`);
  const name = symbol ? ` ${symbol.qualifiedName}` : "";
  return [`${path}:${startLine}-${endLine}${name}`, ...numbered].join("\n");
}
