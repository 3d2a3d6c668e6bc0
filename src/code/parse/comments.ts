const MAX_LINES = 80;

/** The comment that ends just above a row, without its markers. Attributes may lie between. */
export function commentAbove(lines: string[], row: number): string {
  let end = row;
  while (/^\s*(#\[|@\w)/.test(lines[end - 1] ?? "")) end--;
  const isBlock = /\*\/\s*$/.test(lines[end - 1] ?? "");
  let start = end;
  if (isBlock) {
    do start--;
    while (start > 0 && end - start < MAX_LINES && !lines[start]?.includes("/*"));
    if (!lines[start]?.trimStart().startsWith("/*")) return "";
  } else {
    while (/^\s*\/\/(?!!)/.test(lines[start - 1] ?? "")) start--;
  }
  return withoutMarkers(lines.slice(start, end));
}

export function withoutMarkers(lines: string[]): string {
  const bare = lines.map((line) =>
    line
      .trim()
      .replace(/\*\/$/, "")
      .replace(/^(\/\/[/!]?|\/\*+|\*)/, "")
      .trim(),
  );
  return bare.join("\n").trim();
}
