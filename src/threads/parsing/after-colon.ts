const LEAD = /^[\s\p{Cf}]*(?:\/troupe\s+)?([*_`]{0,3})([a-z]+)([*_`]{0,3})\s?[:：]/iu;

/** What follows `NAME:`, as it was typed. The colon makes the command, since `remember to add tests` is a task. */
export function afterColon(name: string, text: string): string | undefined {
  const [lead = "", opened = "", word, closed] = LEAD.exec(text) ?? [];
  if (word?.toLowerCase() !== name) return undefined;
  const rest = text.slice(lead.length).trim();
  if (!opened || closed) return rest;
  // The emphasis ends after the colon, or after the whole command.
  if (rest.startsWith(opened)) return rest.slice(opened.length).trim();
  return rest.endsWith(opened) ? rest.slice(0, -opened.length).trim() : rest;
}
