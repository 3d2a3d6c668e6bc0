import { MERGE } from "../branch.ts";
import type { Role } from "../definitions.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { whyUnresolved } from "../text/undelivered.ts";
import type { Ruling } from "./ruling.ts";

/** The reasons of the turns that are given for them. */
const UNRESOLVED = "A merge conflict is unresolved";
const UNTESTED = "The tests have not run since a merge";

/** Merged work goes back to its writer once for a conflict that is left, and once for its tests. */
export async function sendBackIfMerged(runtime: Runtime): Promise<Ruling | undefined> {
  const { env, run, toolbox, signal } = runtime;
  const merge = env.state.messages.findLast(
    ({ causeBy, unposted }) => causeBy === MERGE && !unposted,
  );
  const writer = merge && writerOf(runtime);
  if (!writer) return undefined;
  const next = [writer.name];
  const isNew = (reason: string): boolean => !run.ended.some((turn) => turn.reason === reason);
  // The closing message reports files that cannot be read.
  const work = await toolbox.mergedWork?.(signal).catch(() => undefined);
  if (!work) return undefined;
  if (work.unresolved.length > 0) {
    const instruction = `Nothing can be handed over, because ${whyUnresolved(work.unresolved)}. Resolve it, and run the tests.`;
    return isNew(UNRESOLVED) ? { next, reason: UNRESOLVED, instruction } : undefined;
  }
  const isTested = run.evidence !== undefined || run.check?.isCurrent;
  if (merge.seq < run.id || isTested || !has(writer, "test") || !isNew(UNTESTED)) return undefined;
  const instruction = "Run the tests on the merged files, and mend what the merge has broken.";
  return { next, reason: UNTESTED, instruction };
}

function has({ actions }: Role, group: string): boolean {
  return actions.some(({ tools }) => tools?.includes(group));
}

/** Of the roles that can change files, one that can test them and that rejected work returns to. */
function writerOf({ team }: Runtime): Role | undefined {
  const writers = team.roles.filter((role) => !role.human && has(role, "files"));
  const testers = writers.filter((role) => has(role, "test"));
  const mender = testers.find(({ watch }) => watch.some((cause) => cause.endsWith(".rejected")));
  return mender ?? testers[0] ?? writers[0];
}
