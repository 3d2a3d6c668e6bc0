import { ConfigError } from "../config/config-error.ts";
import { MODEL_VARIABLES_TEXT } from "../config/providers.ts";
import type { Settings } from "../config/settings.ts";
import type { ModelStatus } from "../console/views.ts";
import { abortable } from "../models/abort.ts";
import type { EmbeddedModel } from "../models/embedded/embedded-model.ts";
import { displayProgress, fractionOf, type Progress } from "../models/embedded/progress.ts";
import type { Logger } from "../ports/logger.ts";
import { type Model, ModelError } from "../team/model.ts";
import { tourModel } from "./tour.ts";

const BETTER_MODEL = `put ${MODEL_VARIABLES_TEXT} in .env (\`troupe init\` does it for you) and start again`;

const SMALL_MODEL_NOTICE =
  "A small model on this machine is answering, so expect slow replies and mistakes. " +
  `For a better one, ${BETTER_MODEL}.`;

const PREPARING_NOTICE =
  "The team will start once a small model has been set up on this machine. The first time, that " +
  "takes a few minutes.";

export interface DefaultModel {
  /** Undefined when the settings have a default. Its calls wait for `ready`. */
  model: Model | undefined;
  /** With no model to be had and no tour, rejects with a ConfigError. */
  ready: Promise<void>;
  status(): ModelStatus;
  close(): Promise<void>;
}

interface Options {
  logger: Logger;
  /** Whether the scripted tour stands in when no model can be had. */
  tour: boolean;
  progress?: NodeJS.WriteStream;
  /** For the cache's place and for npm. Left out, it is the process's. */
  env?: NodeJS.ProcessEnv;
}

/** Returns at once, and prepares the embedded model in the background if one is needed. */
export function openDefaultModel(settings: Settings, options: Options): DefaultModel {
  const configured = settings.models.default;
  if (configured) {
    const status = (): ModelStatus => ({ kind: "configured", name: configured.model });
    return { model: undefined, ready: Promise.resolve(), status, close: async () => {} };
  }

  const closing = new AbortController();
  let status: ModelStatus = { kind: "preparing", name: "embedded model", message: "Starting" };
  let embedded: EmbeddedModel | undefined;
  let current: Model | undefined;

  function giveUp(reason: string): void {
    const message =
      `No model is set up, and ${reason}. To get one, ${BETTER_MODEL}. ` +
      "Or set TROUPE_EMBEDDED_MODEL to a GGUF file, or to its name on Hugging Face.";
    current = options.tour ? tourModel(message) : undefined;
    status = { kind: "scripted", name: current?.name ?? "none", message };
    if (!options.tour) throw new ConfigError(message);
  }

  async function prepare(): Promise<void> {
    if (!settings.embedded.enabled) return giveUp("the embedded model is turned off");
    try {
      embedded = await openEmbedded(settings, options, closing.signal, (progress) => {
        status = { ...status, message: progress.step, progress: fractionOf(progress) };
      });
      current = embedded;
      status = { kind: "embedded", name: embedded.name, message: SMALL_MODEL_NOTICE };
    } catch (error) {
      if (closing.signal.aborted) return;
      giveUp(`the embedded model could not be had (${(error as Error).message})`);
    }
  }

  const ready = prepare();
  const settled = ready.catch(() => {});
  const model: Model = {
    get name() {
      return status.name;
    },
    get notice() {
      if (status.kind === "preparing") return PREPARING_NOTICE;
      return embedded ? SMALL_MODEL_NOTICE : current?.notice;
    },
    // A first request that turns out too long for the real window is refused as an overflow.
    get contextWindow() {
      return current?.contextWindow ?? 8192;
    },
    get maxOutputTokens() {
      return current?.maxOutputTokens ?? 2048;
    },
    vision: false,
    cost: () => 0,
    async complete(request, call) {
      await abortable(call.signal, () => settled);
      if (closing.signal.aborted) throw new ModelError("transient", "Troupe is stopping.");
      if (!current) throw new ModelError("setup", status.message ?? "");
      return current.complete(request, call);
    },
  };
  return {
    model,
    ready,
    status: () => status,
    async close() {
      closing.abort();
      await settled;
      await embedded?.close();
    },
  };
}

async function openEmbedded(
  { embedded }: Settings,
  { logger, progress: stream, env = process.env }: Options,
  signal: AbortSignal,
  onProgress: (progress: Progress) => void,
): Promise<EmbeddedModel> {
  const { openEmbeddedModel } = await import("../models/embedded/index.ts");
  const display = stream && displayProgress(stream);
  let step = "";
  try {
    return await openEmbeddedModel({
      model: embedded.model,
      hubUrl: embedded.hubUrl,
      hubToken: embedded.hubToken,
      env,
      signal,
      report(progress) {
        onProgress(progress);
        if (display) display.show(progress);
        else if (progress.step !== step) logger.info({}, `${progress.step}.`);
        step = progress.step;
      },
      onSkip(reason) {
        const skipped = `${reason}. Trying the next model`;
        if (display) display.show({ step: skipped });
        else logger.info({}, `${skipped}.`);
      },
    });
  } finally {
    display?.end();
  }
}
