/** One fault run: a calm start, the storm, a calm end, and the checks. */
import { EventEmitter } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startDiscord } from "../servers/discord/index.ts";
import { startGitHub } from "../servers/github/index.ts";
import { startSlack } from "../servers/slack/index.ts";
import { type Postgres, startPostgres } from "../support/postgres.ts";
import { MAIN } from "../support/serve.ts";
import { dealBlows, untilReady } from "./blows.ts";
import { buildWithout, type Safeguard } from "./builds.ts";
import { check } from "./checks/index.ts";
import { startCounter } from "./counter.ts";
import { Crowd } from "./crowd.ts";
import { Fleet } from "./fleet.ts";
import { noteStalls, noteStarving } from "./machine.ts";
import { startModel } from "./model.ts";
import { Pulls } from "./pulls.ts";
import { type Breach, emptyRecords, type Records } from "./records.ts";
import { Routines } from "./routines.ts";
import type { Scene } from "./scene.ts";
import { settle } from "./settle.ts";
import { teamFiles } from "./teams.ts";
import { tryOutSafeguards } from "./trial.ts";
import { until } from "./until.ts";
import { dropSockets, troubleEvents, troubleWrites } from "./weather.ts";

/** Covers the last sweep, two minutes after a doubtful write. */
const SETTLING_MS = 240_000;
const AFTERMATH_MS = 60_000;
const LAST_CALL_MS = 480_000;

export interface Options {
  seed: number;
  /** With none, only the opening threads are played. */
  kills: number;
  postgres?: boolean;
  without?: Safeguard;
  onKill?(done: number, records: Records): void;
}

export interface Outcome {
  options: Options;
  records: Records;
  breaches: Breach[];
  /** Holds the data, each process's log and `records.json`. It is the caller's to remove. */
  folder: string;
  seconds: number;
}

interface Stage {
  scene: Scene;
  crowds: Crowd[];
  routines: Routines[];
  pulls: Pulls;
  fleet: Fleet;
  postgres: Postgres | undefined;
}

type Closers = (() => unknown)[];

async function setUp(scene: Scene, options: Options, folder: string, closers: Closers) {
  const main = options.without ? buildWithout(options.without, folder) : MAIN;
  const keep = <T extends { close(): Promise<void> }>(opened: T): T => {
    closers.push(() => opened.close());
    return opened;
  };
  const slack = new Crowd(scene, keep(await startSlack()));
  const discord = new Crowd(scene, keep(await startDiscord()));
  const { records } = scene;
  const bait = (job: number) =>
    (records.jobs[job - 1]?.platform === "slack" ? slack : discord).bait;
  const model = keep(await startModel(scene, bait));
  const counter = keep(await startCounter(scene));
  const postgres = options.postgres ? keep(await startPostgres()) : undefined;
  const env: Record<string, string> = { ...slack.chat.env, ...discord.chat.env, ...model.env };
  if (postgres) env.TROUPE_DATABASE_URL = await postgres.freshDatabase();
  const crowds = [slack, discord];
  const routines = options.kills > 0 ? crowds.map((crowd) => new Routines(scene, crowd)) : [];
  const pulls = new Pulls(scene, keep(await startGitHub()), crowds);
  const files = teamFiles(counter.url, discord.group, {
    routines: Object.assign({}, ...routines.map(({ settings }) => settings)),
    repos: pulls.settings,
  });
  const fleet = keep(new Fleet({ main, folder, files, env, modelUrl: model.url, records }));
  closers.push(noteStarving(scene, fleet), () => {
    records.violations.push(
      ...[slack.chat, discord.chat, model].flatMap((each) => each.violations),
    );
  });
  return { scene, crowds, routines, pulls, fleet, postgres };
}

/** The other faults go on for a while after the last kill, so that a short run meets them, and the tool, too. */
async function storm(stage: Stage, options: Options, over: AbortSignal): Promise<void> {
  const { scene, crowds, fleet, postgres } = stage;
  const calm = new AbortController();
  scene.isStormy = true;
  const signal = AbortSignal.any([over, calm.signal]);
  for (const { chat } of crowds) void dropSockets(scene, chat, fleet, signal);
  try {
    const onKill = (done: number) => options.onKill?.(done, scene.records);
    await dealBlows(scene, { fleet, kills: options.kills, postgres, onKill });
    await untilReady(fleet, scene);
    await until(() => scene.records.charges.length > 0, LAST_CALL_MS);
    for (const crowd of crowds) crowd.isLeaving = true;
    await until(() => haveEnded(scene), AFTERMATH_MS);
  } finally {
    scene.isStormy = false;
    calm.abort();
  }
}

function haveEnded({ records }: Scene): boolean {
  return records.jobs.every(({ hasEnded }) => hasEnded);
}

async function playInStorm(stage: Stage, options: Options, over: AbortSignal): Promise<void> {
  const { scene, crowds, routines, pulls, fleet } = stage;
  for (const { chat } of crowds) {
    troubleWrites(scene, chat);
    troubleEvents(scene, chat, fleet);
  }
  const people = Promise.all([...crowds, ...routines, pulls].map((each) => each.play(over)));
  const faults = storm(stage, options, over);
  // A thread that never stops changing would otherwise keep its people for ever.
  const lastCall = faults.then(() => sleep(LAST_CALL_MS, undefined, { signal: over }));
  await Promise.race([Promise.all([people, faults]), lastCall]);
}

async function play(stage: Stage, options: Options): Promise<void> {
  const { scene, crowds, routines, pulls, fleet } = stage;
  fleet.start();
  await untilReady(fleet, scene);
  await Promise.all(crowds.map((crowd) => crowd.introduceChannels()));
  const over = new AbortController();
  try {
    const trials = crowds.map((crowd) => tryOutSafeguards(scene, crowd, over.signal));
    await Promise.all([
      ...trials,
      options.kills > 0 && pulls.open(AbortSignal.timeout(LAST_CALL_MS)),
    ]);
    if (options.kills > 0) await playInStorm(stage, options, over.signal);
  } finally {
    over.abort();
  }
  // A broken build never tidies up.
  const others = [...routines, pulls].map((each) => () => each.look());
  await settle(scene.records, crowds, others, options.without ? 0 : SETTLING_MS);
}

export async function runChaos(options: Options): Promise<Outcome> {
  const began = Date.now();
  const folder = mkdtempSync(join(tmpdir(), "troupe-chaos-"));
  const records = emptyRecords();
  const scene = { seed: options.seed, records, arrivals: new EventEmitter(), isStormy: false };
  const closers: Closers = [noteStalls(scene)];
  try {
    await play(await setUp(scene, options, folder, closers), options);
  } catch (cause) {
    throw new Error(`The fault run with seed ${options.seed} broke off. See ${folder}.`, { cause });
  } finally {
    for (const close of closers.toReversed()) await close();
    writeFileSync(join(folder, "records.json"), JSON.stringify(records));
  }
  const seconds = Math.round((Date.now() - began) / 1000);
  return { options, records, breaches: check(records), folder, seconds };
}
