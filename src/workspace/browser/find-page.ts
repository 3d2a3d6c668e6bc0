/** Whether the team's changes touch a page, and how to open it. It runs no code. */
import { posix } from "node:path";
import { belongsToTests } from "../../code/test-files.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import { pathFrom } from "../files/paths.ts";
import { staysOutOfPatch } from "../files/reserved-names.ts";
import { SUBMODULE_MODE } from "../git/git.ts";
import { quote } from "../sandbox/shell-words.ts";

export type Page = {
  /** The HTML file to open. A template, or a page that code writes, has none. */
  file?: string;
  /** The project's own script that serves it. */
  serve?: string;
  /** Only some code holds HTML, and it may be no page at all. */
  isDoubtful?: boolean;
};

export type Pages = {
  /** The project has some page, changed or not. */
  hasAny: boolean;
  changed?: Page;
};

const HTML = /\.html?$/i;
const PAGE_PART = /\.(html?|s?css|less|[jt]sx|vue|svelte|astro|ejs|hbs|erb|jinja2?)$/i;
const SCRIPT = /\.m?[jt]s$/;
const SERVER_CODE = /\.([cm]?[jt]s|py|go|rs|rb|php|java)$/;
const DOCUMENT = /<!doctype html|<html[\s>]/i;
const TEMPLATE_FOLDER = /(^|\/)_?(templates?|views|partials|layouts|includes)\//;
const TEMPLATE_TAG = /\{%|<%|<\?php/;
const SERVES = /\b(vite|next|nuxt|astro|webpack|parcel|react-scripts|ng|serve|server)\b/;
const MOST_READ = 40;

export async function findPages(now: Snapshot): Promise<Pages> {
  const {
    history: { git },
    start,
    checkpoint,
  } = now;
  const ids = new Map(
    (await git.entries(checkpoint))
      .filter(({ path, mode }) => mode !== SUBMODULE_MODE && !staysOutOfPatch(path))
      .map(({ path, id }) => [pathFrom(start.part, path), id] as const)
      .filter(([path]) => !path.startsWith("../") && !belongsToTests(path)),
  );
  const changed = await changedPage(now, ids);
  const hasAny = changed !== undefined || [...ids.keys()].some((path) => PAGE_PART.test(path));
  return { hasAny, ...(changed && { changed }) };
}

/** `ids` are those of the project's files, by their paths. */
async function changedPage(
  { history: { git }, start, checkpoint }: Snapshot,
  ids: Map<string, string>,
): Promise<Page | undefined> {
  async function textsOf(paths: string[]): Promise<[path: string, text: string][]> {
    const some = paths.filter((path) => ids.has(path)).slice(0, MOST_READ);
    if (some.length === 0) return [];
    const blobs = await git.blobs(some.map((path) => ids.get(path) ?? ""));
    return some.map((path, index) => [path, String(blobs[index])]);
  }
  const changed = (await git.changedPaths(start.checkpoint, checkpoint))
    .map((path) => pathFrom(start.part, path))
    .filter((path) => ids.has(path));
  const parts = changed.filter((path) => PAGE_PART.test(path) || SCRIPT.test(path));
  const candidates = [...ids.keys()]
    .filter((path) => HTML.test(path) && !TEMPLATE_FOLDER.test(path))
    .sort((a, b) => Number(parts.includes(b)) - Number(parts.includes(a)) || rankOf(a) - rankOf(b));
  const pages = (await textsOf(parts.length > 0 ? candidates : [])).filter(
    ([, text]) => !TEMPLATE_TAG.test(text),
  );
  const [file] =
    pages.find(([path]) => parts.includes(path)) ??
    pages.find(([, text]) => parts.some((path) => text.includes(posix.basename(path)))) ??
    pages.find(([path, text]) => mayImport(path, text, parts)) ??
    [];
  const isPage = file !== undefined || parts.some((path) => PAGE_PART.test(path));
  if (!isPage) {
    const sources = await textsOf(changed.filter((path) => SERVER_CODE.test(path)));
    if (!sources.some(([, text]) => DOCUMENT.test(text))) return undefined;
  }
  const manifests = [posix.join(posix.dirname(file ?? "."), "package.json"), "package.json"];
  const serve = (await textsOf(manifests)).map(servingScript).find(Boolean);
  return { ...(file && { file }), ...(serve && { serve }), ...(!isPage && { isDoubtful: true }) };
}

/** The shallowest first, and there the index. */
function rankOf(path: string): number {
  return 2 * path.split("/").length + Number(posix.basename(path) !== "index.html");
}

/** A module or a style sheet can bring in files that the page does not name. */
function mayImport(page: string, html: string, parts: string[]): boolean {
  const folder = posix.dirname(page);
  return (
    /type=["']?module|stylesheet/.test(html) &&
    parts.some((path) => folder === "." || path.startsWith(`${folder}/`))
  );
}

function servingScript([path, text]: [string, string]): string | undefined {
  try {
    const { scripts } = JSON.parse(text);
    const name = ["dev", "start"].find((each) => SERVES.test(scripts[each]));
    const folder = posix.dirname(path);
    return (
      name && (folder === "." ? `npm run ${name}` : `npm --prefix ${quote(folder)} run ${name}`)
    );
  } catch {
    return undefined;
  }
}
