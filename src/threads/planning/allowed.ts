/** What a hand-off may name in this thread. */

import type { TeamOffer } from "../../team/action-context.ts";
import type { TeamDefinition } from "../../team/definitions.ts";
import { whyDenied } from "../../team/reach.ts";
import type { PinnedTeam } from "../../team/teams/pinned-team.ts";
import { needsRepo } from "../../team/teams/pinned-team.ts";
import { WEB_GROUPS } from "../../team/teams/planning.ts";
import { TOOL_GROUPS } from "../../team/tool.ts";
import { barredTools, usableRepos, usableTeams } from "../access/offers.ts";
import { savedTeams } from "../channel/saved-teams.ts";
import type { HandOffContext } from "./context.ts";

/** The others need nothing that could be missing. */
const MAY_BE_OFF = ["shell", "test", "browser", "history", ...WEB_GROUPS];

/** A run never returns to a team that has had it, so hand-offs cannot go round in a circle. */
export async function allowedTeams({
  host,
  thread,
  run,
}: HandOffContext): Promise<TeamDefinition[]> {
  const former = [run.team, ...run.formerTeams].map(({ name }) => name);
  const teams = [...usableTeams(host), ...(await savedTeams(host, thread.address))];
  return teams.filter(({ name }) => !former.includes(name));
}

/** Files that the run has changed would be left behind by a move to a repository. */
export function allowedRepos({ host, thread, run }: HandOffContext): string[] {
  const hasChanges = [...run.ended, ...run.open.values()].some(({ changedFiles }) => changedFiles);
  return run.isRepoOpen && !hasChanges ? usableRepos(host, thread.address.channel) : [];
}

/** Saving a design that has the web was no decision to give it a repository. */
export function repoRuleOf(team: PinnedTeam): TeamOffer["repo"] {
  if (needsRepo(team)) return "needed";
  const tools = team.roles.flatMap(({ actions }) => actions.flatMap(({ tools = [] }) => tools));
  return team.origin && tools.some((group) => WEB_GROUPS.includes(group)) ? "barred" : undefined;
}

/** An MCP server is not started just to ask it. Only code can use `evidence`, and `github` comes unasked. */
export async function allowedGroups(
  context: HandOffContext,
  repo: string | undefined,
): Promise<string[]> {
  const { host, thread, run, workbench, signal } = context;
  const barred = barredTools(host, thread.address.channel);
  const closed = [
    "evidence",
    "github",
    ...Object.keys(barred),
    ...(repo === undefined ? [] : WEB_GROUPS),
  ];
  const servers = Object.keys(host.settings.mcp).map((name) => `mcp:${name}`);
  const on: string[] = [];
  for (const name of [...TOOL_GROUPS, ...servers].filter((each) => !closed.includes(each))) {
    if (whyDenied(run, name)) continue;
    const isOff = MAY_BE_OFF.includes(name) && "off" in (await workbench.group(name, signal));
    if (!isOff) on.push(name);
  }
  return on;
}
