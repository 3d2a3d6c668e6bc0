import { ConfigError } from "../../config/config-error.ts";
import { readDesign } from "../../config/read-design.ts";
import { respell } from "../../config/spelling.ts";
import { teamFile } from "../../config/team-file.ts";
import type { RunOutcome } from "../../team/outcome.ts";
import { type PinnedTeam, pinTeam } from "../../team/pinned-team.ts";
import { isPlanning } from "../../team/planning.ts";
import { findMessage } from "../../team/state.ts";
import { oneLine, plural } from "../../team/text.ts";
import { givesEvidence } from "../../team/tool-calls.ts";
import { usableTeams } from "../access/offers.ts";
import { similarRuns } from "../learning/past-runs.ts";
import type { Brief } from "./brief.ts";
import { savedTeams } from "./team-shelf.ts";
import { designGroups, WEB } from "./tool-groups.ts";

const RUNS_RECALLED = 8;
const LESSONS_SHOWN = 3;
const TEAMS_OFFERED = 30;
const ENDINGS = { good: "went well", bad: "went badly", unknown: "was not rated" };

/** A team that could take the task as it is. */
export type Candidate = {
  name: string;
  description: string;
  /** How often it did well and badly on similar tasks. */
  good: number;
  bad: number;
  /** The file of an earlier design, which is under no name that `team=` knows. */
  file?: string;
};

/**
 * It is journaled and goes into prompts, so it holds no earlier task's text: the deletion of that
 * task, in another thread, would not reach the copy.
 */
type Survey = {
  /** Best first. */
  candidates: Candidate[];
  /** A line for each of the most similar runs. */
  lessons: string[];
};

/** The teams with a name that this run could start with. */
export async function namedTeams({ host, thread, run }: Brief): Promise<PinnedTeam[]> {
  return [...usableTeams(host), ...(await savedTeams(host, thread.address))]
    .filter((team) => !isPlanning(team))
    .map(pinTeam)
    .filter((team) => (run.repo === undefined ? !givesEvidence(team) : !isDesignWithWeb(team)));
}

/** Saving a design was no decision to give it a repository. */
function isDesignWithWeb({ origin, roles }: PinnedTeam): boolean {
  const tools = roles.flatMap(({ actions }) => actions.flatMap((action) => action.tools ?? []));
  return origin === "designed" && tools.some((group) => WEB.includes(group));
}

export async function survey(brief: Brief, signal: AbortSignal): Promise<Survey> {
  const { host, thread, env, run } = brief;
  const task = findMessage(env.state, run.task)?.text ?? "";
  const search = { channel: thread.address.channel, task, except: thread.id };
  const past = await similarRuns(host, search, RUNS_RECALLED);
  const teams = await namedTeams(brief);
  const candidates = teams.map((team) => candidateOf(team, past));
  for (const { team } of past) {
    if (team.origin !== "designed" || teams.some((other) => isSame(other, team))) continue;
    teams.push(team);
    const taken = [...host.teams.keys(), ...candidates.map(({ name }) => name)];
    const earlier = { ...candidateOf(team, past), name: freeName(team.name, taken) };
    const file = teamFile(team);
    if (earlier.good > earlier.bad && (await stillPasses(brief, file, signal))) {
      candidates.push({ ...earlier, file });
    }
  }
  candidates.sort((a, b) => b.good - b.bad - (a.good - a.bad));
  return { candidates: candidates.slice(0, TEAMS_OFFERED), lessons: lessonsOf(past) };
}

/** A design keeps its record when it is saved under another name. */
function isSame(first: PinnedTeam, second: PinnedTeam): boolean {
  if (first.origin !== second.origin) return false;
  const unnamed = (team: PinnedTeam): string => teamFile({ ...team, name: "" });
  return first.origin ? unnamed(first) === unnamed(second) : first.name === second.name;
}

function candidateOf(team: PinnedTeam, past: RunOutcome[]): Candidate {
  const ratings = past.filter((run) => isSame(run.team, team)).map(({ rating }) => rating);
  const roles = team.roles.map(({ profile }) => profile).join(", ");
  return {
    name: team.name,
    description: oneLine(team.description || `Has ${roles}.`, 200),
    good: ratings.filter((rating) => rating === "good").length,
    bad: ratings.filter((rating) => rating === "bad").length,
  };
}

/** The channel may have lost a tool or a model since. */
async function stillPasses(brief: Brief, file: string, signal: AbortSignal): Promise<boolean> {
  try {
    readDesign(file, { tools: await designGroups(brief, signal), settings: brief.host.settings });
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
