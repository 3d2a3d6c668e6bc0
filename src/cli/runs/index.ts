import { placeOfStore } from "../../app/store.ts";
import { hasProcess } from "../../app/terminal-runs.ts";
import { ConfigError } from "../../config/config-error.ts";
import { TERMINAL } from "../../ports/chat.ts";
import type { Thread } from "../../ports/store.ts";
import type { OpenedStore } from "../../store/opened.ts";
import { fold } from "../../team/log/fold.ts";
import { currentRun } from "../../team/log/state.ts";
import { createWorkbenches } from "../../tools/workbenches.ts";
import { jsonLine } from "./jsonl.ts";
import { formatTable, listRuns } from "./list.ts";
import { findThread, type Options, withStore } from "./stored.ts";

export function list(options: Options & { limit: number; json?: boolean }): Promise<void> {
  return withStore(options, async (store, settings) => {
    const runs = await listRuns(store, options.limit + 1);
    const shown = runs.slice(0, options.limit);
    if (options.json) process.stdout.write(shown.map(jsonLine).join(""));
    else if (runs.length === 0)
      console.log(`There are no runs in ${await placeOfStore(settings)} yet.`);
    else console.log(formatTable(shown, process.stdout.columns));
    if (runs.length > shown.length)
      console.error("There are older runs. Raise --limit to see them.");
  });
}

/** Deletes none unless all can be deleted. */
export function deleteRuns(ids: number[], options: Options & { force?: boolean }): Promise<void> {
  return withStore(options, async (store, settings) => {
    const threads: Thread[] = [];
    for (const id of new Set(ids)) {
      const thread = await findThread(id, store, settings);
      threads.push(thread);
      if (!options.force && (await isWorking(thread, store))) {
        const where = thread.platform === TERMINAL ? "terminal" : "thread";
        throw new ConfigError(
          `Run ${id} is working, so nothing was deleted. Stop it in its ${where} first, or add --force.`,
        );
      }
    }
    const workbenches = createWorkbenches(settings, { hidden: [] });
    for (const { id, uid } of threads) {
      // The log goes first, which makes the process that runs the thread stop writing files.
      await store.deleteThread(id);
      await workbenches.erase(uid);
      console.log(`Deleted run ${id}.`);
    }
    await store.upkeep.purge();
  });
}

async function isWorking(thread: Thread, store: OpenedStore): Promise<boolean> {
  const { id, platform } = thread;
  if (platform === TERMINAL && !(await hasProcess(store, thread))) return false;
  if (await store.isBusy(id)) return true;
  return currentRun(fold(await store.events(id)))?.status === "running";
}
