/** Looks at the page that the work touches, and adds what is seen to a trial's findings. */
import type { ActionContext, AskOptions, Attachment } from "../../team/action-context.ts";
import type { Json, StoredFile } from "../../team/message.ts";
import { paragraphs } from "../../team/text/text.ts";
import type { ToolResult } from "../../team/tool.ts";
import { whyUnserved } from "../../workspace/browser/describe.ts";
import type { Page, Pages } from "../../workspace/browser/find-page.ts";
import type { Report, Step, View } from "../../workspace/browser/protocol.ts";
import { failure, judgeFit, judgePage, type PageVerdict, quoted, unseen } from "./page-verdict.ts";
import { dataOf } from "./thread.ts";
import type { Findings } from "./trial.ts";

const ABOUT_A_PAGE =
  /\b(web ?(app|page|site)?s?|pages?|site|html|css|browser|front-?end|react|vue|svelte)\b/i;
const OPENS_A_FILE =
  /^(open|xdg-open|start|firefox|chromium|google-chrome|python3? -m webbrowser)\s|^\S+\.html?$/;

const NO_BROWSER = "there is no Chromium in the sandbox. `troupe doctor` says how to get it";
const HOW_TO_SERVE =
  "If the page needs a server, open it once with the browser tool's `serve`. The check then does the same.";

const GAPS: Partial<Record<PageVerdict["outcome"], string>> = {
  failed: "The page has an error, or does not fit the screen.",
  "not checked": "Whether the page works was not checked.",
  "not seen": "The page was not seen in a browser.",
};

type Target = { serve?: string | undefined; page?: string | undefined };

/** How a role last opened a page, and how one last used it. */
export type Opened = Target & { used?: Target & { steps: Step[] } };

export interface PageCheck extends PageVerdict {
  /** What the browser found, for whoever mends it. */
  output?: string;
  /** The screenshots that the thread has not had. */
  files?: Attachment[];
  /** How a person starts it. */
  usage?: string | undefined;
}

export interface Browsing {
  options: Pick<AskOptions, "without" | "onTool">;
  /** It is filled in as the role browses, and belongs in its message's data. */
  notes: { opened?: Opened };
}

async function pagesOf(context: ActionContext): Promise<Partial<Pages & { canSee: boolean }>> {
  return ((await context.tool("find_page")).data ?? {}) as Partial<Pages>;
}

/** For a role's request. Only work that may have a page pays for the tool's schema. */
export async function browsing(context: ActionContext, documents = ""): Promise<Browsing> {
  const isWanted =
    ABOUT_A_PAGE.test(`${context.instruction} ${documents}`) || (await pagesOf(context)).hasAny;
  const notes: Browsing["notes"] = {};
  const onTool: AskOptions["onTool"] = (name, { serve, page, steps }, { failed }) => {
    if (name !== "browser" || failed) return;
    const isUse = Array.isArray(steps) && steps.length > 0;
    const used = isUse ? { serve, page, steps } : (notes.opened ?? lastOpened(context))?.used;
    notes.opened = { serve, page, used } as Opened;
  };
  return { options: { without: isWanted ? [] : ["browser"], onTool }, notes };
}

/** Undefined for work with no page. `command` is what the project says starts it. */
export async function checkPage(
  context: ActionContext,
  command = "",
  opened = lastOpened(context),
): Promise<PageCheck | undefined> {
  const { changed: page, canSee } = await pagesOf(context);
  if (!page) return undefined;
  const serve = (opensFile(command) ? "" : command) || opened?.serve || page.serve;
  if (!serve && !page.file) {
    return page.isDoubtful ? undefined : unseen("no command is known to serve it");
  }
  const path = serve && serve === opened?.serve ? opened.page : undefined;
  const check: PageCheck | undefined = canSee
    ? await look(context, page, serve, path)
    : unseen(NO_BROWSER);
  if (!check) return undefined;
  const used = check.outcome === "started" ? opened?.used : undefined;
  const inUse = used && (await lookInUse(context, used));
  const files = [...(check.files ?? []), ...(inUse?.files ?? [])];
  return { usage: serve ? howToRun(serve) : howToOpen(page.file), ...check, ...inUse, files };
}

/** A page often loads empty, so a role's steps are taken again. They may provoke errors on purpose, so only the fit counts. */
async function lookInUse(
  context: ActionContext,
  { serve, page, steps }: NonNullable<Opened["used"]>,
): Promise<Partial<PageCheck> | undefined> {
  const args = { serve: serve ?? null, page: page ?? null, steps } as Record<string, Json>;
  const after = await context.tool("check_page", { ...args, label: "in-use" });
  if (after.failed) return undefined;
  const files = unposted(context, after.shown ?? []);
  const views = viewsOf(after);
  if (!judgeFit(views, [])) return { files };
  const before = context.repo && (await context.tool("check_page", { ...args, label: "before" }));
  const misfit = judgeFit(views, before ? viewsOf(before) : [], "in use, ");
  return misfit
    ? { ...misfit, output: `After ${JSON.stringify(steps)}:\n${after.text}`, files }
    : { files };
}

function viewsOf({ data }: ToolResult): View[] {
  const report = data as Report | undefined;
  return report?.kind === "seen" ? report.views : [];
}

/** Such a command starts the person's own browser, which the sandbox has no use for. */
export function opensFile(command: string): boolean {
  return OPENS_A_FILE.test(command);
}

function lastOpened({ memory }: ActionContext): Opened | undefined {
  return memory
    .all()
    .map((message) => dataOf<Browsing["notes"]>(message).opened)
    .findLast(Boolean);
}

async function look(
  context: ActionContext,
  { file, isDoubtful }: Page,
  serve: string | undefined,
  path: string | undefined,
): Promise<PageCheck | undefined> {
  const { repo } = context;
  const args = { serve: serve ?? null, page: path ?? null, file: file ?? null };
  const after = await context.tool("check_page", { ...args, label: repo ? "after" : "page" });
  const report = after.data as Report | undefined;
  if (!report || report.kind === "unseen") {
    return unseen(`the browser failed with ${quoted(report?.reason ?? after.text)}`);
  }
  const before = repo ? await context.tool("check_page", { ...args, label: "before" }) : undefined;
  const old = before?.data as Report | undefined;
  if (report.kind === "unserved") {
    if (isDoubtful) return undefined;
    const why = `${quoted(serve ?? "")} ${whyUnserved(report)}`;
    // What did not start before the change either may need more than the sandbox has.
    const isFault = old ? old.kind === "seen" : Boolean(file || report.exitCode);
    return isFault ? { ...failure("It does not start", why), output: after.text } : unseen(why);
  }
  const oldViews = before ? viewsOf(before) : [];
  const hadPage = oldViews.some(({ measures }) => measures && !measures.isBlank);
  const { isServed, address, views } = report;
  const subject = isServed && serve ? `the page served by ${quoted(serve)}` : quoted(address);
  const verdict = judgePage(subject, views, hadPage ? oldViews : []);
  const run = serve && howToRun(serve);
  return {
    ...verdict,
    output: verdict.outcome === "failed" ? paragraphs(after.text, !serve && HOW_TO_SERVE) : "",
    files: unposted(context, [...((hadPage && before?.shown) || []), ...(after.shown ?? [])]),
    usage: run ? `${run}, and open ${quoted(address)}` : howToOpen(address),
  };
}

function unposted({ memory }: ActionContext, shots: StoredFile[]): StoredFile[] {
  const posted = memory.all().flatMap(({ files = [] }) => files);
  return shots.filter(({ name, key }) => posted.findLast((old) => old.name === name)?.key !== key);
}

export function howToRun(command: string): string {
  const lines = command.split(/(?<!\\)\n/).filter((line) => /^\s*[^#\s]/.test(line));
  const spans = lines.map((line) => line.replace(/\s*\\\n\s*/g, " ").trim());
  return `run ${spans.map((line) => (line.includes("`") ? `\`\` ${line} \`\`` : `\`${line}\``)).join(", then ")}`;
}

/** Modules do not load from the disk, so the files need some server. */
function howToOpen(file = ""): string {
  const address = quoted(`http://localhost:8000/${encodeURI(file)}`);
  return `${howToRun("python3 -m http.server")}, and open ${address}`;
}

/** A page that fails, fails the trial. */
export function withPage(findings: Findings, check: PageCheck | undefined): Findings {
  if (!check) return findings;
  const { outcome, text, reason = "", usage } = check;
  return {
    ...findings,
    ...(outcome === "failed" && findings.outcome !== "failed" && { outcome, reason }),
    lines: [...findings.lines, text],
    result: paragraphs(findings.result, text),
    output: paragraphs(findings.output, check.output),
    page: outcome,
    ...(usage && { usage: { text: usage } }),
  };
}

/** The team's list of what is not done or not checked, as the findings leave it. */
export function undoneWithPage(undone: string[], { page }: Findings): string[] {
  const gap = page && GAPS[page];
  return [...undone.filter((each) => !Object.values(GAPS).includes(each)), ...(gap ? [gap] : [])];
}
