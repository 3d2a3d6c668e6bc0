import { isRecord } from "../library/helpers.ts";
import type { ToolResult } from "../library/index.ts";

const ADDRESS = /https?:\/\/(?:[^\s<>()[\]"`|]|\([^\s()]*\))+/gi;

/** The web addresses in a text, each once, without the punctuation that follows them. */
export function addressesIn(text: string): string[] {
  const found = (text.match(ADDRESS) ?? []).map((address) =>
    address.replace(/(?<![.,;:!?'*_])[.,;:!?'*_]+$/, ""),
  );
  return [...new Map(found.map((address) => [pageOf(address), address])).values()];
}

/** Two addresses that differ only in their fragment or last slash are one page. */
function pageOf(address: string): string {
  if (!URL.canParse(address)) return address;
  const { origin, pathname, search } = new URL(address);
  return origin + pathname.replace(/\/$/, "") + search;
}

/** What our code saw the tools do, whatever the model says. */
export class Sources {
  readonly #read: Set<string>;
  readonly #found = new Set<string>();

  constructor(readEarlier: string[]) {
    this.#read = new Set(readEarlier);
  }

  get read(): string[] {
    return [...this.#read];
  }

  note(tool: string, args: Record<string, unknown>, { failed, data, text }: ToolResult): void {
    if (failed) return;
    if (tool === "fetch_page") {
      // After a redirect, either address is a fair citation.
      for (const url of [args.url, isRecord(data) && data.url]) {
        if (typeof url === "string") this.#read.add(pageOf(url.trim()));
      }
    } else if (tool === "web_search") {
      const results = (data as { results?: { url: string }[] } | undefined)?.results ?? [];
      for (const { url } of results) this.#found.add(pageOf(url));
    } else {
      // A tool that a team file has added, such as a wiki's MCP server.
      for (const url of addressesIn(text)) this.#found.add(pageOf(url));
    }
  }

  statusOf(address: string): "read" | "found" | "unseen" {
    if (this.#read.has(pageOf(address))) return "read";
    return this.#found.has(pageOf(address)) ? "found" : "unseen";
  }
}
