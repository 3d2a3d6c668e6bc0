/** Decides whether a run's work goes to the followed pull request without anyone being asked. */
import type { Branch } from "../../team/branch.ts";
import type { Event } from "../../team/log/events.ts";
import { followedPull } from "../../team/log/pull-request.ts";
import type { Run, ThreadState } from "../../team/log/state.ts";
import { abridged, listOf } from "../../team/text/text.ts";
import type { Workbench } from "../../team/workbench.ts";
import { untilHalted } from "../inbox/halts.ts";
import type { ThreadContext } from "../runs/context.ts";
import { mayFollow } from "../triggers/pull-requests/watch-list.ts";

const LISTED_PATHS = 8;
const UNTESTED = "the tests could not be compared with and without it";

type PushTerms = Partial<
  Pick<Extract<Event, { type: "run.closed" }>, "publishable" | "follows" | "push">
>;

/** The part of a trial's data that matters here. */
interface Trial {
  tests?: { failures: unknown[]; weakenings: string[]; gaps: string[]; brokenEnvironment?: string };
}

/** For the closing event of a run whose work could be published. */
export async function pushTerms(
  context: ThreadContext,
  run: Run,
  workbench: Workbench,
): Promise<PushTerms> {
  const { host, state, signal } = context;
  if (!mayFollow(host, run.repo)) return {};
  const pull = state.pullRequest?.repo === run.repo ? state.pullRequest : undefined;
  // What is left of a round that the pull request's end cut short is wanted nowhere.
  if (pull?.status !== "open") return run.round ? { publishable: false } : { follows: true };
  if (!followedPull(state)) return {};
  const branch = await workbench.branch(signal);
  if (!branch) return { follows: true };
  if (!branch.hasUnpushed) return { publishable: false };
  return { push: { unlessApproved: await whyAsk(context, run, workbench, branch) } };
}

/** A push holds the work of every run since the last one, so each of them must be covered. */
function unpushedRuns({ runs, pullRequest }: ThreadState): Run[] {
  const since = runs.findLastIndex((run) => run.pullRequest === pullRequest);
  const hasWork = ({ publication, ended }: Run): boolean =>
    publication !== "none" || ended.some(({ changedFiles }) => changedFiles);
  return runs
    .slice(since + 1)
    .filter((run) => !run.inquiry && (run === runs.at(-1) || hasWork(run)));
}

async function whyAsk(
  context: ThreadContext,
  run: Run,
  workbench: Workbench,
  { changed, tests, files, weakened }: Branch,
): Promise<string | undefined> {
  const runs = unpushedRuns(context.state);
  // Outsiders can write an alert, and no button has covered a routine's work.
  if (runs.some(({ why, routine }) => why === "alert" || routine)) return "a routine made it";
  const isCutShort = ({ finishedBy, rejections }: Run): boolean =>
    finishedBy !== undefined || rejections.size > 0;
  if ((run.round ? runs : [run]).some(isCutShort)) return "a person ended the work or sent it back";
  if (!runs.some(({ round }) => round)) return undefined;
  const others = changed.filter((path) => !files.includes(path) && !tests.includes(path));
  if (others.length > 0) return `it changes ${named(others)}, which the pull request did not`;
  // The trial compares with the base branch, which lacks the pull request's own tests.
  if (weakened.length > 0) return `it removes or skips checks in ${named(weakened)}`;
  return whyUnsound(context, run, workbench);
}

function named(paths: string[]): string {
  const names = paths.map((path) => `\`${path.replace(/[`\p{Cc}]/gu, " ")}\``);
  return listOf(abridged(names, LISTED_PATHS));
}

/** A team that has not proved its work has the trial run for it, since no role's claim counts. */
async function whyUnsound(
  { held, state, signal }: ThreadContext,
  run: Run,
  workbench: Workbench,
): Promise<string | undefined> {
  if (run.evidence?.startsWith("✅")) return undefined;
  if (run.evidence?.startsWith("❌")) return "it fails its checks";
  const output = await untilHalted(held, async (halted) => {
    const options = { signal: AbortSignal.any([signal, halted]) };
    const group = await workbench.group("evidence", options.signal);
    const trial =
      "tools" in group ? group.tools.find(({ name }) => name === "run_trial") : undefined;
    return trial?.approval ? undefined : trial?.run({ after: state.checkpoint }, options);
  }).catch(() => signal.throwIfAborted());
  const { tests } = ((typeof output === "object" && output.data) || {}) as Trial;
  if (!tests || tests.brokenEnvironment) return UNTESTED;
  if (tests.failures.length > 0) return "a test newly fails";
  if (tests.gaps.length > 0) return UNTESTED;
  return tests.weakenings.length > 0 ? `it ${listOf(tests.weakenings)}` : undefined;
}
