import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { checkPosted } from "./checks/posted.ts";
import { checkRuns } from "./checks/runs.ts";
import type { Crowd } from "./crowd.ts";
import type { Records } from "./records.ts";
import { LATEST_WRITE_MS } from "./weather.ts";

/** Reads some threads again, and says whether their checks pass. */
export type Look = () => boolean;

/**
 * Waits until every late write has landed, and then for as long as threads keep coming to rest:
 * a long storm leaves more edits than Slack allows in a few minutes.
 */
export async function settle(
  records: Records,
  crowds: Crowd[],
  others: Look[],
  patienceMs: number,
): Promise<void> {
  await sleep(LATEST_WRITE_MS);
  const watches = crowds.flatMap((crowd) => crowd.watches);
  const ofJobs = watches.map(
    (watch): Look =>
      () => {
        watch.look();
        return [checkRuns, checkPosted].every((check) => check(records, watch.job).length === 0);
      },
  );
  const untidy = new Set([...ofJobs, ...others]);
  for (let end = Date.now() + patienceMs; untidy.size > 0 && Date.now() < end; await sleep(2000)) {
    for (const look of untidy) {
      // The local servers share this event loop, and checking a long run takes most of a minute.
      await setImmediate();
      if (!look()) continue;
      untidy.delete(look);
      end = Date.now() + patienceMs;
    }
  }
  for (const watch of watches) watch.look();
  for (const look of others) look();
}
