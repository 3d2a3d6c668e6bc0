/** What a sheet shows beside its cells' values. */
import { posix } from "node:path";
import { oneLine } from "../team/text/text.ts";
import { type Element, elements, type Parts, wordsIn } from "./xml.ts";

const WORKBOOK = "xl/workbook.xml";
const HYPERLINK = /<(?:\w+:)?hyperlink [^<>]*>/g;

interface Relation {
  id: string | undefined;
  kind: string;
  target: string;
  /** Where the target is among the parts. */
  path: string;
}

/** Its comments, text boxes and links, each as a line. `sheet` is its entry in the workbook. */
export function notesOn(sheet: Element, parts: Parts): string[] {
  const { path = "" } = relationsOf(WORKBOOK, parts).find(({ id }) => id === idOf(sheet)) ?? {};
  const relations = relationsOf(path, parts);
  const within = (wanted: string, name: string): Element[] =>
    relations
      .filter(({ kind }) => kind === wanted)
      .flatMap((relation) => elements(parts[relation.path], name));
  const comments = within("comments", "comment").map((comment) =>
    note(`Comment on ${comment.attribs.ref}`, wordsIn(comment)),
  );
  const boxes = within("drawing", "txBody").map((box) =>
    note("Text box", elements(box, "p").map(wordsIn).join(" ")),
  );
  return [...comments, ...boxes, ...linksIn(parts[path], relations)].filter(Boolean);
}

function linksIn(sheet: Uint8Array | undefined, relations: Relation[]): string[] {
  if (!sheet || !relations.some(({ kind }) => kind === "hyperlink")) return [];
  const targets = new Map(relations.map(({ id, target }) => [id, target]));
  // A whole sheet is too large to parse into a tree.
  const tags = Buffer.from(sheet).toString().match(HYPERLINK) ?? [];
  return elements(Buffer.from(tags.join("")), "hyperlink").map((link) =>
    note(`Link in ${link.attribs.ref}`, targets.get(idOf(link)) ?? ""),
  );
}

function note(label: string, text: string): string {
  return text.trim() && `[${label}: ${oneLine(text, Infinity)}]`;
}

function idOf({ attribs }: Element): string | undefined {
  return Object.entries(attribs).find(([name]) => name.endsWith(":id"))?.[1];
}

function relationsOf(part: string, parts: Parts): Relation[] {
  const { dir, base } = posix.parse(part);
  return elements(parts[`${dir}/_rels/${base}.rels`], "Relationship").map(
    ({ attribs: { Id: id, Type: type = "", Target: target = "" } }) => ({
      id,
      kind: posix.basename(type),
      target,
      path: posix.resolve("/", dir, target).slice(1),
    }),
  );
}
