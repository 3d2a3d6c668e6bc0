import { BOT_MENTION } from "../../ports/chat.ts";
import { type FencedCode, readBlocks } from "../markdown/fences.ts";
import { outsideCode } from "../markdown/inline-code.ts";
import { alignTable, tableLength } from "./table.ts";

const RULE = "──────────";

/** Rewrites standard Markdown into the part of it that Discord shows. */
export function render(markdown: string): string {
  return readBlocks(markdown)
    .map((block) => (block.kind === "code" ? renderCode(block) : renderProse(block.text)))
    .join("\n");
}

function renderCode({ opening, indent, marker, info, lines }: FencedCode): string {
  const bullet = opening.slice(0, opening.indexOf(marker)).trimEnd();
  const [language = ""] = /^[\w+.-]{1,30}(?=$|[\s:{,])/.exec(info.replace("#", "sharp")) ?? [];
  const unindented = lines.map((line) =>
    line.startsWith(indent) ? line.slice(indent.length) : line,
  );
  return (bullet ? `${bullet}\n` : "") + fence(unindented, language);
}

/** Discord knows only three backticks, and ends the block at the next three, wherever they are. */
function fence(lines: string[], language = ""): string {
  const body = lines.map((line) => line.replace(/``(?=`)/g, "``\u200b"));
  return [`\`\`\`${language}`, ...body, "```"].join("\n");
}

function renderProse(text: string): string {
  const lines = text.split("\n");
  const rendered: string[] = [];
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? "";
    const rows = tableLength(lines, index);
    if (rows > 0) {
      rendered.push(fence(alignTable(lines.slice(index, index + rows))));
      index += rows - 1;
    } else if (line.trim() !== "" && /^={3,}\s*$/.test(lines[index + 1] ?? "")) {
      rendered.push(renderLine(`# ${line}`));
      index++;
    } else {
      rendered.push(renderLine(line));
    }
  }
  return rendered.join("\n");
}

function renderLine(line: string): string {
  if (/^(-{3,}|\*{3,}|_{3,})$/.test(line.replaceAll(" ", ""))) return RULE;
  const inline = outsideCode(line, renderInline).replaceAll(BOT_MENTION, "@Troupe");
  const [, smallHeading] = /^#{4,6} +(\S.*)/.exec(inline) ?? [];
  if (smallHeading) return `**${smallHeading.replaceAll("**", "").trimEnd()}**`;
  return inline
    .replace(/^( *)\+ /, "$1- ")
    .replace(/^( *[-*] )\[ \] /, "$1☐ ")
    .replace(/^( *[-*] )\[x\] /i, "$1☑ ");
}

function renderInline(text: string): string {
  return text
    .replace(/!\[([^[\]]*)\]\((?=https?:)/g, (_image, alt: string) => `[${alt || "image"}](`)
    .replace(/(?<![\w/\\])__(\w{1,60}|[^_]+)__(?!\w)/g, (_marked, inner: string) =>
      // Discord would underline both. One word, as in __init__, is far more often a name than bold.
      /^\w+$/.test(inner) ? `\\_\\_${inner}\\_\\_` : `**${inner}**`,
    );
}
