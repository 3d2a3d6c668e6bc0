const STRING = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
const OTHER = String.raw`\\.|\w+|[-+*%&|^<>=!]+|\S`;
const PYTHON_TOKEN = new RegExp(
  String.raw`"""[^]*?"""|'''[^]*?'''|${STRING}|#.*|\n[ \t]*|${OTHER}`,
  "g",
);
const C_LIKE_TOKEN = new RegExp(
  String.raw`\x60[^\x60]*\x60|${STRING}|//.*|/\*[^]*?\*/|\n|${OTHER}`,
  "g",
);

/** The same lines without their comments and docstrings. Other files than code stay as they are. */
export function withoutComments(path: string, text: string): string {
  const syntax = syntaxOf(path);
  if (!syntax) return text;
  let previous = "";
  return text.replace(syntax.token, (token) => {
    // A string that stands as a statement is a docstring, or code that has been switched off.
    const isDocstring = /^("""|''')/.test(token) && previous === "\n";
    const isComment = syntax.comment.test(token);
    const continuesLine = token.startsWith("\n") && /^[(,[{\\=+]$/.test(previous);
    if (!isComment && !continuesLine) previous = token.startsWith("\n") ? "\n" : token;
    return isComment || isDocstring ? token.replace(/.+/g, "") : token;
  });
}

/** Code without its comments, blank lines and spacing. Undefined for other files, where all may count. */
export function normalizedCode(path: string, text: string): string | undefined {
  const syntax = syntaxOf(path);
  if (!syntax) return undefined;
  const tokens = `\n${text}\n`.match(syntax.token) ?? [];
  const code = tokens.filter((token) => !syntax.comment.test(token));
  const isBlankLine = (index: number): boolean =>
    [code[index], code[index + 1]].every((token) => token?.startsWith("\n"));
  return code.filter((_token, index) => !isBlankLine(index)).join(" ");
}

function syntaxOf(path: string): { token: RegExp; comment: RegExp } | undefined {
  if (path.endsWith(".py")) return { token: PYTHON_TOKEN, comment: /^#/ };
  if (/\.([cm]?[jt]sx?|go|rs|java)$/.test(path)) return { token: C_LIKE_TOKEN, comment: /^\/[/*]/ };
  return undefined;
}
