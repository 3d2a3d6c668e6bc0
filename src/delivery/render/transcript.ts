import type { Event, Logged } from "../../team/log/events.ts";
import { fold } from "../../team/log/fold.ts";
import { withoutRepeatedFeedback } from "../../team/log/outcome.ts";
import { bodyOf } from "../../team/prompt/transcript.ts";
import { formatCap } from "../../team/spend.ts";
import { fenced } from "../../team/text/code-blocks.ts";
import { escapeMarkdown } from "./escape.ts";
import { spendByRole, spendLine } from "./status.ts";

/** A thread as Markdown, as the roles see it now: edits are applied and deleted messages are gone. */
export function formatTranscript(events: Logged[]): string {
  const state = fold(events);
  const messages = new Map(state.messages.map((message) => [message.seq, message]));
  const describe = (event: Logged): string | undefined => {
    switch (event.type) {
      case "run.started":
        return `# Team ${event.team.name}\n\nStarted by ${escapeMarkdown(event.starter.name)} at ${new Date(event.at).toISOString()}, with a cap of ${formatCap(event.capUsd)}.`;
      case "team.chosen":
        return `# Team ${event.team.name} takes over\n\n${event.text}`.trimEnd();
      case "message": {
        const message = messages.get(event.seq);
        const verdict = message?.verdict ? `, ${message.verdict}` : "";
        return (
          message &&
          `## ${escapeMarkdown(message.from)} (${message.causeBy}${verdict})\n\n${bodyOf(message, "whole")}`
        );
      }
      case "route":
        return `> Next: ${event.next.join(", ")}. ${[event.reason, event.instruction].filter(Boolean).join(" — ")}`;
      case "tool.started":
        return `**${escapeMarkdown(event.role)} calls \`${event.tool}\`**\n\n${fenced(JSON.stringify(event.args, null, 2), "json")}`;
      case "tool.ended":
        return `${event.result.failed ? "It failed" : "Result"}:\n\n${fenced(event.result.text)}`;
      case "call.ended":
        return event.error && `> A model call failed: ${event.error}`;
      case "question":
        return (
          event.question.text &&
          `**${escapeMarkdown(event.question.from)} asks:** ${event.question.text}`
        );
      case "answered":
        return (
          event.answer.verdict &&
          `> ${escapeMarkdown(event.answer.person.name)}: ${event.answer.verdict}`
        );
      case "run.paused":
        return `> Paused. ${event.reason}`;
      case "run.resumed":
        return `> ${escapeMarkdown(event.by.name)} resumed the run.`;
      case "run.finished":
        return `> Finished. ${event.reason}`;
      case "feedback":
        return describeFeedback(event);
      case "ask.kept":
      case "budget.set":
      case "call.started":
      case "changes.invited":
      case "files.attached":
      case "files.merged":
      case "message.deleted":
      case "message.edited":
      case "muted":
      case "notice":
      case "outage.began":
      case "outage.ended":
      case "outage.extended":
      case "person.invited":
      case "publish.approved":
      case "publish.ended":
      case "pull.changed":
      case "pull.news":
      case "repo.chosen":
      case "run.admitted":
      case "run.closed":
      case "run.confirmed":
      case "run.expired":
      case "run.expiring":
      case "run.queued":
      case "run.waiting":
      case "step.ended":
      case "summary":
      case "turn.ended":
      case "turn.restarted":
      case "work.left":
      case "work.retried":
      case "workspace.busy":
        return undefined;
      default:
        event satisfies never;
    }
  };
  const costs = state.runs.map(
    (run, index) => `- Run ${index + 1}: ${spendLine(run)}. ${spendByRole(run)}`,
  );
  const told = withoutRepeatedFeedback(events).map(describe).filter(Boolean);
  return `${[...told, `# Cost\n\n${costs.join("\n")}`].join("\n\n")}\n`;
}

function describeFeedback(event: Extract<Event, { type: "feedback" }>): string {
  const name = escapeMarkdown(event.by.name);
  const thumb = event.value === "up" ? "👍" : "👎";
  const target = event.role ? `${escapeMarkdown(event.role)}'s message` : "the closing message";
  return event.removed
    ? `> ${name} took back ${thumb} on ${target}`
    : `> ${thumb} ${name} on ${target}`;
}
