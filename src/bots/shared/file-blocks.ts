import type { ActionContext } from "../../team/action-context.ts";
import { type CodeBlock, fenced, findCodeBlocks } from "../../team/code-blocks.ts";
import { paragraphs } from "../../team/text.ts";
import { languageOfFence } from "./languages.ts";

export interface SourceFile {
  path: string;
  code: string;
}

/** Listed, so that `math.prod` is not taken for a file. */
const EXTENSIONS =
  "py|pyi|[mc]?[jt]sx?|go|mod|rs|java|kt|swift|rb|php|lua|cs|cc|[ch](?:pp)?|sh|sql|html|s?css|vue|svg|" +
  "json|toml|ya?ml|xml|ini|cfg|txt|md|csv";
const PATH = String.raw`(?:[\w.-]+/)*(?:[\w-][\w.-]*\.(?:${EXTENSIONS})|Makefile|Dockerfile)`;
const IN_INFO = new RegExp(String.raw`(?:^|[\s:="'])(${PATH})["']?$`);
const AS_CAPTION = new RegExp(
  String.raw`^[\s#*_\`>\d.)-]*(?:(?:file(?:name)?|path)\W+)?(${PATH})[\s*_\`:]*$`,
  "i",
);
const ENDING_CAPTION = new RegExp(String.raw`[\`*](${PATH})[\`*]+(?: file)?:$`);
const AS_COMMENT = new RegExp(
  String.raw`^(?:#|//)\s*(?:(?:file(?:name)?|path):\s*)?(${PATH})\s*$`,
  "i",
);

/** The file that a model means a block for: named after the fence, on the line above, or in a first comment. */
export function pathOf({ info, caption, code }: CodeBlock): string | undefined {
  const match =
    IN_INFO.exec(info.slice(0, 300)) ??
    AS_CAPTION.exec(caption.slice(0, 300)) ??
    AS_COMMENT.exec(code.slice(0, 300).split("\n")[0] ?? "") ??
    ENDING_CAPTION.exec(caption.slice(-300));
  return match?.[1]?.replace(/^\.\//, "");
}

/** The whole files that a reply gives by name. */
export function namedFiles(reply: string): SourceFile[] {
  return findCodeBlocks(reply).flatMap((block) => {
    const path = pathOf(block);
    return path && block.closed ? { path, code: block.code } : [];
  });
}

/** Gives a line for each file that could not be written. */
export async function writeFiles(context: ActionContext, files: SourceFile[]): Promise<string[]> {
  const faults: string[] = [];
  for (const { path, code } of files) {
    const result = await context.tool("write_file", { path, content: `${code.trimEnd()}\n` });
    if (result.failed) faults.push(`⚠️ \`${path}\` was not saved: ${result.text}`);
  }
  return faults;
}

export async function listFiles(context: ActionContext): Promise<string[]> {
  const { data } = await context.tool("list_files");
  return Array.isArray(data) ? data.map(String) : [];
}

/** Undefined for a file that is missing, binary or too long to show whole. */
export async function readFile(context: ActionContext, path: string): Promise<string | undefined> {
  return ((await context.tool("read_file", { path })).data as { text?: string } | undefined)?.text;
}

export function showFile({ path, code }: SourceFile, language = path.split(".").at(-1)): string {
  return `\`${path}\`\n${fenced(code, language)}`;
}

/** Small models sometimes answer with bare Python, or forget a fence. */
export function withFence(reply: string): string {
  const isBare = /^(def \w+\(|class \w+[:(]|import \w+$|from [\w.]+ import )/.test(
    reply.split("\n")[0] ?? "",
  );
  if (!isBare) return withClosingFence(reply);
  // It may end in a fence that was never opened.
  const fenceAt = reply.search(/^```/m);
  if (fenceAt >= 0) return fenced(reply.slice(0, fenceAt).trimEnd(), "python");
  const [code, prose] = splitOffProse(reply);
  return paragraphs(fenced(code, "python"), prose);
}

function withClosingFence(reply: string): string {
  const last = findCodeBlocks(reply).at(-1);
  if (!last || last.closed || !languageOfFence(last.language)) return reply;
  const [own, prose] = splitOffProse(reply);
  const fence = reply
    .match(/^[ \t]*(?:`{3,}|~{3,})(?=\w)/gm)
    ?.at(-1)
    ?.trim();
  return prose && fence ? `${own}\n${fence}\n\n${prose}` : reply;
}

/** No program ends in a paragraph that reads as a sentence. */
function splitOffProse(text: string): [code: string, prose: string] {
  const parts = text.trimEnd().split("\n\n");
  const isProse = (part: string): boolean =>
    /^[A-Z][a-z]*,?( [^\s=]+){3}/.test(part) && /[.!?]$/.test(part);
  const end = parts.findLastIndex((part) => !isProse(part)) + 1;
  return [parts.slice(0, end).join("\n\n").trimEnd(), parts.slice(end).join("\n\n")];
}
