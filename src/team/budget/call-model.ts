import { giveWay } from "../give-way.ts";
import { type Model, ModelError } from "../model.ts";
import type { Stage } from "../stage.ts";
import { attempt, type Call, type CallResult } from "./meter.ts";

const BAD_REPLY_ATTEMPTS = 4;

/** Every model call of a run goes through here. */
export async function meteredCall(stage: Stage, call: Call): Promise<CallResult> {
  const { name, provider } = call.model;
  await giveNotice(stage, call.model);
  // Providers limit each model by itself.
  const service = provider ? `${name} at ${provider}` : name;
  return stage.waitOut(service, () => callUntilUsable(stage, call), stage.signal);
}

async function callUntilUsable(stage: Stage, call: Call): Promise<CallResult> {
  for (let badReplies = 0; ; ) {
    await giveWay();
    await stage.env.drain();
    // Outside the retries, because a summary that it asks for has had its own.
    const { request, seen } = await call.build();
    try {
      const result = await attempt(stage, call, request, seen);
      if (result) return result;
    } catch (error) {
      const isBadReply = error instanceof ModelError && error.badReply;
      if (!isBadReply || ++badReplies === BAD_REPLY_ATTEMPTS) throw error;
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
