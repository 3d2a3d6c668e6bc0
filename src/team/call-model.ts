import { setTimeout as sleep } from "node:timers/promises";
import { giveWay } from "./give-way.ts";
import { attempt, type Call, type CallResult } from "./meter.ts";
import { type Model, ModelError } from "./model.ts";
import type { Stage } from "./stage.ts";

const ATTEMPTS = 4;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 60_000;

/** Every model call of a run goes through here. */
export async function meteredCall(stage: Stage, call: Call): Promise<CallResult> {
  await giveNotice(stage, call.model);
  for (let failures = 0; ; ) {
    await giveWay();
    await stage.env.drain();
    // Outside the retries, because a summary that it asks for has had its own.
    const { request, seen } = await call.build();
    try {
      const result = await attempt(stage, call, request, seen);
      if (result) return result;
    } catch (error) {
      if (!(error instanceof ModelError) || error.fault !== "transient") throw error;
      const delay = error.retryAfterMs ?? FIRST_RETRY_MS * 3 ** failures;
      if (++failures === ATTEMPTS || delay > LONGEST_RETRY_MS) throw error;
      await sleep(delay, undefined, { signal: stage.signal });
    }
  }
}

async function giveNotice({ env, run, signal }: Stage, { notice }: Model): Promise<void> {
  if (!notice) return;
  await env.append(() =>
    signal.aborted || run.noticesGiven.has(notice)
      ? []
      : [{ type: "notice", text: notice, once: notice }],
  );
}
