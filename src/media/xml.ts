import { strFromU8 } from "fflate";
import { DomUtils, parseDocument } from "htmlparser2";

/** The files inside an Office file, by their paths. */
export type Parts = Record<string, Uint8Array>;
export type Element = ReturnType<typeof DomUtils.getElementsByTagName>[number];

/** By their name without its prefix, which is each writer's own choice. */
export function elements(within: Uint8Array | Element | undefined, name: string): Element[] {
  if (!within) return [];
  const root =
    within instanceof Uint8Array ? parseDocument(strFromU8(within), { xmlMode: true }) : within;
  return DomUtils.getElementsByTagName((tag) => tag.split(":").at(-1) === name, root);
}

export function wordsIn(element: Element): string {
  return DomUtils.textContent(elements(element, "t")).trim();
}
