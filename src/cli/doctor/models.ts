import { addToDay, costOutsideRuns } from "../../app/day-meter.ts";
import type { ModelSettings, Settings } from "../../config/settings.ts";
import { createModel } from "../../models/served/index.ts";
import { type Finding, failed, note, ok, wrongSetup } from "../../ports/finding.ts";
import { DEFAULT_MODEL } from "../../team/definitions.ts";
import type { Model } from "../../team/model.ts";
import { mostTokens, piecesOf } from "../../team/requests/input-bound.ts";
import { type Spend, withSettlement } from "../../team/spend.ts";
import type { Check } from "./finding.ts";
import { type Ask, tryToolCall } from "./tool-call.ts";

/** Long enough for a local server to load its model. */
const PATIENCE_MS = 120_000;
const BETTER_MODEL = "Run troupe init, or put a provider's key in .env.";
/** Room for a short thought before the call. */
const TEST_OUTPUT_TOKENS = 2048;
/** What the tools of the `fix` team need. */
const LEAST_WINDOW = 8192;

export function modelChecks(settings: Settings): Check[] {
  const { models, embedded } = settings;
  // The database's own check reports a store that cannot be written.
  const count = (model: string, spend: Spend): Promise<void> =>
    addToDay(settings, { cost: costOutsideRuns(model, spend) }).catch(() => {});
  const checks = Object.entries(models).map(([name, model]) => ({
    subject: "Model",
    run: () => checkModel(name, model, (spend) => count(model.model, spend)),
  }));
  if (models[DEFAULT_MODEL]) return checks;
  const which = embedded.model ? `the embedded model ${embedded.model}` : "a small embedded model";
  const finding = embedded.enabled
    ? note(
        `None is set up, so ${which} will be used, and fetched at first use if need be. ${BETTER_MODEL}`,
      )
    : wrongSetup(`None is set up, and the embedded model is off. ${BETTER_MODEL}`);
  return [{ subject: "Model", run: async () => [finding] }, ...checks];
}

function windowFinding({ contextWindow, windowAdvice }: Model): Finding {
  const window = `Its context window is ${contextWindow.toLocaleString("en-US")} tokens`;
  if (contextWindow >= LEAST_WINDOW) return ok(`${window}.`);
  return note(`${window}, which is too small for teams with tools, such as fix. ${windowAdvice}`);
}

/** Makes two real calls of a few tokens. Rejects with a ModelError. */
export async function checkModel(
  name: string,
  settings: ModelSettings,
  onSpend: (spend: Spend) => unknown = () => {},
): Promise<Finding[]> {
  const model = createModel(name, { timeoutMs: PATIENCE_MS, ...settings });
  const { signal } = new AbortController();
  const ask: Ask = async (fields) => {
    await model.checkWindow?.(signal);
    const maxOutputTokens = Math.min(TEST_OUTPUT_TOKENS, model.maxOutputTokens);
    const request = { ...fields, caller: "Doctor", maxOutputTokens };
    const inputTokens = mostTokens(piecesOf(model.name, request));
    const most = { inputTokens, outputTokens: maxOutputTokens };
    return withSettlement(model, most, () => model.complete(request, { signal }), onSpend);
  };
  const fault = await tryToolCall(ask);
  const called = name === DEFAULT_MODEL ? settings.model : `${settings.model} (${name})`;
  const other = settings.tools === "text" ? "" : `set models.${name}.tools to text, or `;
  const findings = [
    fault
      ? failed(`${called} answers, but ${fault}. For teams with tools, ${other}use another model.`)
      : ok(`${called} answers, and calls tools.`),
    windowFinding(model),
  ];
  if (model.cost({ inputTokens: 1, outputTokens: 1 }) === undefined) {
    const remedy = `For costs in dollars, set models.${name}.price.`;
    findings.push(note(`Its price is not known, so budgets count its tokens. ${remedy}`));
  }
  return findings;
}
