import { CONSOLE } from "../adapters/console/console-chat.ts";
import { titleOf } from "../delivery/render/status.ts";
import type { Thread } from "../ports/store.ts";
import { SUPERVISOR } from "../team/definitions.ts";
import { type Logged, WORK_SO_FAR } from "../team/log/events.ts";
import { outcomesOf } from "../team/log/outcome.ts";
import { hasFailed, messageAt, type Run, type ThreadState, totalSpend } from "../team/log/state.ts";
import { activeTurns } from "../team/log/subtasks.ts";
import type { StoredFile } from "../team/message.ts";
import { rebuildRequest } from "../team/requests/request-record.ts";
import { charge, formatCap, formatSpend } from "../team/spend.ts";
import type { PinnedTeam } from "../team/teams/pinned-team.ts";
import { leadOf, pullRequestOf, reasonOf, terminalHint, topUpOf } from "./run-result.ts";
import { teamView } from "./team-view.ts";
import { isSameStep, timelineOf } from "./timeline.ts";
import type { FileView, RunSummary, RunView, Step, StepDetail } from "./views.ts";

export interface Log {
  thread: Thread;
  events: Logged[];
  state: ThreadState;
}

function eventsOf({ events, state }: Log, run: Run): Logged[] {
  const end = state.runs.find(({ id }) => id > run.id)?.id ?? Number.POSITIVE_INFINITY;
  return events.filter(({ seq }) => seq >= run.id && seq < end);
}

export function viewOf(log: Log, run: Run): Omit<RunView, "actions"> | undefined {
  const outcome = outcomesOf(log.events).find((each) => each.run === run.id);
  if (!outcome) return undefined;
  const { rating, thumbsUp, thumbsDown, corrections, tests } = outcome;
  const events = eventsOf(log, run);
  const closed = events.findLast((event) => event.type === "run.closed");
  const handedOver = closed ?? events.findLast(holdsWorkSoFar);
  const steps = timelineOf(events, log.state, run);
  return {
    ...summarise(log, run),
    lead: [...leadOf(log.state, run, events), ...terminalHint(log.thread, run)],
    deliverables:
      handedOver && (closed || run.status !== "running") ? filesAt(log, handedOver) : [],
    topUp: topUpOf(run, events),
    lanes: lanesOf(run, steps),
    graph: teamView(run.team),
    steps,
    costs: costsOf(events, run),
    files: filesOf(log, events, handedOver),
    changed: closed?.changed ?? [],
    check: run.check,
    outcome: { rating, thumbsUp, thumbsDown, corrections, tests },
    siblings: log.state.runs.map(({ id }) => id),
  };
}

/** Everything that people attached, and the team's newest file of each name. */
function filesOf(log: Log, events: Logged[], handedOver: Logged | undefined): FileView[] {
  const withFiles = new Set(
    log.state.messages.flatMap(({ seq, files }) => (files?.length ? seq : [])),
  );
  const sources = events.filter((event) => event === handedOver || withFiles.has(event.seq));
  const later = new Set<string>();
  const kept = sources.reverse().map((event) => {
    const files = filesAt(log, event);
    if (event.type === "message" && event.message.person) return files;
    const newest = files.filter(({ name }) => !later.has(name));
    for (const { name } of files) later.add(name);
    return newest;
  });
  return kept.reverse().flat();
}

function holdsWorkSoFar(event: Logged): boolean {
  return event.type === "notice" && event.once?.startsWith(WORK_SO_FAR) === true;
}

function castOf(team: PinnedTeam): RunSummary["cast"] {
  return teamView(team).roles.map(({ name, profile, emoji }) => ({ name, profile, emoji }));
}

/** The team's own roles come first, so that they have the colours that they have elsewhere. */
function lanesOf(run: Run, steps: Step[]): RunView["lanes"] {
  const cast = castOf(run.team);
  const others = new Set(steps.map(({ lane }) => lane));
  for (const { name } of cast) others.delete(name);
  return [...cast, ...run.formerTeams.flatMap(castOf).filter(({ name }) => others.delete(name))];
}

function activeIn(run: Run): string[] {
  if (run.status === "waiting") return [...run.questions.values()].map(({ from }) => from);
  if (run.status !== "running" || run.outage) return [];
  return run.open.size > 0 ? activeTurns(run).map(({ role }) => role) : [SUPERVISOR];
}

export function summarise(log: Log, run: Run): RunSummary {
  const { thread, state } = log;
  const events = eventsOf(log, run);
  const last = events.find(({ type }) => type === "run.finished") ?? events.at(-1);
  return {
    thread: thread.id,
    id: run.id,
    platform: thread.platform,
    inConsole: thread.platform === CONSOLE,
    address: thread.address,
    title: titleOf(state, run),
    team: run.team.name,
    cast: castOf(run.team),
    repo: run.repo,
    starter: run.starter.name,
    status: run.status,
    reason: reasonOf(run),
    hasFailed: hasFailed(run),
    isInterrupted: run.pause?.cause === "interrupted",
    pullRequest: pullRequestOf(state, run),
    active: activeIn(run),
    waitsFor: run.outage?.service,
    startedAt: run.startedAt,
    updatedAt: last?.at ?? run.startedAt,
    spend: formatSpend(totalSpend(run)),
    cap: formatCap(run.capUsd),
    turns: run.ended.length,
    calls: run.modelCalls,
  };
}

function costsOf(events: Logged[], run: Run): RunView["costs"] {
  const started = events.filter((event) => event.type === "call.started");
  const ended = events.filter((event) => event.type === "call.ended");
  const costs = [...run.spendByRole].map(([role, spend]) => {
    const calls = new Set(started.filter((call) => call.role === role).map(({ seq }) => seq));
    const tokens = ended
      .flatMap(({ call, usage }) => (calls.has(call) && usage) || [])
      .reduce((sum, usage) => sum + usage.inputTokens + usage.outputTokens, 0);
    // On a model that costs nothing, the tokens show where the work went.
    const weight = charge(totalSpend(run)) > 0 ? charge(spend) : tokens;
    return { role, spend: formatSpend(spend), weight, calls: calls.size, tokens };
  });
  const total = costs.reduce((sum, { weight }) => sum + weight, 0);
  return costs.map(({ weight, ...cost }) => ({ ...cost, share: total > 0 ? weight / total : 0 }));
}

export function storedAt({ state }: Log, event: Logged): StoredFile[] {
  if (event.type === "run.closed") return event.files;
  if (event.type === "notice" && holdsWorkSoFar(event)) return event.files ?? [];
  if (event.type === "tool.ended") return event.result.shown ?? [];
  if (event.type !== "message") return [];
  return messageAt(state, event.seq)?.files ?? [];
}

function filesAt(log: Log, event: Logged): FileView[] {
  return storedAt(log, event).map(({ name, size }, index) => ({
    name,
    size,
    path: `/api/runs/${log.thread.id}/files/${event.seq}/${index}`,
  }));
}

export function detailOf(log: Log, event: Logged): StepDetail | undefined {
  const later = log.events.filter(({ seq }) => seq > event.seq);
  switch (event.type) {
    case "call.started": {
      const ends = later.filter((each) => each.type === "call.ended");
      const { reply, usage, error } = ends.find(({ call }) => call === event.seq) ?? {};
      return { kind: "call", request: rebuildRequest(log.events, event.seq), reply, usage, error };
    }
    case "tool.started": {
      const ends = later.filter((each) => each.type === "tool.ended");
      const end = ends.find(({ step }) => isSameStep(step, event.step));
      const files = end ? filesAt(log, end) : [];
      return { kind: "tool", args: event.args, result: end?.result.text, files };
    }
    case "message": {
      const message = messageAt(log.state, event.seq);
      const isTyped = message?.person !== undefined;
      return message && { kind: "text", text: message.text, isTyped, files: filesAt(log, event) };
    }
    case "question":
      return { kind: "text", text: event.question.text, files: [] };
    case "answered":
    case "ask.kept":
    case "budget.set":
    case "call.ended":
    case "changes.invited":
    case "feedback":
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
    case "route":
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
    case "team.chosen":
    case "tool.ended":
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
