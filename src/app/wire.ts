import { builtInTeams } from "../bots/index.ts";
import { MODEL_VARIABLES_TEXT } from "../config/providers.ts";
import type { Settings } from "../config/settings.ts";
import { createModel, loadModelClients } from "../models/served/index.ts";
import { withoutSecretsInFiles } from "../redaction/files.ts";
import { createRedactor } from "../redaction/redact.ts";
import { DEFAULT_MODEL } from "../team/definitions.ts";
import { type Model, ModelError } from "../team/model.ts";
import type { ServicePorts } from "../threads/host.ts";
import { type Placement, Service } from "../threads/runner/service.ts";
import { createWorkbenches, type Workbenches } from "../tools/workbenches.ts";
import { createRedactingEmbedder } from "./embedder.ts";
import { privatePaths } from "./private-paths.ts";

const NO_MODEL = `No model is set up. Put ${MODEL_VARIABLES_TEXT} in .env, or describe \`models.default\` in troupe.yaml.`;

export interface Wiring
  extends Pick<ServicePorts, "store" | "chats" | "teams" | "logger" | "onEvent">,
    Placement {
  settings: Settings;
  /** Kept out of the sandbox's sight. */
  settingsFile?: string | undefined;
  /** The same, where `settings.dataDir` is only this process's part of it. */
  wholeDataDir?: string;
  /** These take the place of the settings' models of the same name. */
  models?: Record<string, Model> | undefined;
  /** Asked once, and only when a run needs the default model and there is none. */
  fallbackModel?: () => Model | undefined;
  /** In place of the ones that the settings describe. They are closed with the rest. */
  workbenches?: Workbenches | undefined;
}

export interface Troupe {
  service: Service;
  workbenches: Workbenches;
  /** Leaves the store open. */
  stop(): Promise<void>;
}

/** Joins the service to real models and tools, and connects it. */
export async function startTroupe({
  settings,
  settingsFile,
  models,
  fallbackModel,
  workbenches: given,
  scheduler,
  isWorker,
  wholeDataDir = settings.dataDir,
  ...ports
}: Wiring): Promise<Troupe> {
  await loadModelClients(Object.values(settings.models));
  const hidden = privatePaths(wholeDataDir, settingsFile);
  const embedder = createRedactingEmbedder(settings);
  const workbenches = given ?? createWorkbenches(settings, { hidden, embedder });
  const service = new Service(
    withoutSecretsInFiles({
      ...ports,
      builtInTeams,
      settings,
      model: modelFinder(settings, models, fallbackModel),
      openWorkbench: workbenches.open,
      async openGitHub(name: string, signal: AbortSignal) {
        const { openGitHub } = await import("./github.ts");
        const repo = settings.repos[name];
        return repo && openGitHub({ name, settings: repo }, signal);
      },
      redact: createRedactor(settings.secrets),
    }),
    { scheduler, isWorker },
  );
  const stop = async (): Promise<void> => {
    await service.stop();
    await workbenches.close();
  };
  try {
    await service.start();
  } catch (error) {
    await stop();
    throw error;
  }
  return { service, workbenches, stop };
}

function modelFinder(
  settings: Settings,
  given: Record<string, Model> = {},
  fallback?: () => Model | undefined,
): (name: string) => Model {
  const models = new Map(Object.entries(given));
  return (name) => {
    const described = Object.hasOwn(settings.models, name) && settings.models[name];
    const model =
      models.get(name) ??
      (described ? createModel(name, described) : name === DEFAULT_MODEL && fallback?.());
    if (!model) {
      const missing = `There is no model called "${name}". Add it under \`models\` in the settings.`;
      throw new ModelError("setup", name === DEFAULT_MODEL ? NO_MODEL : missing);
    }
    models.set(name, model);
    return model;
  };
}
