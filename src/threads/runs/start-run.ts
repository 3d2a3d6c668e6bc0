import { lostCalls } from "../../team/budget/meter.ts";
import type { TeamDefinition } from "../../team/definitions.ts";
import type { Event, Inquiry, RunCause, RunStarted } from "../../team/log/events.ts";
import { currentRun, lastWork, type Run, type ThreadState } from "../../team/log/state.ts";
import { HUMAN_MESSAGE, type Person, USER_REQUIREMENT } from "../../team/message.ts";
import {
  givesEvidence,
  needsRepo,
  type PinnedTeam,
  pinTeam,
  restoreTeam,
  worksOnGitHub,
} from "../../team/teams/pinned-team.ts";
import { ANY, isPlanning } from "../../team/teams/planning.ts";
import { linksToRepo } from "../../team/text/github-links.ts";
import { kindOfGroup } from "../../team/tool.ts";
import { APPROVAL_OVERTAKEN } from "../../team/turn/inquiry.ts";
import { allowsDesigns, defaultTeamOf, usableRepos } from "../access/offers.ts";
import { findRepo, findTeam } from "../channel/choices.ts";
import type { Host } from "../host.ts";
import { calledRole, callsOf } from "../parsing/mentions.ts";
import { parseCandidates } from "../parsing/options.ts";
import { Refusal } from "../refusal.ts";
import { usualCap } from "./budget.ts";
import type { NewMessage, ThreadContext } from "./context.ts";
import { notice } from "./context.ts";
import { reviewTeamFor } from "./review-request.ts";
import type { Terms } from "./terms.ts";

export interface NewRun {
  /** The task, as the run's first message. */
  task: NewMessage;
  askedBy: Person;
  why: RunCause;
  terms: Terms;
  /** The task may be only a question about the finished work. It stays a request if no agent can answer. */
  inquiry?: Inquiry | undefined;
  round?: RunStarted["round"];
}

/**
 * Gives the events that start a run, or a follow-up, in the context's thread. Every run starts here.
 * Throws a Refusal where the terms do not fit. With no chat message, use `requestRun`.
 */
export function startRun(
  context: ThreadContext,
  { task, askedBy, why, terms, inquiry: asking, round }: NewRun,
): Event[] {
  const { host, held, state } = context;
  const { options, fixed, cap, named } = terms;
  const previous = lastWork(state);
  // A thread with changes keeps the team that is at work on them.
  const reviewTeam = state.checkpoint ? undefined : reviewTeamFor(host, task.text);
  const definition = teamFor(host, terms, previous, reviewTeam);
  const team = pinTeam(definition);
  // In a follow-up, a move to a repository would leave the thread's files behind.
  const isReader = !previous && onlyReads(definition);
  const wantsRepo = needsRepo(team) || isReader;
  const { repo, isRepoOpen } = repoFor(context, terms, { team, wantsRepo, task }, previous);
  const isListed = repo !== undefined && Object.hasOwn(host.settings.repos, repo);
  if (worksOnGitHub(team) ? !isListed : repo === undefined && needsRepo(team))
    throw repoRefusal(host, held.thread.address.channel, team);
  if (options.candidates !== undefined && !givesEvidence(team)) {
    throw new Refusal(
      `The ${team.name} team writes no candidates. Use \`team=fix\`, or leave \`candidates=\` out.`,
    );
  }
  const candidates =
    options.candidates === undefined ? undefined : parseCandidates(options.candidates);
  const reopens = state.changesFrom?.id === askedBy.id;
  const reviewers = named ?? (reopens ? previous?.reviewers : undefined);
  // One agent answers for itself, though a request is planned afresh.
  const answering = previous?.team.origin === "single" ? previous.team : team;
  const inquiry = asking &&
    canAnswer(answering, definition, task) && {
      ...asking,
      team: answering === team ? undefined : team,
    };
  const cast = inquiry ? answering : team;
  const called = !inquiry && isPlanning(definition) ? undefined : calledRole(task.text, cast.roles);
  // A follow-up for one role is that role's to handle, and does not start the whole procedure again.
  const isForRole = called && previous?.team.name === team.name;
  const causeBy = inquiry || isForRole ? HUMAN_MESSAGE : USER_REQUIREMENT;
  const chosenCap = fixed?.budget ?? cap?.capUsd;
  const isLifted = cap?.beyondCaps && !fixed?.routine;
  const lifted: Event[] = isLifted ? [{ type: "budget.set", ...cap, by: askedBy }] : [];
  const isConfined = why === "alert" && !isOperatorsOwn(host, definition);
  return [
    ...endInquiry(state),
    {
      type: "run.started",
      team: cast,
      starter: askedBy,
      why,
      task: task.id,
      ...(chosenCap === undefined
        ? usualCap(host, state)
        : { capUsd: chosenCap, isCapChosen: true }),
      rounds: fixed?.rounds,
      routine: fixed?.routine,
      denied: isConfined ? ["web", "history"] : fixed?.denied,
      guarded: isConfined ? ["mcp"] : undefined,
      repo,
      isRepoOpen,
      reviewers,
      candidates,
      inquiry: inquiry || undefined,
      round,
    },
    { type: "message", message: { ...task, causeBy, ...callsOf(called) } },
    ...lifted,
    ...(isReader && isRepoOpen ? repoHint(host, held.thread.address.channel) : []),
  ];
}

/** Outsiders can write an alert, so only a team file of the operator's can give its run more reach. */
function isOperatorsOwn({ teams, builtInTeams }: Host, team: TeamDefinition): boolean {
  return teams.get(team.name) === team && !builtInTeams.includes(team) && !isPlanning(team);
}

/** An inquiry has no card, so the thread looks finished, and a new run must start as it does then. */
function endInquiry(state: ThreadState): Event[] {
  const run = currentRun(state);
  if (!run || run.status === "finished") return [];
  const overtaken = run.publication === "approved" ? [notice(APPROVAL_OVERTAKEN)] : [];
  return [...lostCalls(run), ...overtaken, { type: "run.finished", reason: "A new run began" }];
}

/** A follow-up keeps its team, unless that was one agent for one task: then it is planned afresh. */
function teamFor(
  host: Host,
  terms: Terms,
  previous: Run | undefined,
  implied: string | undefined,
): TeamDefinition {
  const { fixed, options, defaults, saved } = terms;
  const typed = fixed?.team ?? options.team ?? implied;
  if (typed !== undefined || !previous) {
    return findTeam(host, typed ?? defaults.team ?? defaultTeamOf(host), saved);
  }
  const { team, formerTeams } = previous;
  const plannedBy = formerTeams.at(-1)?.name ?? ANY;
  if (team.origin === "designed" && allowsDesigns(host)) return restoreTeam(team, undefined);
  return findTeam(host, team.origin === "single" ? plannedBy : team.name, saved);
}

/**
 * The one that is named, or the thread's, or the channel's default, or the one that the task links to.
 * For a review the link comes second. Otherwise it is yet to be chosen.
 */
function repoFor(
  { host, held }: ThreadContext,
  { fixed, options, defaults }: Terms,
  { team, wantsRepo, task }: { team: PinnedTeam; wantsRepo: boolean; task: NewMessage },
  previous: Run | undefined,
): Pick<RunStarted, "repo" | "isRepoOpen"> {
  const { channel } = held.thread.address;
  if (fixed?.repo !== undefined) return { repo: fixed.repo };
  const usable = usableRepos(host, channel);
  const usual = previous ? previous.repo : defaults.repo;
  const linked = usable.filter((each) =>
    linksToRepo(task.text, host.settings.repos[each]?.url ?? ""),
  );
  const isLinkedFirst = worksOnGitHub(team) && !linked.some((each) => each === usual);
  const name = options.repo ?? (isLinkedFirst ? linked[0] : undefined) ?? usual;
  if (name !== undefined) {
    const isOwnPath = host.chat.local && name === previous?.repo;
    return { repo: isOwnPath ? name : findRepo(host, channel, name) };
  }
  if (previous && !previous.isRepoOpen) return {};
  const [only, another] = linked.length > 0 ? linked : usable;
  return wantsRepo && only !== undefined && !another ? { repo: only } : { isRepoOpen: true };
}

/** Whether the team looks at files, and has no tool that could change them or send them anywhere. */
function onlyReads(team: TeamDefinition): boolean {
  const tools = team.roles.flatMap(({ actions }) => actions.flatMap(({ tools = [] }) => tools));
  const isHarmless = (entry: unknown): boolean => entry === "repo" || kindOfGroup(entry) === "turn";
  return !isPlanning(team) && tools.includes("repo") && tools.every(isHarmless);
}

function repoHint(host: Host, channel: string): Event[] {
  const usable = usableRepos(host, channel);
  if (usable.length === 0) return [];
  return [
    notice(
      "The team reads no repository, since this channel has several. To give it one, lead the " +
        `task or a follow-up with \`repo=NAME\`. Choose from ${usable.join(", ")}.`,
    ),
  ];
}

function canAnswer(team: PinnedTeam, definition: TeamDefinition, { calls }: NewMessage): boolean {
  if (team.origin !== "single" && isPlanning(definition)) return false;
  return team.roles.some(({ name, human }) => !human && (calls ?? name) === name);
}

function repoRefusal(host: Host, channel: string, team: PinnedTeam): Refusal {
  const { chat } = host;
  const usable = usableRepos(host, channel);
  if (chat.local && worksOnGitHub(team)) {
    return new Refusal(
      `The ${team.name} team needs a repository from GitHub, and a folder will not do. ` +
        (usable.length > 0
          ? `Name one of ${usable.join(", ")}, or link to its pull request.`
          : "Add it under `repos` in troupe.yaml, with its `url` and a `token`."),
    );
  }
  if (chat.typed) {
    const names = usable.length > 0 ? `, or one of ${usable.join(", ")}` : "";
    return new Refusal(
      `The ${team.name} team needs a repository. Give --repo a folder's path${names}.`,
    );
  }
  const choices =
    usable.length > 0
      ? `Choose from ${usable.join(", ")}.`
      : "None is set up here yet: add one under `repos` in troupe.yaml" +
        (chat.local || chat.operator ? "." : `, with ${channel} among its \`channels\`.`);
  const inProgram = chat.local ? " In a program, the option `repo` names a folder." : "";
  return new Refusal(
    `The ${team.name} team needs a repository. Send the request again, led by ` +
      `\`team=${team.name} repo=NAME\`. ${choices}${inProgram}`,
  );
}
