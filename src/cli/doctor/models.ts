import { addToDay } from "../../app/day-meter.ts";
import type { ModelSettings, Settings } from "../../config/settings.ts";
import { createModel } from "../../models/index.ts";
import { DEFAULT_MODEL } from "../../team/definitions.ts";
import { mostTokens, piecesOf } from "../../team/input-bound.ts";
import type { ModelRequest } from "../../team/model.ts";
import { charge, type Spend, withSettlement } from "../../team/spend.ts";
import { type Check, type Finding, note, ok, wrongSetup } from "./finding.ts";

/** Long enough for a local server to load its model. */
const PATIENCE_MS = 120_000;
const BETTER_MODEL = "Run troupe init, or put a provider's key in .env.";
const TEST: ModelRequest = {
  caller: "Doctor",
  system: "This is a connection test.",
  messages: [{ role: "user", text: "Reply with the word OK." }],
  maxOutputTokens: 32,
};

export function modelChecks(settings: Settings): Check[] {
  const { models, embedded } = settings;
  // The database's own check reports a store that cannot be written.
  const count = (spend: Spend): Promise<void> =>
    addToDay(settings, { usd: charge(spend) }).catch(() => {});
  const checks = Object.entries(models).map(([name, model]) => ({
    subject: "Model",
    run: () => checkModel(name, model, count),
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

/** Makes one real call of a few tokens. Rejects with a ModelError. */
export async function checkModel(
  name: string,
  settings: ModelSettings,
  onSpend: (spend: Spend) => unknown = () => {},
): Promise<Finding[]> {
  const model = createModel(name, { timeoutMs: PATIENCE_MS, ...settings });
  const most = {
    inputTokens: mostTokens(piecesOf(model.name, TEST)),
    outputTokens: TEST.maxOutputTokens,
  };
  const { signal } = new AbortController();
  await withSettlement(model, most, () => model.complete(TEST, { signal }), onSpend);
  const called = name === DEFAULT_MODEL ? settings.model : `${settings.model} (${name})`;
  const findings = [ok(`${called} answers.`)];
  if (model.cost({ inputTokens: 1, outputTokens: 1 }) === undefined) {
    const remedy = `For costs in dollars, set models.${name}.price.`;
    findings.push(note(`Its price is not known, so budgets count its tokens. ${remedy}`));
  }
  return findings;
}
