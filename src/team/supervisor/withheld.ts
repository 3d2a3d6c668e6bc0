import type { Runtime } from "../runtime/runtime.ts";
import { whyWithheld } from "../text/undelivered.ts";
import { lastSpeaker } from "./waking.ts";

/** The reason of the turn that is given for it. */
const WITHHELD = "The work would show a secret";

/** Once in a run, work that would be withheld goes back to the role that last changed it. */
export async function sendBackIfWithheld(
  runtime: Runtime,
): Promise<{ next: string[]; reason: string; instruction: string } | undefined> {
  const { run, toolbox, signal } = runtime;
  if (run.ended.some(({ reason }) => reason === WITHHELD)) return undefined;
  // The closing message reports files that cannot be read.
  const paths = (await toolbox.withheld?.(signal).catch(() => [])) ?? [];
  const role = run.ended.findLast((turn) => turn.changedFiles)?.role ?? lastSpeaker(runtime)?.name;
  if (paths.length === 0 || !role) return undefined;
  return {
    next: [role],
    reason: WITHHELD,
    instruction:
      `The work is withheld, because ${whyWithheld(paths)}. You see it as \`[redacted:…]\`. ` +
      "Take it out, for example by reading it from an environment variable. If the repository " +
      "holds it already, a patch shows it with any change within three lines, so leave those alone.",
  };
}
