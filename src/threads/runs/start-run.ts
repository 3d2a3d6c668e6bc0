import { escapeMarkdown } from "../../delivery/render/escape.ts";
import type { IncomingMessage } from "../../ports/chat.ts";
import type { TeamDefinition } from "../../team/definitions.ts";
import type { Event, Inquiry, RunStarted } from "../../team/log/events.ts";
import { lastWork, type Run } from "../../team/log/state.ts";
import { HUMAN_MESSAGE, type Person, USER_REQUIREMENT } from "../../team/message.ts";
import {
  givesEvidence,
  type PinnedTeam,
  pinTeam,
  restoreTeam,
} from "../../team/teams/pinned-team.ts";
import { ANY, isPlanning } from "../../team/teams/planning.ts";
import { checkOf, ifKnown } from "../access/lookups.ts";
import { allowsDesigns, defaultTeamOf, usableRepos } from "../access/offers.ts";
import { rememberPlace } from "../access/places.ts";
import { isAdmitted } from "../access/policy.ts";
import { findRepo, findTeam } from "../channel/choices.ts";
import { type ChannelDefaults, defaultsOf } from "../channel/defaults.ts";
import { savedTeams } from "../channel/saved-teams.ts";
import type { Host } from "../host.ts";
import { quoted } from "../inbox/quoted.ts";
import { calledRole, callsOf, mentionedIds, withNames } from "../parsing/mentions.ts";
import { type Options, parseCandidates } from "../parsing/options.ts";
import { Refusal } from "../refusal.ts";
import { type Cap, firstCap } from "./budget.ts";
import type { Asker, Desk, NewMessage } from "./context.ts";

export function messageFrom(
  { id, author, at, editedAt }: IncomingMessage,
  text: string,
  files: NewMessage["files"] = [],
): NewMessage {
  return {
    id,
    from: author.name,
    person: author,
    causeBy: HUMAN_MESSAGE,
    text,
    files: files.length > 0 ? files : undefined,
    writtenAt: at,
    editedAt,
  };
}

export interface Terms {
  mail: IncomingMessage;
  options: Options;
  defaults: ChannelDefaults;
  saved: TeamDefinition[];
  cap: Cap;
  /** Those that `review=` names. */
  named: Person[] | undefined;
}

/** All that takes time to find out before this message can start a run. */
export async function readTerms(
  { host }: Desk,
  mail: IncomingMessage,
  options: Options,
  asker: Asker,
): Promise<Terms> {
  const named = options.review === undefined ? undefined : findReviewers(options.review, mail);
  await Promise.all((named ?? []).map((reviewer) => checkReviewer(host, reviewer, asker)));
  const cap = await firstCap(host, options.budget, asker);
  await rememberPlace(host, asker.visitor);
  const saved = await savedTeams(host, mail.address);
  const defaults = await defaultsOf(host, mail.address.channel);
  return { mail, options, cap, named, defaults, saved };
}

/** Naming a reviewer admits nobody, and a run must not wait for someone who cannot answer. */
async function checkReviewer(host: Host, reviewer: Person, { visitor }: Asker): Promise<void> {
  if (reviewer.id === visitor.user) return;
  const check = checkOf(host, reviewer, visitor);
  if ((await ifKnown(check(isAdmitted))) !== false) return;
  throw new Refusal(
    `**${escapeMarkdown(reviewer.name)}** has no access to me here, and so could not review. ` +
      "Name someone else, or have them admitted under `access` in the settings.",
  );
}

/** A follow-up keeps its team, unless that was one agent for one task: then it is planned afresh. */
function teamFor(host: Host, terms: Terms, previous: Run | undefined): TeamDefinition {
  const { mail, options, defaults, saved } = terms;
  const typed = mail.start?.team ?? options.team;
  if (typed !== undefined || !previous) {
    return findTeam(host, typed ?? defaults.team ?? defaultTeamOf(host), saved);
  }
  const { team, formerTeams } = previous;
  const plannedBy = formerTeams.at(-1)?.name ?? ANY;
  if (team.origin === "designed" && allowsDesigns(host)) return restoreTeam(team, undefined);
  return findTeam(host, team.origin === "single" ? plannedBy : team.name, saved);
}

/** The one that is named, or the thread's, or the channel's default. Otherwise it is yet to be chosen. */
function repoFor(
  host: Host,
  { mail, options, defaults }: Terms,
  team: PinnedTeam,
  previous: Run | undefined,
): Pick<RunStarted, "repo" | "isRepoOpen"> {
  const { channel } = mail.address;
  if (mail.start?.repo !== undefined) return { repo: mail.start.repo };
  const name = options.repo ?? (previous ? previous.repo : defaults.repo);
  if (name !== undefined) {
    const isOwnPath = host.chat.local && name === previous?.repo;
    return { repo: isOwnPath ? name : findRepo(host, channel, name) };
  }
  if (previous && !previous.isRepoOpen) return {};
  const [only, another] = usableRepos(host, channel);
  return givesEvidence(team) && !another ? { repo: only } : { isRepoOpen: true };
}

/** With `asking`, the run is an inquiry, unless no agent is there to answer. */
export function startRun(
  { host, state }: Desk,
  terms: Terms,
  message: NewMessage,
  asking?: Inquiry,
): Event[] {
  const { mail, options, cap, named } = terms;
  const { start = {}, address, author } = mail;
  const previous = lastWork(state);
  const definition = teamFor(host, terms, previous);
  const team = pinTeam(definition);
  const { repo, isRepoOpen } = repoFor(host, terms, team, previous);
  if (repo === undefined && givesEvidence(team)) throw needsRepo(host, address.channel, team.name);
  if (options.candidates !== undefined && !givesEvidence(team)) {
    throw new Refusal(
      `The ${team.name} team writes no candidates. Use \`team=fix\`, or leave \`candidates=\` out.`,
    );
  }
  const candidates =
    options.candidates === undefined ? undefined : parseCandidates(options.candidates);
  const reopens = state.changesFrom?.id === author.id;
  const reviewers = named ?? (reopens ? previous?.reviewers : undefined);
  // One agent answers for itself, though a request is planned afresh.
  const answering = previous?.team.origin === "single" ? previous.team : team;
  const inquiry = asking &&
    canAnswer(answering, definition, message) && {
      ...asking,
      team: answering === team ? undefined : team,
    };
  const cast = inquiry ? answering : team;
  const called =
    !inquiry && isPlanning(definition) ? undefined : calledRole(message.text, cast.roles);
  // A follow-up for one role is that role's to handle, and does not start the whole procedure again.
  const isForRole = called && previous?.team.name === team.name;
  const causeBy = inquiry || isForRole ? HUMAN_MESSAGE : USER_REQUIREMENT;
  const capUsd = start.budget ?? cap.capUsd;
  const lifted: Event[] = cap.beyondCaps ? [{ type: "budget.set", ...cap, by: author }] : [];
  return [
    {
      type: "run.started",
      team: cast,
      starter: author,
      task: message.id,
      capUsd,
      rounds: start.rounds,
      repo,
      isRepoOpen,
      reviewers,
      candidates,
      inquiry: inquiry || undefined,
    },
    { type: "message", message: { ...message, causeBy, ...callsOf(called) } },
    ...lifted,
  ];
}

function canAnswer(team: PinnedTeam, definition: TeamDefinition, { calls }: NewMessage): boolean {
  if (team.origin !== "single" && isPlanning(definition)) return false;
  return team.roles.some(({ name, human }) => !human && (calls ?? name) === name);
}

function needsRepo(host: Host, channel: string, team: string): Refusal {
  const { chat } = host;
  const usable = usableRepos(host, channel);
  const choices =
    usable.length > 0
      ? `Choose from ${usable.join(", ")}.`
      : "None is set up here yet: add one under `repos` in troupe.yaml" +
        (chat.local || chat.operator ? "." : `, with ${channel} among its \`channels\`.`);
  const inTerminal = chat.local ? " In the terminal, `--repo PATH` names a folder." : "";
  return new Refusal(
    `The ${team} team needs a repository. Send the report again, led by ` +
      `\`team=${team} repo=NAME\`. ${choices}${inTerminal}`,
  );
}

function findReviewers(typed: string, { mentions, author }: IncomingMessage): Person[] {
  if (/^@?me$/i.test(typed)) return [author];
  const ids = new Set(mentionedIds(typed));
  const people = mentions.filter(({ id }) => ids.has(id));
  if (people.length > 0) return people;
  throw new Refusal(
    `\`review=\` needs a person, and ${quoted(withNames(typed, { mentions }))} is none. ` +
      "Pick them from the list that opens when you type @, or write `review=me`.",
  );
}
