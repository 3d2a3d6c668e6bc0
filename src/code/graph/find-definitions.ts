import { distance } from "fastest-levenshtein";
import type { RepoGraph } from "./repo-graph.ts";
import type { Definition } from "./resolver.ts";

const MAX_SIMILAR = 5;

/** The definitions of a name. Those in the file or folder `top`, or used by that file, are preferred. */
export function findDefinitions(graph: RepoGraph, name: string, top: string): Definition[] {
  const all = graph.find(name);
  const under = all.filter(({ path }) => top === "" || `${path}/`.startsWith(`${top}/`));
  if (under.length > 0) return under;
  // Like an editor's "go to definition", this follows the file's imports and their aliases.
  const written = name.replaceAll("::", ".");
  const used = (graph.files.get(top)?.references() ?? [])
    .filter((use) => `.${use.receiver}.${use.name}`.endsWith(`.${written}`))
    .flatMap((use) => graph.resolve(top, use).targets);
  return used.length > 0 ? [...new Set(used)] : all;
}

/** The symbols that a misspelt name may have meant, the closest first. */
export function similarNames(graph: RepoGraph, name: string): string[] {
  const wanted = (name.split(/\.|::/).at(-1) ?? "").toLowerCase();
  const maxEdits = Math.ceil(wanted.length / 4);
  return [...graph.names()]
    .filter((other) => Math.abs(other.length - wanted.length) <= maxEdits)
    .map((other) => ({ other, edits: distance(other.toLowerCase(), wanted) }))
    .filter(({ edits }) => edits <= maxEdits)
    .sort((a, b) => a.edits - b.edits)
    .slice(0, MAX_SIMILAR)
    .map(({ other }) => other);
}
