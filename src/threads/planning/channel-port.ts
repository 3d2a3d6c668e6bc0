import { ConfigError } from "../../config/config-error.ts";
import { type Design, readDesign } from "../../config/team-file/read-design.ts";
import type { HandOff } from "../../team/action-context.ts";
import { DEFAULT_MAX_TURNS } from "../../team/definitions.ts";
import type { Event, TeamChosen } from "../../team/log/events.ts";
import type { ChannelPort, HandOffPost } from "../../team/runtime/runtime.ts";
import { type PinnedTeam, pinTeam } from "../../team/teams/pinned-team.ts";
import { isRecord } from "../../team/text/text.ts";
import { allowsDesigns } from "../access/offers.ts";
import { savedTeams } from "../channel/saved-teams.ts";
import { allowedGroups, allowedRepos, allowedTeams, repoRuleOf } from "./allowed.ts";
import type { HandOffContext } from "./context.ts";
import { describeChannel, freeName } from "./describe-channel.ts";
import { describeDesign, describePick } from "./describe-plan.ts";
import { storeTeamFile } from "./team-attachment.ts";
import { withoutQuotes } from "./without-quotes.ts";

interface Checked {
  team: PinnedTeam;
  repo: string | undefined;
  /** Set for a design that the thread is to be shown. */
  design?: Design;
}

/** Holds every action's hand-off to what the channel may use. */
export function channelPort(context: HandOffContext): ChannelPort {
  return {
    describe: () => describeChannel(context),
    async faultsOf(handOff) {
      try {
        await check(context, handOff);
        return [];
      } catch (error) {
        if (error instanceof ConfigError) return error.message.split("\n");
        throw error;
      }
    },
    async accept(handOff, post) {
      const checked = await check(context, handOff);
      const { repo } = checked;
      const moved: Event[] = repo === context.run.repo ? [] : [{ type: "repo.chosen", repo }];
      return [...moved, await announce(context, checked, post)];
    },
  };
}

async function check(context: HandOffContext, handOff: HandOff): Promise<Checked> {
  // An action written in JavaScript can return anything.
  if (!isRecord(handOff) || "team" in handOff === Boolean("design" in handOff && handOff.design)) {
    throw new ConfigError(
      "`handTo` needs either `team`, with a name, or `design`, with a team file.",
    );
  }
  const repo = checkRepo(context, handOff.repo);
  if ("team" in handOff) return { team: await checkTeam(context, handOff.team, repo), repo };
  const { host } = context;
  if (!allowsDesigns(host)) {
    throw new ConfigError("A design may be used only where a team that plans, such as `any`, may.");
  }
  const allowed = { tools: await allowedGroups(context, repo), settings: host.settings };
  const read = readDesign(handOff.design, { ...allowed, once: handOff.once });
  const name = await nameFor(context, read.team.name);
  if (handOff.once) {
    return {
      team: { ...pinTeam(read.team), name, maxTurns: DEFAULT_MAX_TURNS, origin: "single" },
      repo,
    };
  }
  const team = { ...withoutQuotes(read.team, context), name };
  return { team: { ...pinTeam(team), origin: "designed" }, repo, design: { ...read, team } };
}

/** Gives the repository that the next team will have. */
function checkRepo(context: HandOffContext, wanted: string | undefined): string | undefined {
  const { repo } = context.run;
  if (wanted === undefined || wanted === repo) return repo;
  const names = allowedRepos(context);
  if (names.includes(wanted)) return wanted;
  const advice = names.length > 0 ? `Choose one of ${names.join(", ")}.` : "Leave `repo` out.";
  throw new ConfigError(`This run cannot move to the repository "${wanted}". ${advice}`);
}

async function checkTeam(
  context: HandOffContext,
  name: string,
  repo: string | undefined,
): Promise<PinnedTeam> {
  const teams = await allowedTeams(context);
  const found = teams.find((team) => team.name === name);
  if (!found) {
    const names = teams.map((team) => team.name).join(", ");
    const advice = names ? `Choose one of ${names}.` : "No other team may be used here.";
    throw new ConfigError(`This run cannot go to a team called "${name}". ${advice}`);
  }
  const team = pinTeam(found);
  const rule = repoRuleOf(team);
  if (rule === "needed" && repo === undefined) {
    throw new ConfigError(`The ${name} team needs a repository.`);
  }
  if (rule === "barred" && repo !== undefined) {
    throw new ConfigError(
      `The ${name} team is a design with the web, so it may have no repository.`,
    );
  }
  return team;
}

/** The thread and the list of runs show the name, so it must be no other team's. */
async function nameFor({ host, thread }: HandOffContext, wanted: string): Promise<string> {
  const saved = await savedTeams(host, thread.address);
  return freeName(wanted, [...host.teams.keys(), ...saved.map(({ name }) => name)]);
}

async function announce(
  { host, blobs }: HandOffContext,
  { team, repo, design }: Checked,
  post: HandOffPost,
): Promise<TeamChosen> {
  const chosen: TeamChosen = { type: "team.chosen", team, ...post };
  // The card shows the new team, but a terminal cannot edit one.
  const isUnseen = host.chat.local && team.origin !== "single";
  if (!design) return { ...chosen, text: post.text || (isUnseen ? describePick(team, repo) : "") };
  const how = { opening: post.text, removed: design.removed, canSave: !host.chat.local };
  const files = [await storeTeamFile(blobs, team)];
  return { ...chosen, text: describeDesign(design.team, how), files };
}
