import { checkLine, evidenceOf } from "../../delivery/render/closing.ts";
import { personaOf } from "../../delivery/render/personas.ts";
import { describePullRequest } from "../../delivery/render/pull-request.ts";
import { withRetries } from "../../delivery/send/retry.ts";
import type { Persona } from "../../ports/chat.ts";
import type { HeldThread, SentInstruction } from "../../ports/store.ts";
import { modelWithPlaceholders } from "../../redaction/models-and-tools.ts";
import { Placeholders } from "../../redaction/placeholders.ts";
import type { TeamDefinition } from "../../team/definitions.ts";
import type { Environment } from "../../team/log/environment.ts";
import { type Event, type Logged, WORK_SO_FAR } from "../../team/log/events.ts";
import { messagesAfter, type Run } from "../../team/log/state.ts";
import { pauseFor, runTeam } from "../../team/loop/run-team.ts";
import type { WaitOut } from "../../team/outage.ts";
import { restoreTeam, worksOnGitHub } from "../../team/teams/pinned-team.ts";
import { onlyAnswers } from "../../team/teams/planning.ts";
import { leftOutLine, unpackedLine, whyWithheld } from "../../team/text/undelivered.ts";
import { usesWorkspace } from "../../team/tool-calls/tool-calls.ts";
import { describeError } from "../../team/util/errors.ts";
import type { Workbench } from "../../team/workbench.ts";
import { loadFiles, storeFile } from "../../team/workbench.ts";
import { barredTools, usableRepos } from "../access/offers.ts";
import { requireOpenServer } from "../access/places.ts";
import { instructionsFor } from "../channel/instructions.ts";
import { ChannelHistory } from "../history/channel-history.ts";
import type { Host } from "../host.ts";
import { channelPort } from "../planning/channel-port.ts";
import { hasWork, isWrappingUp } from "../wrap-up.ts";
import { pushTerms } from "./push-terms.ts";
import { reporterFor } from "./reporter.ts";

interface Job {
  host: Host;
  held: HeldThread;
  env: Environment;
  run: Run;
  signal: AbortSignal;
  waitOut: WaitOut;
  readLog(): Promise<Logged[]>;
  /** Given all of a reply's text so far, not yet redacted. */
  showDraft: ((persona: Persona, text: string) => void) | undefined;
}

const PACKING_TIMEOUT_MS = 60_000;

type Work = (job: Job, workbench: Workbench) => Promise<void>;

/** Does what the run needs next: its team's turns, its handover, or its pull request. */
export async function workOn(job: Job): Promise<void> {
  const { host, held, env, run } = job;
  const work: Work = run.status === "running" ? runTurns : run.deliverables ? publish : handOver;
  const { checkpoint } = env.state;
  const { reader } = host.chat;
  const report = reporterFor(env, run, job.signal);
  const workbench = host.openWorkbench({
    id: held.thread.uid,
    blobs: held.blobs,
    repo: run.repo,
    openRepos: usableRepos(host, held.thread.address.channel),
    checkpoint,
    run: run.id,
    report,
    history: reader && new ChannelHistory(host, reader, held.thread.address, report),
    waitOut: job.waitOut,
    barred: barredTools(host, held.thread.address.channel),
    defersSetup: env.state.runs.every(({ team }) => onlyAnswers(team) || worksOnGitHub(team)),
  });
  try {
    await work(job, workbench);
  } catch (error) {
    // A person has ended a handover or a publication that waited out an outage.
    if (!job.signal.aborted || hasWork(run)) throw error;
  } finally {
    await workbench.close();
  }
}

async function runTurns(job: Job, workbench: Workbench): Promise<void> {
  const { host, held, env, run, signal, showDraft } = job;
  const { chat, logger } = host;
  const { thread, blobs } = held;
  const placeholders = new Placeholders(thread.uid, blobs, host.settings.secrets);
  let team: TeamDefinition;
  let told: SentInstruction[];
  try {
    team = restoreTeam(run.team, host.teams.get(run.team.name));
    const { address } = thread;
    await requireOpenServer(host, { user: run.starter.id, channel: address.channel }, signal);
    const destination = { chat, held, logger, signal };
    const { instructions } = await withRetries(destination, () => instructionsFor(host, address));
    // A secret may have been added to the settings since.
    told = instructions.map(({ source, text }) => ({ source, text, sent: host.redact(text) }));
  } catch (error) {
    await env.append(() => (signal.aborted ? [] : [pauseFor(error)]));
    return;
  }
  const onDraft = (role: string, text: string): void => {
    if (!signal.aborted) showDraft?.(personaOf(role, run.team, team, chat.platform), text);
  };
  const hasWorkspace = team.roles.some(({ actions }) => actions.some(usesWorkspace));
  held.followInstructions(told);
  const standing = told.map(({ sent }) => sent);
  const ports = {
    env,
    run,
    team,
    channel: channelPort({ host, thread, blobs, env, run, workbench, standing, signal }),
    standing,
    historyOrWeb: run.team.origin !== undefined || isBuiltIn(host, run.team.name),
    signal,
    model: (name: string) => modelWithPlaceholders(host.model(name), placeholders),
    modelNames: Object.keys(host.settings.models),
    waitOut: job.waitOut,
    toolbox: workbench,
    readLog: job.readLog,
    blobs,
  };
  await runTeam({ ...ports, onDraft: showDraft && onDraft }, async () => {
    // Attaching would change the files that the evidence is about.
    if (hasWorkspace && !run.inquiry) await attachNewFiles(job, workbench);
  });
  await showForReview(job, workbench);
}

/** By identity, since a team file may take the name of a built-in team. */
function isBuiltIn({ teams, builtInTeams }: Host, name: string): boolean {
  const team = teams.get(name);
  return !team || builtInTeams.includes(team);
}

function filesNotice({ state }: Environment): string {
  return `${WORK_SO_FAR}${state.checkpoint}`;
}

/** Nobody should have to approve files that they cannot open. */
async function showForReview({ host, held, env, run }: Job, workbench: Workbench): Promise<void> {
  const isReview = [...run.questions.values()].some(({ kind }) => kind === "review");
  const once = filesNotice(env);
  if (run.status !== "waiting" || !isReview || !env.state.checkpoint || run.noticesGiven.has(once))
    return;
  try {
    // The wait has aborted the team's signal.
    const handover = await workbench.handOver(
      AbortSignal.timeout(PACKING_TIMEOUT_MS),
      evidenceOf(run, true),
    );
    const files = await Promise.all(handover.files.map((file) => storeFile(held.blobs, file)));
    const { failure, withheld, leftOut } = handover;
    const lead = withheld
      ? `The work is withheld, because ${whyWithheld(withheld)}.`
      : failure
        ? unpackedLine(failure)
        : "The work to review:";
    const text = [lead, leftOutLine(leftOut), checkLine(run, true)].filter(Boolean).join("\n");
    const hasNews = files.length > 0 || failure || withheld || leftOut;
    await env.append(() =>
      hasNews && run.status === "waiting" ? [{ type: "notice", text, files, once }] : [],
    );
  } catch (error) {
    host.logger.warn(
      { err: error, thread: held.thread.id },
      "The files could not be shown for review.",
    );
  }
}

async function attachNewFiles({ held, env, signal }: Job, workbench: Workbench): Promise<void> {
  const upTo = env.state.seq;
  const stored = messagesAfter(env.state, env.state.attachedUpTo).flatMap(
    ({ person, files }) => (person && files) || [],
  );
  const files = await loadFiles(held.blobs, stored);
  if (files.length === 0) return;
  const checkpoint = await workbench.attach(files, signal);
  await env.append(() => (signal.aborted ? [] : [{ type: "files.attached", checkpoint, upTo }]));
}

async function handOver(
  { host, held, env, run, signal }: Job,
  workbench: Workbench,
): Promise<void> {
  let closed: Event;
  try {
    const { files, ...findings } = await workbench.handOver(signal, evidenceOf(run, true));
    const stored = await Promise.all(files.map((file) => storeFile(held.blobs, file)));
    const wasShown = run.noticesGiven.has(filesNotice(env)) || undefined;
    const context = { host, held, state: env.state, signal };
    const terms = findings.publishable ? await pushTerms(context, run, workbench) : {};
    closed = { type: "run.closed", files: stored, ...findings, ...terms, wasShown };
  } catch (error) {
    signal.throwIfAborted();
    closed = {
      type: "run.closed",
      files: [],
      changed: [],
      publishable: false,
      failure: describeError(error),
    };
  }
  await env.append(() => (isWrappingUp(run) ? [closed] : []));
}

/** A pull request can do without it. */
async function linkToThread({ host, held }: Job): Promise<string | undefined> {
  return host.chat.linkTo?.(held.thread.address).catch(() => undefined);
}

async function publish(job: Job, workbench: Workbench): Promise<void> {
  const { env, run, signal } = job;
  const text = describePullRequest(env.state, run, await linkToThread(job));
  const outcome = await workbench
    .publish({ ...text, onlyAdds: !run.approvedBy }, signal)
    .then(async (pull) => ({ ...pull, ours: (await workbench.branch(signal))?.ours }))
    .catch((error: unknown) => {
      signal.throwIfAborted();
      return { failure: describeError(error) };
    });
  await env.append(() => (isWrappingUp(run) ? [{ type: "publish.ended", ...outcome }] : []));
}
