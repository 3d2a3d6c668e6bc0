import { type Model, ModelError } from "../model.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { giveWay } from "../util/timing.ts";
import { attempt, type Call, type CallResult } from "./meter.ts";

const BAD_REPLY_ATTEMPTS = 4;

/** Every model call of a run goes through here. */
export async function meteredCall(runtime: Runtime, call: Call): Promise<CallResult> {
  const { name, provider } = call.model;
  await giveNotice(runtime, call.model);
  // Providers limit each model by itself.
  const service = provider ? `${name} at ${provider}` : name;
  return runtime.waitOut(service, () => callUntilUsable(runtime, call), runtime.signal);
}

async function callUntilUsable(runtime: Runtime, call: Call): Promise<CallResult> {
  for (let badReplies = 0; ; ) {
    await giveWay();
    await runtime.env.drain();
    // Outside the retries, because a summary that it asks for has had its own.
    const { request, seen } = await call.build();
    try {
      const result = await attempt(runtime, call, request, seen);
      if (result) return result;
    } catch (error) {
      const isBadReply = error instanceof ModelError && error.badReply;
      if (!isBadReply || ++badReplies === BAD_REPLY_ATTEMPTS) throw error;
    }
  }
}

async function giveNotice({ env, run, signal }: Runtime, { notice }: Model): Promise<void> {
  if (!notice) return;
  await env.append(() =>
    signal.aborted || run.noticesGiven.has(notice)
      ? []
      : [{ type: "notice", text: notice, once: notice }],
  );
}
