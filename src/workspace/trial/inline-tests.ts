import { withTree } from "../../code/parse/grammars.ts";
import { Pace } from "../../team/util/pace.ts";
import type { Git, TreeEntry } from "../git/git.ts";

const TESTS_ONLY = /^#\[(cfg\((test|all\(test,.*)\)|(\w+::)*test\b.*)\]$/s;
const LEADS_AN_ITEM = /^attribute_item$|comment$/;

/** A file's text, cut at its items that exist only in tests. `code` has one more piece than `tests`. */
interface Pieces {
  code: string[];
  tests: string[];
}

/** Rust keeps tests in the file that they test. Gives `base` with those tests as `top` has them. */
export async function withInlineTestsOf(git: Git, base: string, top: string): Promise<string> {
  const changed = (await git.changedPaths(base, top)).filter((path) => path.endsWith(".rs"));
  if (changed.length === 0) return base;
  const [own, others] = [await git.entries(base), await git.entries(top)];
  const grafted: TreeEntry[] = [];
  for (const path of changed) {
    const isIt = (entry: TreeEntry): boolean => entry.path === path && entry.mode.startsWith("100");
    const [entry, other] = [own.find(isIt), others.find(isIt)];
    if (!entry || !other) continue;
    const [text = "", otherText = ""] = (await git.blobs([entry.id, other.id])).map(String);
    const input = graft(await piecesOf(text), await piecesOf(otherText));
    if (input === text) continue;
    grafted.push({ ...entry, id: await git.text(["hash-object", "-w", "--stdin"], { input }) });
  }
  return git.buildTree(async (index) => {
    await index.bytes(["read-tree", base]);
    await index.stage(grafted);
  });
}

/** Each test item takes the place of its counterpart, and those with none go to the end. */
function graft({ code }: Pieces, { tests }: Pieces): string {
  const last = code.length - 1;
  const body = code.slice(0, last).map((piece, index) => piece + (tests[index] ?? ""));
  const ending = code[last] ?? "";
  const [, rest = "", lineEnd = ""] = /^(.*?)(\r?\n)?$/s.exec(ending) ?? [];
  return [...body, rest, ...tests.slice(last), lineEnd].join("");
}

/** A test item includes its attributes and comments, and the blank lines above them. */
async function piecesOf(text: string): Promise<Pieces> {
  const pieces: Pieces = { code: [], tests: [] };
  let taken = 0;
  await withTree("rust", text, new Pace(), ({ rootNode }) => {
    let [start, isTest] = [0, false];
    for (const item of rootNode.namedChildren) {
      isTest ||= item.type === "attribute_item" && TESTS_ONLY.test(item.text);
      if (LEADS_AN_ITEM.test(item.type)) continue;
      if (isTest) {
        pieces.code.push(text.slice(taken, start));
        pieces.tests.push(text.slice(start, item.endIndex));
        taken = item.endIndex;
      }
      [start, isTest] = [item.endIndex, false];
    }
  });
  pieces.code.push(text.slice(taken));
  return pieces;
}
