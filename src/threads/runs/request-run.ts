import type { RunRequest } from "../../ports/store.ts";
import { currentRun, findMessage } from "../../team/log/state.ts";
import type { Asker } from "../access/lookups.ts";
import { storeMessage } from "../disk-full.ts";
import { enqueue } from "../enqueue.ts";
import type { Host } from "../host.ts";
import { parseOptions } from "../parsing/options.ts";
import { Refusal, tooLong } from "../refusal.ts";
import { isAfterWork } from "../wrap-up.ts";
import { type Decide, messageFrom, type ThreadContext } from "./context.ts";
import { startRun } from "./start-run.ts";
import { readTerms } from "./terms.ts";

const NO_TASK = "The task is empty. Say what the team should do, after any options.";
const STILL_OPEN = "This thread's run is still open, so I have not started another.";

/** Resolves once the request is stored. The thread's runner starts the run, or says there why not. */
export function requestRun(host: Host, request: Omit<RunRequest, "kind">): Promise<void> {
  const { id, place } = request;
  return storeMessage(host, { address: place, topLevel: true }, () =>
    enqueue(host, place, id, { kind: "run", ...request }),
  );
}

/** In a thread whose work is finished, the run is a follow-up. */
export async function prepareRequest(
  context: ThreadContext,
  request: RunRequest,
  asker: Asker,
): Promise<Decide> {
  const { author: askedBy, why, fixed } = request;
  const excess = tooLong(request.task);
  if (excess) throw new Refusal(excess);
  const { options, task } = parseOptions(request.task);
  if (!task) throw new Refusal(NO_TASK);
  const terms = await readTerms(context, asker, { options, fixed });
  return () => {
    const run = currentRun(context.state);
    const { about } = request;
    if (about && !findMessage(context.state, about)) return [];
    if (run && !isAfterWork(run)) throw new Refusal(STILL_OPEN);
    return startRun(context, { task: messageFrom(request, task), askedBy, why, terms });
  };
}
