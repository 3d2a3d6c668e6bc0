/** One word of a shell script, whatever the text holds. */
export function quote(text: string): string {
  if (/^[\w@%+:,./-]+$/.test(text)) return text;
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** The words of a command line that has quoting, but no expansion and no operators. */
export function splitWords(line: string): string[] {
  const words = line.match(/(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\]+)+/gs) ?? [];
  return words.map((word) =>
    word.replace(
      /'([^']*)'|"([^"]*)"|\\(.)/gs,
      (_all, single?: string, double?: string, escaped?: string) =>
        single ?? double ?? escaped ?? "",
    ),
  );
}
