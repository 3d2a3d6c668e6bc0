import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Settings } from "../config/settings.ts";
import type { Logger } from "../ports/logger.ts";
import type { Store } from "../ports/store.ts";
import type { TeamDefinition } from "../team/definitions.ts";
import { pinTeam } from "../team/teams/pinned-team.ts";
import { listOf } from "../team/text/text.ts";
import { scaled } from "../team/util/timing.ts";
import { PLATFORMS } from "./platforms.ts";

const KEY = "setup";
const COMPARE_EVERY_MS = 5000;

type Values = Pick<Store, "values">;
/** A hash of each part, by the name that a message gives it. */
type Digest = Record<string, string>;

export interface Setup {
  settings: Settings;
  teams: ReadonlyMap<string, TeamDefinition>;
}

/** Leaves out tokens, and the addresses and paths that may rightly differ between machines. */
function digestOf({ settings, teams }: Setup): Digest {
  const { defaultTeam, budget, access, limits, approval, retentionMs } = settings;
  const each = <T>(named: Record<string, T>, pick: (value: T) => unknown): unknown[] =>
    Object.entries(named)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, value]) => [name, pick(value)]);
  const parts = {
    platforms: PLATFORMS.map(({ name }) => name in settings.platforms),
    teams: each(Object.fromEntries(teams), pinTeam),
    models: each(settings.models, ({ model, price }) => [model, price]),
    repos: each(settings.repos, ({ channels }) => channels),
    mcp: each(settings.mcp, (server) => [server.channels, server.approval]),
    retention: retentionMs ?? null,
    defaultTeam,
    budget,
    access,
    limits,
    approval,
  };
  const hash = (part: unknown): string =>
    createHash("sha256").update(JSON.stringify(part)).digest("base64url");
  return Object.fromEntries(Object.entries(parts).map(([name, part]) => [name, hash(part)]));
}

export function hasBeenServed({ values }: Values): Promise<boolean> {
  return values.has(KEY);
}

/** Says how this process differs from the newest server on its database, if it does. */
export async function differenceFrom(store: Values, setup: Setup): Promise<string | undefined> {
  const served = (await store.values.get<Digest>(KEY)) ?? {};
  const parts = Object.entries(digestOf(setup))
    .filter(([name, hash]) => name in served && served[name] !== hash)
    .map(([name]) => name);
  if (parts.length === 0) return undefined;
  return (
    `This set-up differs from the newest \`troupe serve\` on the database in ${listOf(parts)}, ` +
    "so how a task goes depends on which process takes it. " +
    "Give every process the same .env, settings file and team files."
  );
}

/**
 * Warns once of each difference. It keeps looking, because processes start in any order and team
 * files are reloaded. Gives the function that stops it.
 */
export function watchSetup(
  store: Values,
  setup: Setup,
  { logger, isWorker }: { logger: Logger; isWorker: boolean },
): () => void {
  const stopping = new AbortController();
  const { signal } = stopping;
  let recorded = "";
  let told: string | undefined;

  async function compare(): Promise<void> {
    const digest = digestOf(setup);
    if (!isWorker && JSON.stringify(digest) !== recorded) {
      await store.values.set(KEY, digest);
      recorded = JSON.stringify(digest);
    }
    const difference = await differenceFrom(store, setup);
    if (difference === told) return;
    if (difference) logger.warn({}, difference);
    else logger.info({}, "This set-up agrees with the newest `troupe serve` again.");
    told = difference;
  }

  void (async () => {
    while (!signal.aborted) {
      // The heartbeat reports a database that is away.
      await compare().catch((err: unknown) => logger.debug({ err }, "No set-ups were compared."));
      await sleep(scaled(COMPARE_EVERY_MS), undefined, { signal, ref: false }).catch(() => {});
    }
  })();
  return () => stopping.abort();
}
