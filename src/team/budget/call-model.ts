import { imagesIn } from "../images.ts";
import { type Model, ModelError, type ModelRequest } from "../model.ts";
import { tellRefused, withoutRefusedImages } from "../prompt/unseen-images.ts";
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
    const { request: built, seen } = await call.build();
    const request = withoutRefusedImages(runtime, call.model, built);
    try {
      const result = await attempt(runtime, call, request, seen);
      if (result?.reply.imagesRefused) await tellRefused(runtime, call.model, request);
      if (result) return result;
    } catch (error) {
      if (refusesImages(error, request)) {
        await tellRefused(runtime, call.model, request);
        if (withoutRefusedImages(runtime, call.model, request) !== request) continue;
      }
      const isBadReply = error instanceof ModelError && error.badReply;
      if (!isBadReply || ++badReplies === BAD_REPLY_ATTEMPTS) throw error;
    }
  }
}

function refusesImages(error: unknown, { messages }: ModelRequest): boolean {
  const isRefusal = error instanceof ModelError && error.fault === "refused";
  return isRefusal && /image/i.test(error.message) && messages.some((turn) => imagesIn(turn)[0]);
}

async function giveNotice({ env, run, signal }: Runtime, { notice }: Model): Promise<void> {
  if (!notice) return;
  await env.append(() =>
    signal.aborted || run.noticesGiven.has(notice)
      ? []
      : [{ type: "notice", text: notice, once: notice }],
  );
}
