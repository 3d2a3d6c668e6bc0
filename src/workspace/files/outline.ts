/** At most `limit` lines and a note: the paths, with folders summed up as deep as there is room. */
export function outline(paths: string[], limit: number): string[] {
  if (paths.length <= limit) return paths;
  let lines = summary(paths, 1);
  for (let depth = 2; ; depth++) {
    const deeper = summary(paths, depth);
    if (deeper.length > limit) break;
    lines = deeper;
  }
  if (lines.length <= limit) return lines;
  const foldersFirst = lines.toSorted((a, b) => Number(b.includes("/")) - Number(a.includes("/")));
  return [...foldersFirst.slice(0, limit), `… and ${lines.length - limit} more`];
}

function summary(paths: string[], depth: number): string[] {
  const groups = new Map<string, { first: string; count: number }>();
  for (const path of paths) {
    const key = path.split("/", depth).join("/");
    const group = groups.get(key) ?? { first: path, count: 0 };
    group.count++;
    groups.set(key, group);
  }
  return [...groups].map(([key, { first, count }]) =>
    count === 1 ? first : `${key}/ (${count} files)`,
  );
}
