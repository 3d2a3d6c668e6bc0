import { type Model, ModelError, type ModelRequest } from "../model.ts";
import { estimateRequest } from "../requests/estimate.ts";
import type { Limits, Runtime } from "../runtime/runtime.ts";
import { meteredCall } from "./call-model.ts";
import type { Call, CallResult } from "./meter.ts";

const OVERFLOW_ATTEMPTS = 5;
const SHRINK = 0.65;
/** A smaller limit is tried but not remembered, or every later turn would pay for a summary. */
const LEAST_REMEMBERED_INPUT = 1500;
const LEAST_OUTPUT = 1024;
/** Past this share of the input, tools and instructions leave no room for their own results. */
const MOST_FIXED_SHARE = 1 / 2;

type FittedCall = Omit<Call, "build"> & {
  build(limits: Limits): Promise<{ request: Omit<ModelRequest, "maxOutputTokens">; seen: number }>;
};

function statedLimits(model: Model): Limits {
  const output = Math.min(model.maxOutputTokens, Math.floor(model.contextWindow / 2));
  return { input: model.contextWindow - output, output };
}

export function limitsOf(runtime: Runtime, model: Model): Limits {
  return runtime.limits.get(model.name) ?? statedLimits(model);
}

/** Throws a ModelError when the model could not work with these tools. */
export function requireRoom(
  model: Model,
  { caller, system, tools }: Pick<ModelRequest, "caller" | "system" | "tools">,
): void {
  const { input, output } = statedLimits(model);
  const fixed = estimateRequest({ system, tools, messages: [] });
  if (fixed <= input * MOST_FIXED_SHARE) return;
  const [window, taken, kept] = [model.contextWindow, fixed, output].map((tokens) =>
    tokens.toLocaleString("en-US"),
  );
  throw new ModelError(
    "setup",
    `The context window of ${model.name}, ${window} tokens, is too small for this team: ` +
      `${caller}'s tools and instructions take about ${taken}, and ${kept} are kept for the reply. ` +
      (model.windowAdvice ?? "Use a model with a larger one."),
  );
}

/** Calls within the model's window, and builds a smaller request when the server says it is too long. */
export async function fittedCall(runtime: Runtime, call: FittedCall): Promise<CallResult> {
  const { model } = call;
  let shrunk: Limits | undefined;
  for (let attempt = 1; ; attempt++) {
    let limits = statedLimits(model);
    let tried = 0;
    const build: Call["build"] = async () => {
      const isKnown = (await model.checkWindow?.(runtime.signal)) ?? true;
      limits = shrunk ?? limitsOf(runtime, model);
      const { request, seen } = await call.build(limits);
      if (isKnown && request.tools && !request.expectsCall) requireRoom(model, request);
      tried = Math.min(limits.input, estimateRequest(request));
      return { request: { ...request, maxOutputTokens: limits.output }, seen };
    };
    try {
      return await meteredCall(runtime, { ...call, build });
    } catch (error) {
      const overflowed = error instanceof ModelError && error.fault === "overflow";
      if (!overflowed || attempt === OVERFLOW_ATTEMPTS) throw error;
      // Some servers count the output limit against the window, so both shrink.
      shrunk = {
        input: Math.floor(tried * SHRINK),
        output: Math.min(limits.output, Math.max(LEAST_OUTPUT, Math.floor(limits.output / 3))),
      };
      const input = Math.max(shrunk.input, LEAST_REMEMBERED_INPUT);
      runtime.limits.set(model.name, { ...shrunk, input });
    }
  }
}
