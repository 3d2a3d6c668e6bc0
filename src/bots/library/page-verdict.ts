/** What a browser's views of a page add up to. Code judges them, and no model does. */
import { oneLine } from "../../team/text/text.ts";
import { overflowOf } from "../../workspace/browser/describe.ts";
import type { View } from "../../workspace/browser/protocol.ts";

const LINE_LENGTH = 250;

export interface PageVerdict {
  outcome: "started" | "failed" | "not checked" | "not seen";
  /** For the thread. */
  text: string;
  /** Why it failed. */
  reason?: string;
}

/** A fault that the `old` views had already is told, but is not the team's to mend. */
export function judgePage(subject: string, views: View[], old: View[]): PageVerdict {
  const blocked = views.flatMap((view) => view.blocked);
  const needsNetwork = (url: string): PageVerdict =>
    warning(`${subject} needs ${quoted(url)}, and the sandbox has no network`);
  const missing = blocked.find(({ isCode }) => isCode);
  // Without its library or its styles, the page's other faults say nothing.
  if (missing) return needsNetwork(missing.url);
  const errors = views.flatMap(errorsOf);
  const known = old.flatMap(errorsOf).map(withoutNumbers);
  const error = errors.find((each) => !known.includes(withoutNumbers(each)));
  if (error) return failure("It does not start", `${subject} fails in a browser: ${quoted(error)}`);
  const misfit = judgeFit(views, old);
  if (misfit) return misfit;
  if (errors[0]) {
    return warning(`${subject} fails as it did before the change: ${quoted(errors[0])}`);
  }
  if (blocked[0]) return needsNetwork(blocked[0].url);
  const overflow = views.map(misfitOf).find(Boolean);
  const fit = overflow ? `. As before the change, ${overflow}` : ", and fits both";
  const widths = views.map(({ width }) => width).join(" and ");
  const text = `✅ **It starts:** ${subject} loaded in a browser with no error at ${widths} px${fit}.`;
  return { outcome: "started", text };
}

/** Undefined unless the page overflows further than it did. */
export function judgeFit(views: View[], old: View[], when = ""): PageVerdict | undefined {
  const wider = views.find((view, index) => widthOf(view) > widthOf(old[index]));
  return wider && failure("It does not fit", when + misfitOf(wider));
}

/** Ports and line numbers differ from one look to the next. */
function withoutNumbers(error: string): string {
  return error.replace(/:\d+/g, "");
}

function widthOf(view: View | undefined): number {
  return view?.measures?.overflow?.width ?? 0;
}

function misfitOf(view: View): string {
  return overflowOf(view)?.replace(/: (.*)/s, (_, elements) => `: ${quoted(elements)}`) ?? "";
}

function errorsOf({ errors, measures }: View): string[] {
  return measures?.isBlank ? [...errors, "The page is blank."] : errors;
}

export function failure(heading: string, reason: string): PageVerdict {
  return { outcome: "failed", text: `❌ **${heading}:** ${reason}.`, reason };
}

function warning(reason: string): PageVerdict {
  return { outcome: "not checked", text: `⚠️ **Start not checked:** ${reason}.` };
}

export function unseen(reason: string): PageVerdict {
  return { outcome: "not seen", text: `⚠️ **Page not seen:** ${reason}.` };
}

/** A page's own words stay inside one code span of ours. */
export function quoted(text: string): string {
  return `\`${oneLine(text, LINE_LENGTH).replaceAll("`", "'")}\``;
}
