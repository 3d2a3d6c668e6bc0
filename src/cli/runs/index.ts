import { placeOfStore } from "../../app/store.ts";
import { ConfigError } from "../../config/config-error.ts";
import type { Store, Thread } from "../../ports/store.ts";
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
      threads.push(await findThread(id, store, settings));
      if (!options.force && (await isWorking(id, store))) {
        throw new ConfigError(
          `Run ${id} is working, so nothing was deleted. Stop it in its thread first, or add --force.`,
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

async function isWorking(id: number, store: Store): Promise<boolean> {
  if (await store.isBusy(id)) return true;
  return currentRun(fold(await store.events(id)))?.status === "running";
}
