const PAGE_LENGTH = 30_000;

/** Fills pages with whole pieces, so that no quotation is cut open. */
export function paginate(pieces: string[], separator: string): string[] {
  const pages: string[] = [];
  for (const piece of pieces) {
    const last = pages.at(-1);
    if (last !== undefined && last.length + piece.length < PAGE_LENGTH) {
      pages[pages.length - 1] = `${last}${separator}${piece}`;
    } else pages.push(piece);
  }
  return pages;
}

export function paginateLines(text: string): string[] {
  return paginate(text.match(new RegExp(`[^\\n]{1,${PAGE_LENGTH}}`, "gu")) ?? [""], "\n");
}

export function pageOf(pages: string[], number = 1): string {
  const page = pages[number - 1];
  if (page === undefined)
    throw new Error(`There is no page ${number}. The last is ${pages.length}.`);
  if (pages.length === 1) return page;
  const more = number < pages.length ? " Give `page` for the others." : "";
  return `${page}\n\nThis is page ${number} of ${pages.length}.${more}`;
}
