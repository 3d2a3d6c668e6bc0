import { posix } from "node:path";
import type { Settings } from "../../config/settings.ts";
import type { Handover, WorkbenchRequest } from "../../team/workbench.ts";
import { browserOf, DESKTOP, look, needsApprovalToLook } from "../browser/browser.ts";
import { findPages } from "../browser/find-page.ts";
import { fileContent } from "../files/media-type.ts";
import type { ThreadWorkspace } from "../thread/thread-workspace.ts";

const SECONDS = 15;
const LARGEST_BYTES = 8 * 2 ** 20;

interface Rules {
  settings: Settings;
  showsSecret: WorkbenchRequest["showsSecret"];
}

/** Adds a new project's page as one HTML file, if that opens from the disk with no error. */
export async function withOneFile(
  handover: Handover,
  workspace: ThreadWorkspace,
  { settings, showsSecret }: Rules,
  signal: AbortSignal,
): Promise<Handover> {
  const { files, changed } = handover;
  const hasPage = files.length > 0 && changed.some((path) => /\.html?$/i.test(path));
  // Nobody can be asked for an approval by now.
  if (!hasPage || workspace.source.kind !== "empty" || needsApprovalToLook(settings))
    return handover;
  const file = (await workspace.inspect(signal, findPages)).changed?.file;
  const browser = await browserOf(workspace);
  if (!file || "off" in browser) return handover;
  const visit = { file, pack: changed, steps: [], widths: [DESKTOP], seconds: SECONDS };
  // The work is handed over whatever becomes of this extra.
  const { report, packed } = (await look(browser, visit, signal).catch(() => undefined)) ?? {};
  signal.throwIfAborted();
  const [view] = report?.kind === "seen" ? report.views : [];
  const works =
    view?.measures?.isBlank === false &&
    view.errors.length === 0 &&
    !view.blocked.some(({ isCode, url }) => isCode || url.startsWith("file:"));
  if (!works || !packed || packed.length > LARGEST_BYTES || showsSecret?.(packed)) return handover;
  const [first] = files;
  if (first && packed.equals(first.bytes)) return { ...handover, page: first.name };
  const page = `${posix.parse(file).name.replace(/[^\p{L}\p{N}-]+/gu, "_")}.standalone.html`;
  return { ...handover, files: [...files, fileContent(page, packed)], page };
}
