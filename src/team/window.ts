import { meteredCall } from "./call-model.ts";
import { estimateRequest } from "./estimate.ts";
import type { Call, CallResult } from "./meter.ts";
import { type Model, ModelError, type ModelRequest } from "./model.ts";
import type { Limits, Stage } from "./stage.ts";

const OVERFLOW_ATTEMPTS = 5;
const SHRINK = 0.65;
/** A smaller limit is tried but not remembered, or every later turn would pay for a summary. */
const LEAST_REMEMBERED_INPUT = 1500;
const LEAST_OUTPUT = 1024;

type FittedCall = Omit<Call, "build"> & {
  build(limits: Limits): Promise<{ request: Omit<ModelRequest, "maxOutputTokens">; seen: number }>;
};

function limitsOf(stage: Stage, model: Model): Limits {
  const output = Math.min(model.maxOutputTokens, Math.floor(model.contextWindow / 2));
  return stage.limits.get(model.name) ?? { input: model.contextWindow - output, output };
}

/** Calls within the model's window, and builds a smaller request when the server says it is too long. */
export async function fittedCall(stage: Stage, call: FittedCall): Promise<CallResult> {
  let limits = limitsOf(stage, call.model);
  for (let attempt = 1; ; attempt++) {
    let tried = limits.input;
    const build: Call["build"] = async () => {
      const { request, seen } = await call.build(limits);
      tried = Math.min(tried, estimateRequest(request));
      return { request: { ...request, maxOutputTokens: limits.output }, seen };
    };
    try {
      return await meteredCall(stage, { ...call, build });
    } catch (error) {
      const overflowed = error instanceof ModelError && error.fault === "overflow";
      if (!overflowed || attempt === OVERFLOW_ATTEMPTS) throw error;
      // Some servers count the output limit against the window, so both shrink.
      limits = {
        input: Math.floor(tried * SHRINK),
        output: Math.min(limits.output, Math.max(LEAST_OUTPUT, Math.floor(limits.output / 3))),
      };
      const input = Math.max(limits.input, LEAST_REMEMBERED_INPUT);
      stage.limits.set(call.model.name, { ...limits, input });
    }
  }
}
