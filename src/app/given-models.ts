import { fromLangChain, type LangChainChatModel } from "../models/langchain/index.ts";
import { DEFAULT_MODEL } from "../team/definitions.ts";
import type { Model } from "../team/model.ts";
import { isRecord } from "../team/text/text.ts";

export interface GivenModels {
  /** The default model: one of Troupe's, or a LangChain chat model. */
  model?: Model | LangChainChatModel;
  /** The models that roles name. */
  models?: Record<string, Model | LangChainChatModel>;
}

export function modelsOf({ model, models }: GivenModels): Record<string, Model> {
  const given = Object.entries({
    ...(model !== undefined && { [DEFAULT_MODEL]: model }),
    ...models,
  });
  return Object.fromEntries(given.map(([name, each]) => [name, asModel(name, each)]));
}

function asModel(name: string, model: Model | LangChainChatModel): Model {
  if (!isRecord(model) || !("complete" in model || "invoke" in model)) {
    throw new TypeError(
      `The model "${name}" must be a LangChain chat model, or have a \`complete\` method. ` +
        "To choose a model by its name, set TROUPE_MODEL or describe it under `models` in troupe.yaml.",
    );
  }
  return "complete" in model ? (model as Model) : fromLangChain(model);
}
