import { basename } from "node:path";
import type { Settings } from "../config/settings.ts";
import { modelNames } from "../config/team-file/build-team.ts";
import type { TeamDefinition } from "../team/definitions.ts";
import type { Model } from "../team/model.ts";
import { formatCap } from "../team/spend.ts";
import { givesEvidence, pinTeam } from "../team/teams/pinned-team.ts";
import { isPlanning } from "../team/teams/planning.ts";
import { listOf } from "../team/text/text.ts";
import { digest } from "../workspace/files/disk.ts";
import type { Terms } from "./output-folder.ts";
import type { Task } from "./task-file.ts";

interface Subject {
  file: string;
  /** All of the file's, so that a resume may choose others. */
  tasks: Task[];
  team: TeamDefinition;
  /** Those that a planner may choose from. */
  teams: Map<string, TeamDefinition>;
  models: Record<string, Model>;
  settings: Settings;
}

/** The keys under `models` that the team names, its first role's first. */
export function modelKeysOf({ roles, supervisor }: TeamDefinition): string[] {
  const keys = roles.filter(({ human }) => !human).map(({ model }) => model);
  return [...new Set([...keys, ...(supervisor.mode === "sop" ? [] : [supervisor.model])])];
}

function codeOf({ roles }: TeamDefinition): string[] {
  return roles.flatMap(({ actions }) => actions.map(({ run }) => String(run)));
}

/** A model's address, key and time limit are left out: mending those is what a resume is for. */
export function termsOf({ file, tasks, team, teams, models, settings }: Subject): Terms {
  // A planner may hand the task to any team, and give a role any model.
  const measured = isPlanning(team) ? [team, ...teams.values()] : [team];
  // Candidate patches are written by the other models in turn.
  const usesAll = isPlanning(team) || givesEvidence(pinTeam(team));
  const keys = new Set([...modelKeysOf(team), ...(usesAll ? modelNames(settings) : [])]);
  const used = [...keys].map((key) => {
    const { temperature, reasoningEffort, maxOutputTokens } = settings.models[key] ?? {};
    return { name: models[key]?.name ?? key, temperature, reasoningEffort, maxOutputTokens };
  });
  return {
    team: {
      name: team.name,
      digest: digest(measured.flatMap((each) => [pinTeam(each), codeOf(each)])),
    },
    model: { name: listOf([...new Set(used.map(({ name }) => name))]), digest: digest(used) },
    "task set": { name: basename(file), digest: digest(tasks) },
    "cap for each run": {
      name: formatCap(settings.budget.run),
      digest: digest(settings.budget.run),
    },
  };
}
