import type { LocalChatOptions } from "../adapters/local/local-chat.ts";
import { printable, Screen } from "../adapters/terminal/screen.ts";
import type { RunResult } from "../app/local-thread.ts";
import { teamFile } from "../config/team-file/write-team.ts";
import { beginsWork, type Logged, type Outage } from "../team/log/events.ts";
import { withoutTags } from "../team/text/redacted.ts";
import { oneLine } from "../team/text/text.ts";
import { leftOutLine, unpackedLine, whyWithheld } from "../team/text/undelivered.ts";

const SUBJECT_KEYS = ["command", "query", "pattern", "url", "path"];
/** The fix team's bookkeeping tools, whose calls are not worth showing. */
const UNSHOWN_TOOLS = new Set(["describe_patch", "adopt", "find_page", "record_evidence"]);
const GIT_ID = /^[0-9a-f]{40}$/;

/** How `troupe run` shows a run. */
export interface RunOutput {
  chat: Pick<LocalChatOptions, "onPost" | "onDraft">;
  onEvent(event: Logged): void;
  note(text: string): void;
  end(result: RunResult, written: string[], id: number | undefined): void;
}

export function forPeople(): RunOutput {
  const screen = new Screen(process.stdout);
  // The log runs ahead of the posts, so lines about it wait for the posts before them.
  let unposted = 0;
  const usedTools = new Set<string>();
  const waiting: { after: number; text: string }[] = [];
  return {
    chat: {
      onPost(post) {
        screen.post(post);
        if (Number(post.key) === unposted) unposted = 0;
        while (waiting[0] && waiting[0].after <= Number(post.key))
          screen.aside(waiting.shift()?.text ?? "");
      },
      onDraft: (speaker, text) => unposted === 0 && screen.draft(speaker, text),
    },
    onEvent(event) {
      // A reply that led to another call of the same role, with tools in between, was not the one to post.
      if (event.type === "tool.started") usedTools.add(event.role);
      if (event.type === "call.started" && usedTools.delete(event.role) && !unposted)
        screen.dropDraft(event.role);
      if (isPosted(event)) unposted = event.seq;
      const text = asideFor(event);
      if (!text) return;
      if (unposted) waiting.push({ after: unposted, text });
      else screen.aside(text);
    },
    note(text) {
      screen.dropDraft();
      screen.aside(text);
    },
    end({ status, failure, withheld, leftOut }, written) {
      screen.dropDraft();
      // A finished run's closing message has said all this.
      if (status !== "finished" && failure) screen.aside(unpackedLine(failure));
      if (status !== "finished" && withheld) screen.aside(withheldLine(withheld));
      if (status !== "finished" && leftOut)
        screen.aside(leftOutLine(leftOut)?.replaceAll("**", "") ?? "");
      for (const path of written) screen.aside(`Wrote ${path}`);
    },
  };
}

function withheldLine(paths: string[]): string {
  return `The files are withheld, because ${whyWithheld(paths)}.`;
}

function asideFor(event: Logged): string | undefined {
  if (event.type === "outage.began") return describeWait(event);
  if (event.type === "workspace.busy") return event.activity && `  ${event.activity}…`;
  if (event.type === "outage.ended") return "The wait is over.";
  if (event.type !== "tool.started" || UNSHOWN_TOOLS.has(event.tool)) return undefined;
  return `  ${event.role} → ${event.tool} ${subjectOf(event.args)}`.trimEnd();
}

function describeWait({ service, reason }: Outage): string {
  return `Waiting for ${service}, for two minutes at most. ${reason}`;
}

function isPosted(event: Logged): boolean {
  if (event.type === "message") return !event.message.person;
  return event.type === "team.chosen" ? event.text !== "" : beginsWork(event);
}

/** The one argument that says what a tool call is about. */
function subjectOf(args: unknown): string {
  const given: Record<string, unknown> = { ...(args as object) };
  const candidates = [...SUBJECT_KEYS.map((key) => given[key]), ...Object.values(given)];
  const texts = candidates.filter((value) => typeof value === "string");
  return oneLine(texts.find((text) => !GIT_ID.test(text)) ?? "", 70);
}

export function forPrograms(): RunOutput {
  const print = (line: object): void =>
    void process.stdout.write(`${withoutTags(JSON.stringify(line))}\n`);
  return {
    chat: {},
    onEvent(event) {
      for (const line of linesOf(event)) print(line);
    },
    note: (text) => console.error(printable(text)),
    end({ status, reason, usd, estimated, modelCalls, failure, withheld, leftOut }, files, id) {
      if (status === "failed") console.error(printable(reason));
      if (failure) console.error(printable(unpackedLine(failure)));
      if (withheld) console.error(withheldLine(withheld));
      print({
        type: "end",
        id,
        status,
        reason,
        usd,
        estimated,
        modelCalls,
        files,
        failure,
        withheld,
        leftOut,
      });
    },
  };
}

function linesOf(event: Logged): object[] {
  switch (event.type) {
    case "route": {
      const { reason, instruction } = event;
      return event.next.map((next) => ({ type: "route", next, reason, instruction }));
    }
    case "team.chosen": {
      const { team, text } = event;
      const file = team.origin === "designed" ? teamFile(team) : undefined;
      return [{ type: "plan", team: team.name, text, file }];
    }
    case "message": {
      const { from, causeBy, text, verdict, data, person } = event.message;
      // What a person typed is no news to them, but a review is published like any action's result.
      return person && !verdict ? [] : [{ type: "message", from, causeBy, text, verdict, data }];
    }
    case "tool.started":
      return [{ type: "tool", from: event.role, name: event.tool, args: event.args }];
    case "question":
      return [
        {
          type: "question",
          kind: event.question.kind,
          from: event.question.from,
          text: event.question.text,
        },
      ];
    case "outage.began":
      return [{ type: "notice", text: describeWait(event) }];
    case "notice":
      return [{ type: "notice", text: event.text }];
    case "answered":
    case "ask.kept":
    case "budget.set":
    case "call.ended":
    case "call.started":
    case "changes.invited":
    case "feedback":
    case "files.attached":
    case "files.merged":
    case "message.deleted":
    case "message.edited":
    case "muted":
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
    case "run.finished":
    case "run.paused":
    case "run.queued":
    case "run.resumed":
    case "run.started":
    case "run.waiting":
    case "step.ended":
    case "summary":
    case "tool.ended":
    case "turn.ended":
    case "turn.restarted":
    case "work.left":
    case "work.retried":
    case "workspace.busy":
      return [];
    default:
      event satisfies never;
      return [];
  }
}
