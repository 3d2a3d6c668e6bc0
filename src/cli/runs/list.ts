import { printable } from "../../adapters/terminal/screen.ts";
import { titleOf } from "../../delivery/render/status.ts";
import type { Store, Thread } from "../../ports/store.ts";
import { fold } from "../../team/log/fold.ts";
import { outcomesOf, type RunOutcome } from "../../team/log/outcome.ts";
import { currentRun, spendAtMost } from "../../team/log/state.ts";
import { addSpend, formatSpend, NO_SPEND, type Spend } from "../../team/spend.ts";
import { oneLine } from "../../team/text/text.ts";

const NARROWEST_TASK = 20;

/** A thread: the state and the rating of its last run, and the cost and the feedback of all of them. */
interface Listed
  extends Spend,
    Pick<RunOutcome, "rating" | "tests" | "thumbsUp" | "thumbsDown" | "corrections"> {
  id: number;
  platform: string;
  channel: string;
  team: string;
  status: string;
  task: string;
  startedAt: string;
  runs: number;
}

export async function listRuns(store: Store, limit: number): Promise<Listed[]> {
  const listed: Listed[] = [];
  for (const thread of await store.recentThreads(limit)) {
    listed.push(...(await describe(store, thread)));
  }
  return listed;
}

async function describe(store: Store, { id, platform, address }: Thread): Promise<Listed[]> {
  const events = await store.events(id);
  const state = fold(events);
  const outcomes = outcomesOf(events);
  const total = (count: "thumbsUp" | "thumbsDown" | "corrections"): number =>
    outcomes.reduce((sum, outcome) => sum + outcome[count], 0);
  const [first] = state.runs;
  const last = currentRun(state);
  if (!first || !last) return [];
  const listed = {
    id,
    platform,
    channel: address.channel,
    team: last.team.name,
    status: last.pause?.cause === "interrupted" ? "interrupted" : last.status,
    task: titleOf(state, first),
    startedAt: new Date(first.startedAt).toISOString(),
    runs: state.runs.length,
    rating: outcomes.at(-1)?.rating ?? "unknown",
    tests: outcomes.at(-1)?.tests,
    thumbsUp: total("thumbsUp"),
    thumbsDown: total("thumbsDown"),
    corrections: total("corrections"),
  };
  return [{ ...listed, ...state.runs.map(spendAtMost).reduce(addSpend, NO_SPEND) }];
}

export function formatTable(runs: Listed[], columns = Number.POSITIVE_INFINITY): string {
  const header = ["ID", "STARTED", "WHERE", "TEAM", "STATUS", "COST", "RATING"];
  const rows = [
    { cells: header, task: "TASK" },
    ...runs.map((run) => ({
      cells: [
        String(run.id),
        localTime(run.startedAt),
        run.platform,
        run.team,
        run.status,
        formatSpend(run),
        ratingOf(run),
      ].map(printable),
      task: printable(run.task),
    })),
  ];
  const widths = header.map((_, index) =>
    rows.reduce((widest, { cells }) => Math.max(widest, cells[index]?.length ?? 0), 0),
  );
  const lines = rows.map(({ cells, task }) => {
    const start = cells.map((cell, index) => `${cell.padEnd(widths[index] ?? 0)}  `).join("");
    return start + oneLine(task, Math.max(NARROWEST_TASK, columns - start.length - 1));
  });
  return lines.join("\n");
}

/** Such as `good 2👍 1👎`. A thumb is two columns wide, which is also its length. */
function ratingOf({ rating, thumbsUp, thumbsDown }: Listed): string {
  const parts = [
    rating !== "unknown" && rating,
    thumbsUp > 0 && `${thumbsUp}👍`,
    thumbsDown > 0 && `${thumbsDown}👎`,
  ];
  return parts.filter(Boolean).join(" ");
}

/** Such as `2026-03-01 14:05`, which is how Swedish writes it. */
function localTime(iso: string): string {
  return new Date(iso).toLocaleString("sv-SE", { dateStyle: "short", timeStyle: "short" });
}
