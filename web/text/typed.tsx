import type { ComponentChildren, VNode } from "preact";
import { drawMentions } from "./markdown.tsx";

/** A code block, a piece of code, or an address without the punctuation after it. */
const MARKED = /(```[\s\S]*?```|`[^`\n]+`|\bhttps?:\/\/[^\s<>`]*[\w/=])/;

function draw(piece: string, index: number): ComponentChildren {
  if (index % 2 === 0) return drawMentions(piece);
  if (piece.startsWith("`")) return <code>{piece}</code>;
  return (
    <a href={piece} target="_blank" rel="noopener noreferrer">
      {piece}
    </a>
  );
}

/** A person's own text. Every character shows, since the team reads them all. */
export function Typed({ text }: { text: string }): VNode {
  return <p class="typed literal">{text.split(MARKED).map(draw)}</p>;
}
