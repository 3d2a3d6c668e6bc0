import { SUPERVISOR } from "../../team/definitions.ts";
import type { Outage } from "../../team/log/events.ts";
import { findMessage, type Run, type ThreadState, totalSpend } from "../../team/log/state.ts";
import { activeTurns } from "../../team/log/subtasks.ts";
import { formatCap, formatSpend } from "../../team/spend.ts";
import { beforeQuotes } from "../../team/text/quote-outside.ts";
import { listOf, oneLine, plural } from "../../team/text/text.ts";
import { checklist } from "./checklist.ts";
import { escapeMarkdown } from "./escape.ts";

const LONG_WAIT_MS = 120_000;
export const WAITING_FOR = { answer: "an answer", review: "a review", approval: "an approval" };

export function titleOf(state: ThreadState, run: Run): string {
  const task = findMessage(state, run.task);
  return (
    oneLine(beforeQuotes(task?.text) || task?.files?.[0]?.name || "", 80) ||
    `The ${run.team.name} team`
  );
}

function activityOf(run: Run): string {
  const [question] = run.questions.values();
  if (run.outage)
    return `⏳ Waiting for ${escapeMarkdown(run.outage.service)} to be available again`;
  if (run.isExpired) return "🗑️ Expired";
  if (run.status === "finished")
    return run.rejections.size > 0 ? "🏁 Finished, not approved" : "✅ Finished";
  if (run.status === "paused") return "⏸️ Paused";
  if (run.status === "waiting") return `⏳ Waiting for ${WAITING_FOR[question?.kind ?? "answer"]}`;
  if (run.isQueued) return "🕒 Queued behind other runs";
  if (run.activity) return `📦 ${escapeMarkdown(run.activity)}`;
  const working = activeTurns(run).map(({ role }) => escapeMarkdown(role));
  if (working.length === 0) return `🧭 The ${SUPERVISOR.toLowerCase()} is choosing who speaks`;
  return `⚙️ ${listOf(working)} ${working.length > 1 ? "are" : "is"} working`;
}

/** The cause of a wait, in plain text, and what happens next. */
function explainOutage({ reason, until = 0 }: Outage): string {
  const time = new Date(until).toISOString().slice(11, 16);
  // A shorter wait is renewed so often that its time would keep the card changing.
  const when = until - Date.now() > LONG_WAIT_MS ? `, from ${time} UTC as it asks` : "";
  return `${oneLine(reason, 400)} I keep trying${when}, and carry on by myself.`;
}

function outageLines({ outage }: Run): string[] {
  return outage ? [escapeMarkdown(explainOutage(outage))] : [];
}

/** Why these roles speak, where that is a choice or a debate's round. A watch rule is not worth a line. */
function reasonLines(run: Run): string[] {
  if (run.status !== "running" || run.outage) return [];
  const turn = activeTurns(run).find(
    ({ byModel, debateRound }) => byModel || debateRound !== undefined,
  );
  return turn ? [`🧭 ${escapeMarkdown(oneLine(turn.reason, 200))}`] : [];
}

export function spendLine(run: Run): string {
  return `${formatSpend(totalSpend(run))} of ${formatCap(run.capUsd)}`;
}

export function statusLine(run: Run): string {
  return `${activityOf(run)} · ${spendLine(run)}`;
}

export function spendByRole(run: Run): string {
  return [...run.spendByRole]
    .map(([role, spend]) => `${escapeMarkdown(role)} ${formatSpend(spend)}`)
    .join(" · ");
}

export function describeStatus(run: Run): string {
  if (run.about && run.status === "finished") {
    const calls = plural(run.modelCalls, "model call");
    return `${describeStatus(run.about)}\nThe last reply to it: ${calls} · ${spendLine(run)}`;
  }
  const reasons = new Set(activeTurns(run).map(({ reason }) => reason));
  const why = run.reason || [...reasons].join("; ");
  return [
    `**${activityOf(run)}**${why && !run.outage ? `: ${why}` : ""}`,
    ...outageLines(run),
    `Team ${escapeMarkdown(run.team.name)} · ${plural(run.ended.length, "turn")} · ${plural(run.modelCalls, "model call")} · ${spendLine(run)}`,
    spendByRole(run),
    ...checklist(run),
  ]
    .filter(Boolean)
    .join("\n");
}

/** The text of a run's card. With `activity` and `spend`, it is the card as the run began. */
export function cardText(run: Run, activity?: string, spend = spendLine(run)): string {
  const cast = run.team.roles.map(({ name, profile }) =>
    profile === name ? name : `${name} (${profile})`,
  );
  const repo = run.repo ? ` on **${escapeMarkdown(run.repo)}**` : "";
  const names = escapeMarkdown(oneLine(cast.join(", "), 600));
  const byRole = !activity && run.status === "finished" && oneLine(spendByRole(run), 400);
  return [
    `**Team ${escapeMarkdown(run.team.name)}**${repo}: ${names}`,
    `${activity ?? activityOf(run)}${spend && ` · ${spend}`}${byRole ? ` (${byRole})` : ""}`,
    ...(activity ? [] : [...outageLines(run), ...reasonLines(run), ...checklist(run)]),
  ].join("\n");
}
