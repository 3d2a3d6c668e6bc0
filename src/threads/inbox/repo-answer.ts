import type { Event } from "../../team/log/events.ts";
import { currentRun } from "../../team/log/state.ts";
import { isPlanning } from "../../team/teams/planning.ts";
import { findRepo } from "../channel/choices.ts";
import { parseOptions } from "../parsing/options.ts";
import type { Desk } from "../runs/context.ts";

/** `repo=shop`, as the answer to a planner's question. No team has started, so it can still count. */
export function repoAnswerIn({ host, held, state }: Desk, body: string): Event | undefined {
  const run = currentRun(state);
  const team = run?.questions.size ? host.teams.get(run.team.name) : undefined;
  const { repo, ...others } = parseOptions(body).options;
  if (!team || !isPlanning(team) || repo === undefined || Object.keys(others).length > 0) return;
  return { type: "repo.chosen", repo: findRepo(host, held.thread.address.channel, repo) };
}
