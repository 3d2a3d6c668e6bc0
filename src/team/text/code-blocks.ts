/** Ends a reply that stayed incomplete. Its last code block has been closed for it, and is not whole. */
export const CUT_OFF_NOTE = "_(Cut off at the model's output limit.)_";

export interface CodeBlock {
  /** The first word after the opening fence, in lower case. */
  language: string;
  /** All that follows the opening fence. */
  info: string;
  /** The last line of text before the block, where models often name the file. */
  caption: string;
  code: string;
  closed: boolean;
}

export function findCodeBlocks(text: string): CodeBlock[] {
  const blocks: CodeBlock[] = [];
  let open: { fence: string; indent: number; block: CodeBlock; lines: string[] } | undefined;
  let caption = "";
  const close = (closed: boolean): void => {
    if (open) blocks.push({ ...open.block, code: open.lines.join("\n"), closed });
    open = undefined;
    caption = "";
  };
  for (const line of text.split(/\r?\n/)) {
    const [, indent = "", fence, rest = ""] = /^(\s*)(`{3,}|~{3,})([^`]*)$/.exec(line) ?? [];
    const info = rest.trim();
    if (open) {
      // A fence indented far past the opening one is part of the code, as in a docstring.
      if (fence?.startsWith(open.fence) && !info && indent.length < open.indent + 4) close(true);
      else open.lines.push(line.slice(Math.min(open.indent, line.search(/\S|$/))));
    } else if (fence) {
      const language = info.split(/[\s:]/)[0]?.toLowerCase() ?? "";
      const block = { language, info, caption, code: "", closed: false };
      open = { fence, indent: indent.length, block, lines: [] };
    } else if (line.trim()) {
      caption = line.trim();
    }
  }
  close(false);
  return blocks;
}

/** For each action that is running, the language of each piece of code that was parsed meanwhile. */
const watchers = new Set<Map<string, string>>();

/** The first fenced block, in that language if one is; the whole text when there is none. */
export function parseCode(text: string, language?: string): string {
  const blocks = findCodeBlocks(text);
  const block = blocks.find((each) => each.language === language?.toLowerCase()) ?? blocks[0];
  const code = block?.code ?? /```(?:\w+ )?(.+?)```/s.exec(text)?.[1]?.trim() ?? text.trim();
  const name = /^[\w+#-]{1,20}$/.exec(block?.language || language || "")?.[0] ?? "";
  for (const languages of watchers) languages.set(code.trim(), name);
  return code;
}

/** A string cannot say that it is code, so `languages` takes all that `parseCode` gives during `work`. */
export async function watchParsedCode<T>(
  languages: Map<string, string>,
  work: () => Promise<T>,
): Promise<T> {
  watchers.add(languages);
  try {
    return await work();
  } finally {
    watchers.delete(languages);
  }
}

/** A block whose fence nothing in the code can close. */
export function fenced(code: string, language = ""): string {
  const runs = code.match(/`{3,}/g) ?? [];
  const fence = "`".repeat(runs.reduce((longest, run) => Math.max(longest, run.length + 1), 3));
  return `${fence}${language}\n${code.replace(/\n$/, "")}\n${fence}`;
}
