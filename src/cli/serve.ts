import { consolePlatform } from "../adapters/console/platform.ts";
import { openConsole } from "../app/console.ts";
import { type DefaultModel, openDefaultModel } from "../app/default-model.ts";
import { type Operations, openOperations } from "../app/operations.ts";
import { allTitles, createChats, titleOf } from "../app/platforms.ts";
import { watchSetup } from "../app/same-setup.ts";
import { openStore } from "../app/store.ts";
import { checkRightStore } from "../app/store-switch.ts";
import { TOUR_TASK } from "../app/tour.ts";
import { watchTeams } from "../app/watch-teams.ts";
import type { Wiring } from "../app/wire.ts";
import { ConfigError } from "../config/config-error.ts";
import type { Settings } from "../config/settings.ts";
import type { ChatPort } from "../ports/chat.ts";
import type { OpenedStore } from "../store/opened.ts";
import { lockForServing, lockOwnFolder } from "../store/sqlite/serve-lock.ts";
import { listOf } from "../team/text/text.ts";
import type { Service } from "../threads/runner/service.ts";
import { InProcessScheduler } from "../threads/scheduling/in-process.ts";
import { load } from "./load.ts";
import { orderTerminalRun } from "./runs/order.ts";
import { type ProcessContext, untilSignal } from "./until-signal.ts";

const NO_PLATFORM = `Open that address to give a team a task. \`npx troupe init\` adds ${allTitles("or")}.`;

const NO_DATABASE =
  "A worker shares threads through PostgreSQL. Set TROUPE_DATABASE_URL to the postgres:// address " +
  "that `troupe serve` uses. On SQLite, `troupe serve` runs every thread itself.";

/** What a server and a worker have in common. */
interface Base {
  platforms: ChatPort[];
  store: OpenedStore;
  ops: Operations;
  fallback: DefaultModel;
  /** Connects the platforms and the console's chat, and begins to run threads. */
  begin(console: Pick<Wiring, "onEvent"> & { chat: ChatPort }): Promise<Service>;
}

/** Takes events, serves the console, and runs threads. */
export async function serve(options: { config?: string }): Promise<void> {
  await untilSignal(await load(options.config), async (context) => {
    const { settings, teams, logger, closers } = context;
    const base = await openBase(context, false);
    let service: Service | undefined;
    const page = await openConsole({
      settings,
      teams,
      logger,
      store: base.store,
      probes: base.ops.probes,
      modelStatus: base.fallback.status,
      tour: TOUR_TASK,
      platforms: [...base.platforms.map(({ platform }) => platform), consolePlatform.name],
      // Before the start there is nothing to do, since the start finds every busy thread.
      wake: (thread) => service?.wake(thread),
      orderTerminalRun: (thread, command) =>
        orderTerminalRun(base.store, options.config, thread, command),
    });
    closers.push(page.close);
    const started = await base.begin(page);
    service = started;
    return () => {
      announce(context, base, started, "Troupe is ready", `Console: ${page.address}`);
      if (base.platforms.length === 0) console.log(NO_PLATFORM);
    };
  });
}

/** Only runs threads. */
export async function worker(options: { config?: string }): Promise<void> {
  const loaded = await load(options.config);
  if (loaded.settings.databaseUrl === undefined) throw new ConfigError(NO_DATABASE);
  await untilSignal(loaded, async (context) => {
    const base = await openBase(context, true);
    const service = await base.begin({ chat: consolePlatform.open(base.store.console) });
    return () =>
      announce(context, base, service, "Troupe is ready to work", `Probes: ${base.ops.origin}`);
  });
}

async function openBase(context: ProcessContext, isWorker: boolean): Promise<Base> {
  const { teams, file, logger, closers } = context;
  const platforms = await createChats(context.settings, [...teams.values()], logger);
  const store = await openStore(context.settings);
  closers.push(() => store.close());
  const settings = withOwnFolder(context);
  if (!isWorker) await checkRightStore(context.settings, store);
  const ops = await openOperations({ settings, store, logger, isWorker });
  closers.push(ops.close);
  const fallback = openDefaultModel(settings, { logger, tour: true, progress: process.stderr });
  closers.push(fallback.close);

  const begin: Base["begin"] = async ({ chat, onEvent }) => {
    const troupe = await ops.startTroupe({
      settings,
      store,
      teams,
      logger,
      onEvent,
      isWorker,
      settingsFile: file,
      wholeDataDir: context.settings.dataDir,
      chats: [...platforms, chat],
      models: fallback.model && { default: fallback.model },
      scheduler: (await store.sharedScheduler?.(logger)) ?? new InProcessScheduler(store, store),
    });
    closers.push(troupe.stop, watchTeams(context, logger));
    if (store.sharedScheduler) closers.push(watchSetup(store, context, { logger, isWorker }));
    return troupe.service;
  };
  return { platforms, store, ops, fallback, begin };
}

function withOwnFolder({ settings, closers }: ProcessContext): Settings {
  if (settings.databaseUrl === undefined) {
    closers.push(lockForServing(settings.dataDir));
    return settings;
  }
  const { folder, unlock } = lockOwnFolder(settings.dataDir);
  closers.push(unlock);
  return { ...settings, dataDir: folder };
}

function announce(
  { teams }: ProcessContext,
  base: Base,
  { absent }: Service,
  opening: string,
  address: string,
): void {
  const named = (platforms: string[]): string => listOf(platforms.map(titleOf));
  const places = named(
    base.platforms.map(({ platform }) => platform).filter((name) => !absent.includes(name)),
  );
  const cast = `the ${teams.size === 1 ? "team" : "teams"} ${listOf([...teams.keys()])}`;
  // A progress bar may hold the terminal's current line.
  if (process.stdout.isTTY) process.stdout.write("\r\u001b[K");
  console.log(`${opening}${places && ` on ${places}`}, with ${cast}. ${address}`);
  if (absent.length > 0) console.log(`It is not connected to ${named(absent)}. The log says why.`);
  void base.fallback.ready.then(() => {
    const { kind, message } = base.fallback.status();
    if (kind === "embedded" || kind === "scripted") console.log(message);
  });
}
