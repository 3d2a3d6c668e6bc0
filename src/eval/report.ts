import { escapeMarkdown } from "../delivery/render/escape.ts";
import { formatCap, formatSpend } from "../team/spend.ts";
import { oneLine, plural } from "../team/text/text.ts";
import { type Attempt, type Score, SIDES } from "./attempt.ts";
import { type Comparison, compare, type Row, type Totals } from "./compare.ts";
import type { OutputFolder } from "./output-folder.ts";

const ENDINGS = { waiting: "waited for a person", paused: "paused", failed: "ended in an error" };

/** Writes report.md and report.json, and gives the summary that they open with. */
export function writeReport(folder: OutputFolder, rows: Row[], notes: string[]): string {
  const { terms, budgetUsd, spent } = folder.manifest;
  const comparison = compare(rows);
  const names = [terms.team.name, "single agent"];
  const summary = [
    `${terms.team.name} against a single agent, on ${terms["task set"].name} with ${terms.model.name}`,
    ...(comparison.attempted > 0 ? [table([["", ...names], ...figures(comparison)])] : []),
    verdict(comparison),
    [
      ...caveats(comparison, rows),
      ...notes,
      `Spent in all: ${formatSpend(spent)}, of a budget of ${formatCap(budgetUsd)}.`,
    ]
      .map((line) => `- ${line.replace(/\p{Cc}+/gu, " ")}`)
      .join("\n"),
  ].join("\n\n");

  const lines = rows.map((row) =>
    [row.id, ...SIDES.map((side) => describeAttempt(row[side]))].map(escapeMarkdown),
  );
  folder.write(
    "report.md",
    `# ${summary}\n\n## Tasks\n\n${table([["Task", ...names], ...lines])}\n`,
  );
  const tasks = rows.map(({ id, team, single }) => ({
    id,
    team: team && { ...team, answer: undefined },
    single: single && { ...single, answer: undefined },
  }));
  const subject = { name: terms.team.name, model: terms.model.name, file: terms["task set"].name };
  const report = { ...subject, ...comparison, budgetUsd, spent, tasks };
  folder.write("report.json", `${JSON.stringify(report, null, 2)}\n`);
  return summary;
}

export function describeAttempt(attempt: Attempt | undefined): string {
  if (!attempt) return "not attempted";
  const { score, ending } = attempt;
  const line = describeScore(score);
  return ending === "finished" ? line : `${line} (the run ${ENDINGS[ending]})`;
}

function describeScore(score: Score | undefined): string {
  if (!score) return "not scored yet";
  if (score.solved) return "solved";
  const detail = oneLine(score.detail.replace(/\p{Cc}/gu, " "), 240);
  return `${score.solved === null ? "not scored" : "not solved"}: ${detail}`;
}

export function formatSeconds(seconds: number): string {
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  const minutes = Math.floor(whole / 60);
  if (minutes < 60) return `${minutes} min ${whole % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function figures(comparison: Comparison): string[][] {
  const { scored } = comparison;
  const row = (label: string, show: (totals: Totals) => string | number): string[] => [
    label,
    ...SIDES.map((side) => show(comparison[side]).toLocaleString("en-US")),
  ];
  const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;
  const results = [
    row("Solved", ({ solved }) => `${solved} of ${scored} (${percent(solved / scored)})`),
    row("95% interval", ({ interval }) => interval.map(percent).join(" to ")),
    row("Solved by it alone", ({ solvedAlone }) => solvedAlone),
  ];
  return [
    ...(scored > 0 ? results : [row("Solved", () => "not scored")]),
    row("Cost", ({ spend }) =>
      spend.unpriced && !spend.usd ? "no known price" : formatSpend(spend),
    ),
    row("Tokens", ({ tokens }) => tokens),
    row("Model calls", ({ modelCalls }) => modelCalls),
    row("Time", ({ seconds }) => formatSeconds(seconds)),
    row("Stopped short", ({ stoppedShort }) => stoppedShort),
  ];
}

function costRatio({ team, single }: Comparison): string {
  const isPriced = [team, single].every(({ spend }) => spend.usd > 0 && !spend.unpriced);
  if (isPriced)
    return ` The team cost ${(team.spend.usd / single.spend.usd).toFixed(1)} times as much.`;
  if (single.tokens === 0) return "";
  return ` The team used ${(team.tokens / single.tokens).toFixed(1)} times the tokens.`;
}

function verdict(comparison: Comparison): string {
  const { attempted, scored, team, single, p, beyondChance } = comparison;
  if (attempted === 0) return "No task has been attempted by both sides, so nothing is compared.";
  const cost = costRatio(comparison);
  if (scored === 0) return `No task was scored on both sides.${cost}`;
  const lead = team.solved - single.solved;
  const leader = lead > 0 ? "The team" : "The single agent";
  const difference =
    lead === 0
      ? "Both solved the same number of tasks"
      : `${leader} solved ${plural(Math.abs(lead), "more task")}`;
  const judgement = beyondChance
    ? "which is beyond chance"
    : `${lead === 0 ? "" : "which chance could explain, "}so neither is shown to be better`;
  const chance = p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`;
  return `${difference}, ${judgement} (exact McNemar test, ${chance}).${cost}`;
}

function caveats({ attempted, scored, team, single }: Comparison, rows: Row[]): string[] {
  const short = team.stoppedShort + single.stoppedShort;
  const lone = rows.length - attempted;
  const unscored = rows
    .flatMap((row) => SIDES.map((side) => row[side]?.score))
    .find((score) => score?.solved === null);
  return [
    short > 0 && `Taken as it stood: ${plural(short, "run")} that waited, paused or failed.`,
    lone > 0 && `Left out: ${plural(lone, "task")} that only one side attempted.`,
    attempted > scored &&
      `Not scored: ${plural(attempted - scored, "task")}${unscored ? `, as ${unscored.detail}` : ""}.`,
  ].filter((line) => line !== false);
}

/** Markdown, padded so that it reads well in a terminal too. */
function table([head = [], ...body]: string[][]): string {
  const widths = head.map((_, column) =>
    [head, ...body].reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 3),
  );
  const line = (row: string[]): string =>
    `| ${row.map((cell, column) => cell.padEnd(Math.min(40, widths[column] ?? 0))).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(Math.min(40, width))), ...body]
    .map(line)
    .join("\n");
}
