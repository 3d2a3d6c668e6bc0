import { statSync } from "node:fs";
import { builtInTeams } from "../bots/index.ts";
import type { LoadedSettings } from "../config/settings-file/read-settings.ts";
import { readTeamFiles } from "../config/team-file/load-teams.ts";
import type { Logger } from "../ports/logger.ts";
import type { TeamDefinition } from "../team/definitions.ts";

// Polled, because change events miss editors that save by renaming, links and shared volumes.
const POLL_MS = 500;

type Loaded = LoadedSettings & { teams: Map<string, TeamDefinition> };

/** Keeps `loaded.teams` true to the team files. Gives the function that stops it. */
export function watchTeams(loaded: Loaded, logger: Logger): () => void {
  const { settings, teams } = loaded;
  if (settings.teams.length === 0) return () => {};
  const files = [...new Set(settings.teams)];
  let lastGood = new Map<string, TeamDefinition>();
  let loadedStamps = files.map(stampOf);
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;

  async function reload(changed: string[]): Promise<void> {
    const read = await readTeamFiles({ ...loaded, builtIn: builtInTeams }, lastGood);
    if (stopped) return;
    for (const fault of read.faults) logger.error({}, `${fault}\nThe last good team stays in use.`);
    if (!read.isUsable) return;
    for (const { name } of [...lastGood.values()]) {
      const current = read.teams.get(name);
      if (current) teams.set(name, current);
      else teams.delete(name);
    }
    for (const [file, team] of read.byFile) {
      teams.set(team.name, team);
      if (!changed.includes(file) || team === lastGood.get(file)) continue;
      logger.info({ file, team: team.name }, "Reloaded a team. New runs use it.");
    }
    lastGood = read.byFile;
  }

  async function poll(previous?: string[]): Promise<void> {
    const stamps = files.map(stampOf);
    const changed = files.filter((_, index) => stamps[index] !== loadedStamps[index]);
    // A file that is still being written is left until it has settled.
    const isSettled = stamps.every((stamp, index) => stamp === previous?.[index]);
    // The first pass learns which team each file holds.
    if (!previous || (changed.length > 0 && isSettled)) {
      loadedStamps = stamps;
      await reload(changed).catch((error: unknown) => {
        logger.error({ err: error }, "The teams could not be reloaded.");
      });
    }
    if (!stopped) timer = setTimeout(poll, POLL_MS, stamps).unref();
  }

  void poll();
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}

function stampOf(file: string): string {
  try {
    const { ino, size, ctimeMs } = statSync(file);
    return `${ino} ${size} ${ctimeMs}`;
  } catch {
    return "missing";
  }
}
