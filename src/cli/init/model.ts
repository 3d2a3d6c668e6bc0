import { confirm, log, select } from "@clack/prompts";
import { readEnvironment } from "../../config/environment.ts";
import type { Env } from "../../config/field.ts";
import { Findings } from "../../config/findings.ts";
import {
  type LocalServer,
  MODEL_VARIABLES,
  PROVIDERS,
  type Provider,
  type ProviderId,
} from "../../config/providers.ts";
import type { Server } from "../../config/settings-file/model-servers.ts";
import { readDefaultModel } from "../../config/settings-file/models.ts";
import { isWebAddress } from "../../config/values.ts";
import { note } from "../../ports/finding.ts";
import { DEFAULT_MODEL } from "../../team/definitions.ts";
import { listOf } from "../../team/text/text.ts";
import { isFault } from "../doctor/finding.ts";
import { checkModel } from "../doctor/models.ts";
import type { Changes, Setup } from "./env-file.ts";
import { answered, askAndCheck, askSecret, askText, showLink } from "./prompts.ts";

/** The variables that choose the default model's server. An earlier one wins. */
const PRECEDENCE = ["OPENAI_BASE_URL", ...MODEL_VARIABLES];
const OFFERED = (Object.keys(PROVIDERS) as ProviderId[]).filter((id) => PROVIDERS[id].variables);

interface Choice {
  server: Server;
  changes: Changes;
}

/** Gives the model that should now be the default, or nothing when the person changed nothing. */
export async function setUpModel(
  { env, save }: Setup,
  current: string | undefined,
): Promise<Server | undefined> {
  const unchanged = current
    ? { label: `Keep ${current}` }
    : { label: "None for now", hint: "a small embedded model runs on this machine" };
  const options = [
    ...OFFERED.map((id) => ({ value: id as string, label: PROVIDERS[id].name })),
    { value: "other", label: "Another server", hint: "any that speaks OpenAI's API" },
    { value: "keep", ...unchanged },
  ];
  const initialValue = current ? "keep" : undefined;
  const kind = await answered(
    select({ message: "Which model should it use?", options, initialValue }),
  );
  if (kind === "keep") return undefined;

  const id = OFFERED.find((each) => each === kind);
  const provider = id && PROVIDERS[id];
  if (provider?.keysPage) showLink(`Create a key at ${provider.name}:`, provider.keysPage);
  const { server, changes } = await askAndCheck<Choice>({
    ask(last) {
      if (!id || !provider) return askServer(env, last?.server);
      return provider.local
        ? askLocal(id, provider.local, env, last)
        : askProvider(provider, env, last?.server);
    },
    // A model that answers was entered rightly, and some teams can use it even without tools.
    check: async (choice) =>
      (await checkModel(DEFAULT_MODEL, choice.server)).map((finding) =>
        isFault(finding) ? note(finding.text) : finding,
      ),
    secretOf: (choice) => choice.server.apiKey,
  });

  const rank = PRECEDENCE.findIndex((name) => changes[name] !== undefined);
  const rivals = PRECEDENCE.slice(0, rank).filter((name) => env[name]?.trim());
  if (rivals.length > 0) {
    const message = `${listOf(rivals)} would win over this choice. Turn that into a comment in .env?`;
    if (!(await answered(confirm({ message })))) {
      // TROUPE_MODEL stays, or the server that wins would be asked for this one's model.
      const { TROUPE_MODEL: _model, ...rest } = changes;
      save(rest);
      log.warn("The default model stays as it was.");
      return undefined;
    }
  }
  save({ ...Object.fromEntries(rivals.map((name) => [name, undefined])), ...changes });
  return server;
}

async function askProvider(provider: Provider, env: Env, last?: Server): Promise<Choice> {
  const variable = provider.variables?.apiKey ?? "";
  // Beside OPENAI_BASE_URL, the saved key is another server's.
  const isForeign = variable === "OPENAI_API_KEY" && env.OPENAI_BASE_URL;
  const current = last?.apiKey ?? (isForeign ? undefined : env[variable]?.trim());
  const apiKey = await askSecret({ message: "API key", current });
  const model = await askText("Model", last?.model ?? provider.model);
  const TROUPE_MODEL = model === provider.model ? undefined : model;
  const changes = { [variable]: apiKey, TROUPE_MODEL };
  // The check uses the provider's other variables as a run would, such as its address.
  const alone = { ...env, ...Object.fromEntries(PRECEDENCE.map((name) => [name, ""])), ...changes };
  const server = readDefaultModel(readEnvironment(process.cwd(), alone, new Findings()));
  return { server: { baseUrl: provider.baseUrl, ...server, model, apiKey }, changes };
}

async function askLocal(
  id: ProviderId,
  local: LocalServer,
  env: Env,
  last?: Choice,
): Promise<Choice> {
  const { name, variables, model: usualModel } = PROVIDERS[id];
  const variable = variables?.baseUrl ?? "";
  const fallback = last?.changes[variable] ?? (env[variable] || local.usualAddress);
  const host = await askText(`${name}'s address`, fallback, (text) =>
    local.readAddress(text) ? undefined : "Give a host, host:port or an http:// address.",
  );
  const model = await askText(
    `Model, as \`${local.listCommand}\` names it`,
    last?.server.model ?? usualModel,
  );
  return {
    server: { model, baseUrl: local.readAddress(host), provider: id },
    changes: { [variable]: host, TROUPE_MODEL: model },
  };
}

async function askServer(env: Env, last?: Server): Promise<Choice> {
  const saved = {
    baseUrl: env.OPENAI_BASE_URL,
    apiKey: env.OPENAI_API_KEY,
    model: env.TROUPE_MODEL,
  };
  const known = last ?? (saved.baseUrl ? saved : undefined);
  const baseUrl = await askText("Its address, usually ending in /v1", known?.baseUrl, (text) =>
    isWebAddress(text) ? undefined : "Give an address that starts with https:// or http://.",
  );
  // A key is never offered to a server that it was not made for.
  const current = baseUrl === known?.baseUrl ? known.apiKey : undefined;
  const question = { message: "API key, if it needs one", current, optional: true };
  const apiKey = (await askSecret(question)) || undefined;
  const model = await askText("Model", known?.model);
  return {
    server: { model, baseUrl, apiKey },
    changes: { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: apiKey, TROUPE_MODEL: model },
  };
}
