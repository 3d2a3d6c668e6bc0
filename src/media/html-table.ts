import type { DomNode, FormatCallback } from "html-to-text";
import { oneLine } from "../team/text/text.ts";

/** How many cells the spans of one page may add, since one attribute can ask for millions. */
const MAX_SPANNED_CELLS = 50_000;
const SECTIONS = new Set(["thead", "tbody", "tfoot"]);
const CELLS = new Set(["th", "td"]);
const SIGNS_OF_LAYOUT = new Set(["table", "pre", "h1", "h2"]);

type Walk = Parameters<FormatCallback>[1];
type Builder = Parameters<FormatCallback>[2];

/** Writes a row a line, with bars between cells. Padded columns would cost many more tokens. */
export function tableFormatter(isDocument: boolean): FormatCallback {
  let spareCells = MAX_SPANNED_CELLS;

  function span(cell: DomNode, attribute: string, most: number): number {
    const asked = Number.parseInt(cell.attribs?.[attribute], 10) || 1;
    return Math.max(1, Math.min(asked, most, spareCells));
  }

  function gridOf(rows: DomNode[][], textOf: (cell: DomNode) => string): string[][] {
    const grid = rows.map((): string[] => []);
    rows.forEach((cells, top) => {
      let left = 0;
      for (const cell of cells) {
        while (grid[top]?.[left] !== undefined) left++;
        const text = textOf(cell);
        const width = span(cell, "colspan", 50);
        const height = left < 50 ? span(cell, "rowspan", 200) : 1;
        spareCells -= width * height - 1;
        grid.slice(top, top + height).forEach((line, down) => {
          for (let across = 1; across < width; across++) line[left + across] = "";
          line[left] = down === 0 || text.length <= 40 ? text : "(as above)";
        });
      }
    });
    return grid;
  }

  return (table, walk, builder) => {
    const rows = rowsOf(table).map((row) => row.children.filter(isCell));
    builder.openBlock({ leadingLineBreaks: 2 });
    if ((!isDocument && isLayout(table)) || rows.every((cells) => cells.length < 2)) {
      walk(table.children, builder);
      builder.closeBlock({ trailingLineBreaks: 2 });
      return;
    }
    const captions = table.children.filter((child) => child.name === "caption");
    const lines = [
      ...captions.map((caption) => capture(caption, walk, builder)),
      ...gridOf(rows, (cell) => capture(cell, walk, builder).replaceAll("|", "\\|")).map(
        (cells) => `| ${cells.join(" | ")} |`,
      ),
    ];
    builder.closeBlock({ trailingLineBreaks: 2, blockTransform: () => lines.join("\n") });
  };
}

function rowsOf(node: DomNode): DomNode[] {
  return node.children.flatMap((child) => {
    if (SECTIONS.has(child.name ?? "")) return rowsOf(child);
    return child.name === "tr" ? [child] : [];
  });
}

function isCell(node: DomNode): boolean {
  return CELLS.has(node.name ?? "");
}

/** Old sites lay out a whole page as a table, which reads better as paragraphs. */
function isLayout(node: DomNode): boolean {
  return (node.children ?? []).some(
    (child) => SIGNS_OF_LAYOUT.has(child.name ?? "") || isLayout(child),
  );
}

/** A node's text on one line, taken out of the page's flow. */
function capture(node: DomNode, walk: Walk, builder: Builder): string {
  let captured = "";
  builder.openBlock();
  walk(node.children, builder);
  builder.closeBlock({
    blockTransform(text) {
      captured = oneLine(text, Infinity);
      return "";
    },
  });
  return captured;
}
