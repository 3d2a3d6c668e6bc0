/** A section of a git configuration file. */
export function configSection(kind: string, name: string, values: Record<string, string>): string {
  const lines = Object.entries(values).map(([key, value]) => `\t${key} = ${quoted(value)}\n`);
  return `[${kind} ${quoted(name)}]\n${lines.join("")}`;
}

function quoted(value: string): string {
  return `"${value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

/** The pattern that matches this path, in an ignore or attributes file. */
export function literalPattern(path: string): string {
  return path.replace(/[*?[\\]/g, "\\$&").replace(/[ \t\r\n]/g, "[[:space:]]");
}
