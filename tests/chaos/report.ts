import { type Records, timeUp } from "./records.ts";
import type { Outcome } from "./run.ts";

export function progressLine(done: number, kills: number, { jobs, calls }: Records): string {
  const ended = jobs.filter(({ hasEnded }) => hasEnded).length;
  return `${done} of ${kills} kills: ${ended} of ${jobs.length} threads ended, ${calls.length} model calls`;
}

function totals({ jobs, calls }: Records): string {
  const sayings = jobs.flatMap((job) => job.sayings);
  const edits = sayings.reduce((sum, { versions }) => sum + versions.length - 1, 0);
  const deletions = sayings.filter(({ deletedAt }) => deletedAt).length;
  const commands = jobs.flatMap((job) => job.commands).length;
  const posts = jobs.flatMap((job) => job.posts).length;
  return (
    `${jobs.length} threads, ${sayings.length} messages, ${edits} edits, ${deletions} deletions, ` +
    `${commands} commands, ${calls.length} model calls, ${posts} posts`
  );
}

function standingWork({ firings, pulls }: Records): string {
  const opened = (routine: string) =>
    firings.filter((each) => each.routine === routine && each.openings > 0).length;
  const rounds = pulls.flatMap(({ asks }) => asks).filter(({ by }) => by !== "mention").length;
  return `${opened("triage")} alerts, ${opened("digest")} scheduled runs, ${pulls.length} pull requests, ${rounds} rounds`;
}

function pickUps(records: Records): string {
  const waits = records.jobs.flatMap(({ pickUp, platform }) => {
    if (!pickUp) return [];
    return {
      all: pickUp.until - pickUp.from,
      up: timeUp(records, platform, pickUp.from, pickUp.until),
    };
  });
  const longest = (part: "all" | "up") =>
    (Math.max(0, ...waits.map((wait) => wait[part])) / 1000).toFixed(1);
  return `A follow-up waited at most ${longest("all")} s for its card, and at most ${longest("up")} s outside outages`;
}

function verdict({ options, records, breaches, folder }: Outcome): string[] {
  if (breaches.length === 0) return ["Every promise held."];
  const { seed, kills, postgres, without } = options;
  const flags = [
    `--seed ${seed}`,
    `--kills ${kills}`,
    postgres && "--postgres",
    without && `--without ${without}`,
  ];
  const lines = breaches.map(({ promise, job: number, detail }) => {
    const job = records.jobs.find((each) => each.number === number);
    const thread = job ? ` job${job.number} (${job.team}, ${job.platform} ${job.place})` : "";
    return `  [${promise}]${thread}: ${detail}`;
  });
  return [
    `Broken promises: ${breaches.length}`,
    ...lines,
    `The data, the logs and records.json are kept in ${folder}`,
    `The same plan again: npm run chaos -- ${flags.filter(Boolean).join(" ")}`,
  ];
}

export function report(outcome: Outcome): string {
  const { options, records, seconds } = outcome;
  const store = options.postgres ? "PostgreSQL" : "SQLite";
  const counts = Object.entries(records.counts)
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([what, times]) => `${String(times).padStart(7)}  ${what}`);
  return [
    `Seed ${options.seed}: ${options.kills} kills on ${store}, in ${seconds} s`,
    totals(records),
    standingWork(records),
    pickUps(records),
    ...counts,
    ...verdict(outcome),
  ].join("\n");
}
