import { SUPERVISOR } from "../team/definitions.ts";
import { type Event, FINISH, HUMAN, type Logged, type StepRef } from "../team/log/events.ts";
import { withoutRepeatedFeedback } from "../team/log/outcome.ts";
import type { Run, ThreadState } from "../team/log/state.ts";
import type { Json, Message } from "../team/message.ts";
import { formatCap, formatSpend } from "../team/spend.ts";
import { PLANNER } from "../team/teams/planning.ts";
import { isRecord, listOf, oneLine } from "../team/text/text.ts";
import type { Step } from "./views.ts";

type Of<Type extends Event["type"]> = Logged<Extract<Event, { type: Type }>>;
type Description = Omit<Step, "seq" | "at">;

const SUMMARY_LENGTH = 200;
const MAIN_ARGUMENTS = ["command", "path", "query", "url", "pattern", "question"];

export function isSameStep(a: StepRef, b: StepRef): boolean {
  return a.turn === b.turn && a.key === b.key;
}

/** `events` are the run's own. Messages are taken from the state, where edits and deletions count. */
export function timelineOf(events: Logged[], state: ThreadState, run: Run): Step[] {
  const messages = new Map(state.messages.map((message) => [message.seq, message]));
  const steps: Step[] = [];
  const calls = new Map<number, Step>();
  const tools: { ref: StepRef; step: Step }[] = [];
  for (const event of withoutRepeatedFeedback(events)) {
    if (event.type === "call.ended") endCall(calls.get(event.call), event);
    if (event.type === "tool.ended") {
      endTool(tools.findLast(({ ref }) => isSameStep(ref, event.step))?.step, event);
    }
    const description =
      event.type === "message" ? describeMessage(event, messages.get(event.seq)) : describe(event);
    if (!description) continue;
    const step: Step = { ...description, seq: event.seq, at: event.at };
    steps.push(step);
    if (event.type === "call.started") calls.set(event.seq, step);
    if (event.type === "tool.started") tools.push({ ref: event.step, step });
  }
  for (const step of steps) {
    if (step.state === "running" && !isUnderWay(step, run)) step.state = "lost";
  }
  return steps;
}

function isUnderWay({ kind, seq }: Step, run: Run): boolean {
  if (run.status !== "running") return false;
  if (kind === "call") return run.calls.has(seq);
  const recorded = [...run.open.values()].flatMap(({ steps }) => [...steps.values()]);
  return recorded.some(({ seen }) => seen === seq);
}

function endCall(step: Step | undefined, { seq, at, spend, reply, error }: Of<"call.ended">): void {
  if (!step) return;
  const called = reply?.toolCalls.map(({ name }) => name) ?? [];
  const answer = called.length > 0 ? `Calls ${listOf(called)}` : (reply?.text ?? "");
  step.end = { seq, at };
  step.spend = formatSpend(spend);
  step.state = error ? "failed" : reply ? undefined : "lost";
  step.summary = gist(error ?? answer);
}

function endTool(step: Step | undefined, { seq, at, result }: Of<"tool.ended">): void {
  if (!step) return;
  step.end = { seq, at };
  step.state = result.failed || result.check?.passed === false ? "failed" : undefined;
  if (result.check) step.summary = oneLine(result.check.summary, SUMMARY_LENGTH);
}

function describeMessage({ message }: Of<"message">, current: Message | undefined): Description {
  const { from, person, causeBy, verdict } = message;
  const lane = person && person.name === from ? undefined : from;
  if (!current) return { kind: "note", lane, title: from, summary: "This message was deleted." };
  const title = lane ? [causeBy, verdict].filter(Boolean).join(", ") : from;
  const text = current.text || listOf(current.files?.map(({ name }) => name) ?? []);
  return {
    kind: "message",
    lane,
    title,
    summary: person ? oneLine(text, SUMMARY_LENGTH) : gist(text),
  };
}

/** A line of Markdown's prose, or of its code when it has nothing else. */
function gist(markdown: string): string {
  const start = markdown.slice(0, 20_000);
  const prose = start.replace(/^```[\s\S]*?(^```$|$(?![\s\S]))/gm, "").trim();
  return oneLine((prose || start).replace(/^```.*|^#+ |\*\*|`/gm, ""), SUMMARY_LENGTH);
}

function describeRoute({ next, reason, instruction, byModel }: Of<"route">): Description {
  const titles: Record<string, string> = { [FINISH]: "Finish", [HUMAN]: "Ask a person" };
  const [first = ""] = next;
  const title = Object.hasOwn(titles, first) ? (titles[first] ?? "") : `Next: ${listOf(next)}`;
  const why = [reason, instruction && `Instruction: ${instruction}`].filter(Boolean).join(" · ");
  return { kind: "route", lane: SUPERVISOR, title, summary: why, byModel };
}

function describeArguments(args: Json): string {
  const values = isRecord(args) ? MAIN_ARGUMENTS.map((name) => args[name]) : [];
  const telling = values.find((value) => typeof value === "string");
  return oneLine(telling ?? JSON.stringify(args).replace(/^\{\}$/, ""), SUMMARY_LENGTH);
}

function note(title: string, summary = "", lane?: string): Description {
  return { kind: "note", lane, title, summary };
}

function describe(event: Logged): Description | undefined {
  switch (event.type) {
    case "route":
      return describeRoute(event);
    case "call.started":
      return { kind: "call", lane: event.role, title: event.model, summary: "", state: "running" };
    case "tool.started": {
      const summary = describeArguments(event.args);
      return { kind: "tool", lane: event.role, title: event.tool, summary, state: "running" };
    }
    case "question": {
      const { from, kind, text } = event.question;
      const title = `Asks for ${kind === "review" ? "a" : "an"} ${kind}`;
      return { kind: "question", lane: from, title, summary: gist(text) };
    }
    case "answered":
      return note(`${event.answer.person.name} ${event.answer.verdict ?? "answered"}`);
    case "turn.restarted":
      return note("A turn started again", "", SUPERVISOR);
    case "summary":
      return note("Older messages were summarised", "", SUPERVISOR);
    case "run.paused":
      return note("Paused", event.reason, event.by ? undefined : SUPERVISOR);
    case "run.resumed":
      return note(`${event.by.name} resumed the run`);
    case "budget.set":
      return note(`${event.by.name} set the cap to ${formatCap(event.capUsd)}`);
    case "run.finished":
      return note("Finished", event.reason, event.by ? undefined : SUPERVISOR);
    case "team.chosen":
      return note(
        `The ${event.team.name} team takes over`,
        gist(event.text),
        event.from ?? PLANNER,
      );
    case "feedback": {
      const { by, value, role, removed } = event;
      const thumb = `${removed ? "took back" : "gave"} ${value === "up" ? "👍" : "👎"}`;
      return note(`${by.name} ${thumb} on ${role ? `${role}'s` : "the closing"} message`);
    }
    case "publish.approved":
      return note(`${event.by.name} approved the pull request`);
    case "publish.ended":
      return note("Pull request", event.url ?? event.failure, SUPERVISOR);
    case "ask.kept":
    case "call.ended":
    case "changes.invited":
    case "files.attached":
    case "files.merged":
    case "message":
    case "message.deleted":
    case "message.edited":
    case "muted":
    case "notice":
    case "outage.began":
    case "outage.ended":
    case "outage.extended":
    case "person.invited":
    case "pull.changed":
    case "pull.news":
    case "repo.chosen":
    case "run.admitted":
    case "run.closed":
    case "run.confirmed":
    case "run.expired":
    case "run.expiring":
    case "run.queued":
    case "run.started":
    case "run.waiting":
    case "step.ended":
    case "tool.ended":
    case "turn.ended":
    case "work.left":
    case "work.retried":
    case "workspace.busy":
      return undefined;
    default:
      event satisfies never;
  }
}
