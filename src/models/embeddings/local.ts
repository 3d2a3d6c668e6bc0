import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { isAbsolute, join } from "node:path";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import type { Settings } from "../../config/settings.ts";
import { abortable } from "../abort.ts";
import { cacheFolder } from "../embedded/cache.ts";
import { installOnce } from "../embedded/npm-install.ts";

export interface LocalOptions {
  /** Wait out a first download. Otherwise a call soon fails, and the download goes on. */
  wait?: boolean;
  report?(step: string): void;
  /** For the cache's place, and for npm. */
  env?: NodeJS.ProcessEnv;
}

type Extractor = (text: string, options: object) => Promise<{ data: Float32Array }>;

/** The part of Transformers.js that is used. */
interface Runtime {
  env: { remoteHost: string; fetch: typeof fetch };
  pipeline(task: "feature-extraction", model: string, options: object): Promise<Extractor>;
}

/** The embedded chat model's runtime reads only GGUF, and small embedding models come as ONNX. */
const RUNTIME = "@huggingface/transformers";
const VERSION = "4.3.2";
const WAIT_MS = 15_000;
const RETRY_MS = 5 * 60_000;

/** An ONNX model in this process. It and its runtime are fetched at the first call, once. */
export function localEmbeddings(
  model: string,
  hub: Settings["embedded"],
  options: LocalOptions,
): (texts: string[], signal: AbortSignal) => Promise<Float32Array[]> {
  let loading: Promise<Extractor> | undefined;
  const ready = (): Promise<Extractor> => {
    loading ??= load(model, hub, options).catch((error) => {
      setTimeout(() => {
        loading = undefined;
      }, RETRY_MS).unref();
      throw error;
    });
    return options.wait ? loading : Promise.race([loading, giveUp(model)]);
  };
  return async (texts, signal) => {
    const extract = await abortable(signal, ready);
    const vectors: Float32Array[] = [];
    // One at a time: nothing is padded, and other threads get their turn in between.
    for (const text of texts) {
      await setImmediate(undefined, { signal });
      vectors.push((await extract(text, { pooling: "mean" })).data);
    }
    return vectors;
  };
}

async function giveUp(model: string): Promise<never> {
  await sleep(WAIT_MS, undefined, { ref: false });
  throw new Error(`${model} is still being fetched.`);
}

async function load(
  model: string,
  { hubUrl, hubToken }: Settings["embedded"],
  { env = process.env, report = () => {} }: LocalOptions,
): Promise<Extractor> {
  if (isAbsolute(model) && !existsSync(model)) {
    throw new Error("The folder in `embeddings.model` does not exist.");
  }
  const cache = cacheFolder(env);
  const runtime = await findRuntime(cache, env, report);
  if (hubUrl) runtime.env.remoteHost = hubUrl.replace(/\/*$/, "/");
  const headers: Record<string, string> = hubToken ? { authorization: `Bearer ${hubToken}` } : {};
  runtime.env.fetch = (url, init) => {
    const merged = new Headers(init?.headers);
    for (const [name, value] of Object.entries(headers)) merged.set(name, value);
    return fetch(url, { ...init, headers: merged });
  };
  const settings = {
    cache_dir: join(cache, "embeddings"),
    session_options: { intraOpNumThreads: 1 },
  };
  // The quantised weights are a quarter of the size, but not every model has them.
  for (const dtype of ["q8", "fp32"]) {
    const extractor = await runtime
      .pipeline("feature-extraction", model, { ...settings, dtype })
      .catch(() => undefined);
    if (extractor) return extractor;
  }
  throw new Error(
    `${model} could not be loaded. Check the network, and that \`embeddings.model\` has ONNX ` +
      "weights, as Xenova/all-MiniLM-L6-v2 has.",
  );
}

async function findRuntime(
  cache: string,
  env: NodeJS.ProcessEnv,
  report: (step: string) => void,
): Promise<Runtime> {
  const name = `transformers-${VERSION}-${process.platform}-${process.arch}`;
  const folder = join(cache, "runtime", name);
  const install = {
    folder,
    env,
    dependencies: { [RUNTIME]: VERSION },
    onStart: () => report(`Installing ${RUNTIME}, which runs the embedding model, once`),
  };
  const job = { signal: new AbortController().signal, report: () => {} };
  await installOnce(install, job).catch(({ message }: Error) => {
    throw new Error(`${RUNTIME} could not be installed (${message}).`);
  });
  try {
    return createRequire(join(folder, "package.json"))(RUNTIME);
  } catch {
    throw new Error(`${RUNTIME} could not be loaded. Delete ${folder} to install it again.`);
  }
}
