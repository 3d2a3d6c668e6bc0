import type { Button, ChatPort, Post } from "../../ports/chat.ts";
import type { Thread } from "../../ports/store.ts";
import { SUPERVISOR } from "../../team/definitions.ts";
import type { Event, Logged, LoggedOf, PauseCause, Question } from "../../team/log/events.ts";
import type { Run, ThreadState } from "../../team/log/state.ts";
import type { StoredFile } from "../../team/message.ts";
import { formatCap } from "../../team/spend.ts";
import type { PinnedTeam } from "../../team/teams/pinned-team.ts";
import { PLANNER } from "../../team/teams/planning.ts";
import { fenced } from "../../team/text/code-blocks.ts";
import { paragraphs, plural } from "../../team/text/text.ts";
import { buttonValue } from "./buttons.ts";
import { closingText, filesToPost, isAnswer, isNoNews, notApproved } from "./closing.ts";
import { escapeMarkdown } from "./escape.ts";
import { howTo } from "./how-to.ts";
import { instructionTo } from "./instruction.ts";
import { cardText } from "./status.ts";

/** A post whose speaker and files are still only named. */
export type Draft = Omit<Post, "key" | "persona" | "files"> & {
  speaker?: string;
  files?: StoredFile[] | undefined;
};

export interface RenderContext {
  thread: Thread;
  state: ThreadState;
  run: Run;
  chat?: Pick<ChatPort, "local" | "typed">;
  /** Why the run was paused when the event happened, if it was. */
  pausedBy?: PauseCause | undefined;
}

const EXPIRED =
  "🗑️ **Expired.** Nobody came back to this run, so I am erasing my record of the thread. Mention me with a task to start afresh.";

const WILL_FOLLOW =
  "Once the pull request is open, the team follows it: later pushes will follow without asking, for its reviews, its CI and what you ask for here. `unfollow` ends that.";

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

function button(
  { thread }: RenderContext,
  scope: number,
  label: string,
  text: string,
  style?: Button["style"],
): Button {
  return { label, value: buttonValue({ thread, scope, text }), style };
}

export function renderCard(context: RenderContext): Draft {
  const { run } = context;
  const toggle =
    run.status === "paused"
      ? button(context, run.pause?.seq ?? run.id, "Resume", "resume")
      : button(context, run.resumedSeq ?? run.id, "Stop", "stop");
  const buttons = [toggle, button(context, run.id, "Finish", "finish")];
  return { text: cardText(run), buttons: run.status === "finished" ? [] : buttons };
}

/** What answers a person's `finish` or `stop` ahead of a long backlog of posts. */
export function renderHaltNotice(event: Logged): string | undefined {
  const isHalt = event.type === "run.finished" || event.type === "run.paused";
  if (!isHalt || !event.by) return undefined;
  const verb = event.type === "run.finished" ? "ended" : "stopped";
  return (
    `⏹️ ${escapeMarkdown(event.by.name)} ${verb} the run, and the team has stopped working. ` +
    "What it had already written follows, as fast as this channel takes it."
  );
}

/** What an event shows in the thread. It reads only what later events leave alone, so a resend is the same. */
export function render(event: Logged, context: RenderContext): Draft | undefined {
  const { run } = context;
  const notify = toAsk(run);
  // A routine notifies nobody unless it needs them.
  const toTell = run.routine ? [] : notify;
  switch (event.type) {
    case "run.started":
      return event.inquiry
        ? undefined
        : firstCard(context, event.team, `$0.00 of ${formatCap(event.capUsd)}`);
    case "run.confirmed":
      return firstCard(context, event.team, "");
    case "run.finished":
      // An inquiry has no closing message to say so.
      return run.inquiry && event.by ? { text: `⏹️ ${event.reason}.` } : undefined;
    case "team.chosen": {
      const { from = PLANNER, text, files } = event;
      return text || files?.length ? { speaker: from, text, files } : undefined;
    }
    case "message": {
      const { person, unposted, from, text: said, language, files } = event.message;
      const text = said && language !== undefined ? fenced(said, language) : said;
      return person || unposted ? undefined : { speaker: from, text, files };
    }
    case "route": {
      if (!event.instruction) return undefined;
      return { speaker: SUPERVISOR, text: instructionTo(event.next, event.instruction, run) };
    }
    case "question":
      return renderQuestion(event.seq, event.question, context);
    case "answered": {
      const { person, verdict, message } = event.answer;
      if (!verdict || message) return undefined;
      const name = escapeMarkdown(person.name);
      return { text: verdict === "approved" ? `👍 ${name} approved.` : `🚫 ${name} refused.` };
    }
    case "changes.invited":
      return {
        text: "What should change? Your next reply here goes to the team.",
        notify: [event.person.id],
      };
    case "run.paused":
      // It would be posted only by the process that resumes the run.
      if (event.cause === "interrupted") return undefined;
      return { ...renderPause(event, context), notify };
    case "run.queued": {
      if (event.quiet) return undefined;
      const ahead = event.ahead === 0 ? "is next" : `has ${plural(event.ahead, "run")} ahead of it`;
      return {
        text: `🕒 **Queued.** Other runs are at work. This one ${ahead}, and starts by itself.`,
      };
    }
    case "run.admitted":
      if (event.quiet) return undefined;
      return { text: "▶️ **Out of the queue.** The team is at work." };
    case "budget.set": {
      const isLifted = context.pausedBy === "daily" && event.beyondCaps;
      const lifted = isLifted ? ", and lifted the daily caps for this run" : "";
      const text = `${escapeMarkdown(event.by.name)} set the cap to ${formatCap(event.capUsd)}${lifted}.`;
      return { text: isLifted || context.pausedBy === "budget" ? `${text} Carrying on.` : text };
    }
    case "muted":
      return {
        text: event.muted
          ? "Muted. The team still reads this thread, but only replies that mention me or name a role wake it."
          : "Unmuted. Every reply reaches the team again.",
      };
    case "run.expiring":
      return event.isRetry ? undefined : { text: describeExpiry(event.graceMs), notify };
    case "run.expired":
      return { text: [EXPIRED, notApproved(run)].filter(Boolean).join(" ") };
    case "run.closed": {
      if (isAnswer(context.state, run, event)) return undefined;
      const publish = event.publishable ? pushButton(context, event) : [];
      const buttons = [...publish, button(context, run.id, "Request changes", "changes")];
      return {
        text: paragraphs(
          closingText(context.state, run, event, context.chat?.local),
          pushLine(event),
        ),
        files: filesToPost(context.state, run, event),
        buttons,
        notify: needsNobody(context, event) ? [] : toTell,
      };
    }
    case "publish.ended":
      return {
        text: describePublication(event, run),
        notify: run.round && event.url ? [] : toTell,
      };
    case "ask.kept":
    case "call.ended":
    case "call.started":
    case "feedback":
    case "files.attached":
    case "files.merged":
    case "message.deleted":
    case "message.edited":
    case "notice":
    case "outage.began":
    case "outage.ended":
    case "outage.extended":
    case "person.invited":
    case "publish.approved":
    case "pull.changed":
    case "pull.news":
    case "repo.chosen":
    case "run.resumed":
    case "run.waiting":
    case "step.ended":
    case "summary":
    case "tool.ended":
    case "tool.started":
    case "turn.ended":
    case "turn.restarted":
    case "work.left":
    case "work.retried":
    case "workspace.busy":
      return undefined;
    default:
      event satisfies never;
  }
}

function toAsk({ starter, routine }: Run): string[] {
  return routine?.hasCreator === false ? [] : [starter.id];
}

function firstCard(context: RenderContext, team: PinnedTeam, spend: string): Draft {
  const { run } = context;
  const buttons = [
    button(context, run.id, "Stop", "stop"),
    button(context, run.id, "Finish", "finish"),
  ];
  return { text: cardText({ ...run, team }, "🎬 Starting", spend), buttons };
}

function renderQuestion(id: number, question: Question, context: RenderContext): Draft {
  const { kind, from, text } = question;
  const name = escapeMarkdown(from);
  const notify = question.people ?? toAsk(context.run);
  if (kind === "answer") {
    return text
      ? { speaker: from, text, notify }
      : { text: `⏳ ${name} is waiting for your reply.`, notify };
  }
  const approve = button(context, id, "Approve", "approve", "primary");
  if (kind === "approval") {
    return {
      text: `🔐 ${text}`,
      notify,
      buttons: [approve, button(context, id, "Refuse", "refuse", "danger")],
    };
  }
  const seat = from === SUPERVISOR ? "Your review" : `Your review, as ${name}`;
  const buttons = [approve, button(context, id, "Request changes", "changes")];
  return { text: `📝 **${seat}.** ${text}`, notify, buttons };
}

/** The whole dollars that let a run make the call that its cap refused. */
export function topUpFor({ shortUsd = 0 }: { shortUsd?: number | undefined }): number {
  return Math.floor(shortUsd) + 1;
}

function renderPause(
  event: Logged<Extract<Event, { type: "run.paused" }>>,
  context: RenderContext,
): Draft {
  const finish = button(context, event.seq, "Finish", "finish");
  const text = `⏸️ **Paused.** ${event.reason}`;
  // Only the command knows whether anyone is left to type, so it says how to carry on.
  if (context.chat?.typed) return { text };
  if (event.cause === "budget") {
    const usd = topUpFor(event);
    const topUp = button(context, event.seq, `Add $${usd}`, `budget +${usd}`, "primary");
    return {
      text: `${text}\nTo carry on, ${howTo({}, `\`budget +${Math.max(2, usd)}\``, topUp.label)}.`,
      buttons: [topUp, finish],
    };
  }
  const resume = button(context, event.seq, "Resume", "resume", "primary");
  // Only the deletion of its task stops a run with nobody having asked for that.
  const advice =
    event.cause === "stopped" && !event.by
      ? "To carry on, mention me with a new task."
      : `Nothing is lost. ${adviceFor(event.cause, howTo({}, "`resume`", resume.label))}`;
  return { text: `${text}\n${advice}`, buttons: [resume, finish] };
}

function adviceFor(cause: PauseCause, toResume: string): string {
  switch (cause) {
    case "limit":
      return `To allow as many again, ${toResume}.`;
    case "daily":
      return `An admin can lift the cap for this run by mentioning me with \`budget +1\`. Or, once there is room again, ${toResume}.`;
    // This is posted only once the thread is open again.
    case "closed":
      return `I can write here again now. If the team is still paused, ${toResume}.`;
    default:
      return `To carry on, ${toResume}.`;
  }
}

function describeExpiry(graceMs: number): string {
  const [unit, ms] = UNITS.find(([, each]) => graceMs >= each) ?? ["second", 1000];
  return (
    `⌛ **This run is still waiting, and will be erased in ${plural(Math.floor(graceMs / ms), unit)}**, ` +
    "with its files, because the thread has been idle for longer than `retention` allows. To keep " +
    "it, carry on here or mention me with `status`. To get its files, mention me with `finish`."
  );
}

function pushButton(context: RenderContext, { push }: LoggedOf<"run.closed">): Button[] {
  if (push && !push.unlessApproved) return [];
  const label = push ? "Push to pull request" : "Open pull request";
  return [button(context, context.run.id, label, "approve", "primary")];
}

/** What the button would allow. */
function pushLine({ follows, push }: LoggedOf<"run.closed">): string | undefined {
  if (follows) return WILL_FOLLOW;
  return (
    push?.unlessApproved &&
    `**Not pushed**, because ${push.unlessApproved}. To push it, press the button or mention me with \`approve\`.`
  );
}

function needsNobody({ state, run }: RenderContext, closed: LoggedOf<"run.closed">): boolean {
  const { push, failure, withheld } = closed;
  if (push?.unlessApproved || failure || withheld) return false;
  return run.round !== undefined || isNoNews(state, run, closed);
}

function describePublication(
  { url, created, failure }: LoggedOf<"publish.ended">,
  run: Run,
): string {
  if (!url && (run.about ?? run).push)
    return `The work could not be pushed: ${failure}\nTo try again, mention me with \`approve\`.`;
  if (!url) return `The pull request could not be opened: ${failure}\nApprove it again to retry.`;
  return created
    ? `The draft pull request is open: ${url}`
    : `The pull request is up to date: ${url}`;
}
