import { quoted, Refusal } from "../refusal.ts";

/** As typed. */
export type Options = Partial<Record<"team" | "repo" | "budget" | "review" | "candidates", string>>;

const OPTION =
  /^\s*(?:(review)\s*=\s*((?:<@[^<>\s]+>[\s,]*)+)|(team|repo|budget|review|candidates)=(?:["“”„'‘]([^"“”'’\n]*)["“”'’]|(\S*)))/i;

/** Splits the options that lead a task from the task. */
export function parseOptions(text: string): { options: Options; task: string } {
  const options: Options = {};
  let task = text;
  for (let match = OPTION.exec(task); match; match = OPTION.exec(task)) {
    const key = (match[1] ?? match[3] ?? "").toLowerCase() as keyof Options;
    const value = (match[2] ?? match[4] ?? match[5] ?? "").trim().replace(/[,;:]$/, "");
    options[key] = key === "review" && options.review ? `${options.review} ${value}` : value;
    task = task.slice(match[0].length);
  }
  return { options, task: task.trim() };
}

const LARGEST_CAP = 1_000_000;

export function parseDollars(amount: string): number {
  const digits = amount
    .normalize("NFKC")
    .replace(/usd|dollars?|\$/gi, "")
    .trim();
  const usd = /^(\d+(\.\d*)?|\.\d+)$/.test(digits) ? Number(digits) : 0;
  if (usd > 0 && usd <= LARGEST_CAP) return usd;
  throw new Refusal(
    `${quoted(amount)} is not a budget. Give dollars above zero, with a point for cents: \`2\` or \`2.50\`.`,
  );
}

const MOST_CANDIDATES = 8;

export function parseCandidates(count: string): number {
  if (/^\d+$/.test(count) && Number(count) >= 1 && Number(count) <= MOST_CANDIDATES) {
    return Number(count);
  }
  throw new Refusal(
    `${quoted(count)} is not a number of candidates. Give 1 to ${MOST_CANDIDATES}, as in \`candidates=3\`.`,
  );
}
