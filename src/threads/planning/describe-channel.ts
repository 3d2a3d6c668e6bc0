import { ConfigError } from "../../config/config-error.ts";
import { respell } from "../../config/spelling.ts";
import { modelNames } from "../../config/team-file/build-team.ts";
import { type Allowed, readDesign } from "../../config/team-file/read-design.ts";
import { teamFile } from "../../config/team-file/write-team.ts";
import type { Channel, TeamOffer } from "../../team/action-context.ts";
import type { RunOutcome } from "../../team/log/outcome.ts";
import { findMessage } from "../../team/log/state.ts";
import { type PinnedTeam, pinTeam } from "../../team/teams/pinned-team.ts";
import { isPlanning } from "../../team/teams/planning.ts";
import { linksToRepo } from "../../team/text/github-links.ts";
import { oneLine, plural } from "../../team/text/text.ts";
import { allowsDesigns } from "../access/offers.ts";
import { similarRuns } from "../channel/past-runs.ts";
import { allowedGroups, allowedRepos, allowedTeams, repoRuleOf } from "./allowed.ts";
import type { HandOffContext } from "./context.ts";

const RUNS_RECALLED = 8;
const LESSONS_SHOWN = 3;
const TEAMS_OFFERED = 30;
const ENDINGS = { good: "went well", bad: "went badly", unknown: "was not rated" };

export async function describeChannel(context: HandOffContext): Promise<Channel> {
  const { host, thread, env, run } = context;
  const { settings } = host;
  const task = findMessage(env.state, run.task)?.text ?? "";
  const search = { channel: thread.address.channel, task, except: thread.id };
  const past = await similarRuns(host, search, RUNS_RECALLED);
  const tools = await allowedGroups(context, run.repo);
  const repos = allowedRepos(context).map((name) => {
    const { description = "", url = "" } = settings.repos[name] ?? {};
    const link = linksToRepo(task, url) ? " (The request links to it.)" : "";
    return { name, description: `${oneLine(description, 300)}${link}`.trim() };
  });
  const canWork = ({ repo }: TeamOffer): boolean =>
    run.repo === undefined ? repo !== "needed" || repos.length > 0 : repo !== "barred";
  const teams = (await offersOf(context, past, { tools, settings }))
    .filter(canWork)
    .sort((a, b) => b.good - b.bad - (a.good - a.bad))
    .slice(0, TEAMS_OFFERED);
  const models = modelNames(settings);
  return { teams, repo: run.repo, repos, tools, models, pastRuns: lessonsOf(past) };
}

/** The teams that have a name, and the earlier designs that did well. */
async function offersOf(
  context: HandOffContext,
  past: RunOutcome[],
  allowed: Allowed,
): Promise<TeamOffer[]> {
  const { host } = context;
  const teams = (await allowedTeams(context)).filter((team) => !isPlanning(team)).map(pinTeam);
  const offers = teams.map((team) => offerOf(team, past));
  for (const { team } of allowsDesigns(host) ? past : []) {
    if (team.origin !== "designed" || teams.some((other) => isSame(other, team))) continue;
    teams.push(team);
    const name = freeName(team.name, [...host.teams.keys(), ...offers.map(({ name }) => name)]);
    const earlier = { ...offerOf(team, past), name, design: teamFile(team) };
    if (earlier.good > earlier.bad && stillPasses(earlier.design, allowed)) offers.push(earlier);
  }
  return offers;
}

/** A design keeps its record when it is saved under another name. */
function isSame(first: PinnedTeam, second: PinnedTeam): boolean {
  if (first.origin !== second.origin) return false;
  const unnamed = (team: PinnedTeam): string => teamFile({ ...team, name: "" });
  return first.origin ? unnamed(first) === unnamed(second) : first.name === second.name;
}

function offerOf(team: PinnedTeam, past: RunOutcome[]): TeamOffer {
  const ratings = past.filter((run) => isSame(run.team, team)).map(({ rating }) => rating);
  const roles = team.roles.map(({ profile }) => profile).join(", ");
  return {
    name: team.name,
    description: oneLine(team.description || `Has ${roles}.`, 200),
    good: ratings.filter((rating) => rating === "good").length,
    bad: ratings.filter((rating) => rating === "bad").length,
    repo: repoRuleOf(team),
  };
}

/** The channel may have lost a tool or a model since. */
function stillPasses(file: string, allowed: Allowed): boolean {
  try {
    readDesign(file, allowed);
    return true;
  } catch (error) {
    if (error instanceof ConfigError) return false;
    throw error;
  }
}

function lessonsOf(past: RunOutcome[]): string[] {
  // What went badly comes last among similar runs, and has the most to teach.
  const rated = past.filter(({ rating }) => rating !== "unknown");
  const chosen = new Set([
    ...rated.slice(0, 2),
    rated.find(({ rating }) => rating === "bad"),
    ...past,
  ]);
  const runs = [...chosen].flatMap((run) => run ?? []).slice(0, LESSONS_SHOWN);
  return runs.map(({ team, rating, turns, corrections, tests }) => {
    const steps = team.roles.map(
      ({ profile, actions }) => `${profile} (${actions.map(({ name }) => name).join(", ")})`,
    );
    const facts = [
      plural(turns, "turn"),
      corrections > 0 && plural(corrections, "correction"),
      tests && `tests ${tests}`,
    ];
    return `${oneLine(steps.join(", "), 300)} ${ENDINGS[rating]}: ${facts.filter(Boolean).join(", ")}.`;
  });
}

/** The wanted name as one plain word, with a number after it if that is taken. */
export function freeName(wanted: string, taken: string[]): string {
  const words = wanted.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["team"];
  const stem = [...words.join("-")].slice(0, 32).join("").replace(/-$/, "");
  let name = stem;
  for (let number = 2; respell(name, taken); number++) name = `${stem}-${number}`;
  return name;
}
