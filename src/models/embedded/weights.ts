import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, rm, stat } from "node:fs/promises";
import { basename, isAbsolute, join } from "node:path";
import { requireSpace, sizeOf, withLock } from "./cache.ts";
import { type Hub, type HubFile, partOf } from "./hub.ts";
import type { Job } from "./progress.ts";

const HUB_NAME = /^(\w[\w.-]*\/\w[\w.-]*)(?:[:/](\w[\w.+-]*))?$/;
const QUANTISATIONS = ["q4_k_m", "q4_0", "q5_k_m", "q8_0"];
const DESCRIPTIONS = ["config.json", "tokenizer.json", "tokenizer_config.json"];
/** Of the bfloat16 weights' size. */
const CONVERTED_SHARE = 0.54;

/** Gives the path of a GGUF file, once it has been downloaded or converted if need be. */
type Fetch = () => Promise<string>;

export interface ModelCache {
  folder: string;
  /** Called only when the network is needed. */
  hub(): Hub;
}

/** What people call the model that a Hugging Face name, a file or a folder holds. */
export function displayName(source: string): string {
  const name = basename(HUB_NAME.exec(source)?.[1] ?? source);
  return name.replace(/[.-]gguf$/i, "");
}

function cachedPath(cache: string, source: string): string {
  return join(cache, "models", source.replace(/[:/]/g, "--"), "model.gguf");
}

export function isCached(cache: string, source: string): boolean {
  return existsSync(cachedPath(cache, source));
}

/** Finds out cheaply whether a model can be had, and leaves the slow part for later. */
export async function findWeights(
  source: string,
  modelCache: ModelCache,
  job: Job,
): Promise<Fetch> {
  if (isAbsolute(source)) return findOnDisk(source, modelCache.folder, job);
  const [, repo, wanted] = HUB_NAME.exec(source) ?? [];
  if (!repo)
    throw new Error("that is neither a Hugging Face name, such as owner/model, nor a path");
  const target = cachedPath(modelCache.folder, source);
  if (existsSync(target)) return async () => target;

  const hub = modelCache.hub();
  const files = await hub.list(repo, job.signal);
  const gguf = chooseGguf(files, wanted);
  const name = displayName(source);
  if (gguf) return once(target, job, () => download(hub, [[gguf, target]], name, job));
  const weights = files.filter((file) => file.name.endsWith(".safetensors"));
  if (weights.length === 0) throw new Error("it has neither a GGUF file nor safetensors weights");
  const descriptions = files.filter((file) => DESCRIPTIONS.includes(file.name));

  return once(target, job, async () => {
    const folder = join(target, "../original");
    const placed = (file: HubFile): [HubFile, string] => [file, join(folder, file.name)];
    await mkdir(folder, { recursive: true });
    // A model that cannot be converted is found out before its weights are downloaded.
    for (const file of descriptions) await hub.download(...placed(file), job.signal, () => {});
    await (await import("./llama-layout.ts")).readLayout(folder);
    await download(hub, weights.map(placed), name, job, CONVERTED_SHARE);
    await convertFolder(folder, target, name, job);
    await rm(folder, { recursive: true });
  });
}

async function findOnDisk(path: string, cache: string, job: Job): Promise<Fetch> {
  const found = await stat(path).catch(() => undefined);
  if (!found) throw new Error("there is no such file or folder");
  if (!found.isDirectory()) return async () => path;
  const files = await Promise.all(
    (await readdir(path))
      .filter((name) => /\.(gguf|safetensors)$/i.test(name))
      .map(async (name) => {
        const { size, mtimeMs } = await stat(join(path, name));
        return { name, size, mtimeMs };
      }),
  );
  const gguf = chooseGguf(files);
  if (gguf) return async () => join(path, gguf.name);
  if (!files.some(({ name }) => name.endsWith(".safetensors"))) {
    throw new Error("that folder has neither a GGUF file nor safetensors weights");
  }
  const version = createHash("sha256").update(JSON.stringify([path, files]));
  const target = cachedPath(cache, `folder/${version.digest("hex").slice(0, 16)}`);
  return once(target, job, () => convertFolder(path, target, displayName(path), job));
}

/** Another process may have made the file while this one waited for the lock. */
function once(target: string, job: Job, make: () => Promise<void>): Fetch {
  return async () => {
    if (existsSync(target)) return target;
    await withLock(join(target, ".."), job, async () => existsSync(target) || make());
    return target;
  };
}

/** Passes over image encoders, and models that are split into several files. */
function chooseGguf<File extends { name: string; size: number }>(
  files: File[],
  wanted?: string,
): File | undefined {
  const ggufs = files
    .filter(({ name }) => /\.gguf$/i.test(name) && !/mmproj|-\d+-of-\d+\./i.test(name))
    .sort((a, b) => a.size - b.size);
  const named = (part: string): File | undefined =>
    ggufs.find(({ name }) => name.toLowerCase().includes(part.toLowerCase()));
  if (!wanted) return QUANTISATIONS.map(named).find(Boolean) ?? ggufs[0];
  const file = named(wanted);
  if (file) return file;
  const choices = ggufs.map(({ name }) => name).join(", ") || "none";
  throw new Error(`it has no GGUF file with "${wanted}" in its name (it has ${choices})`);
}

async function download(
  hub: Hub,
  files: [HubFile, string][],
  name: string,
  job: Job,
  spareShare = 0,
): Promise<void> {
  const total = files.reduce((sum, [file]) => sum + file.size, 0);
  let needed = total * (1 + spareShare);
  for (const [file, path] of files)
    needed -= (await sizeOf(path)) + (await sizeOf(partOf(file, path)));
  let before = 0;
  for (const [file, path] of files) {
    if (before === 0) await requireSpace(join(path, ".."), needed);
    await hub.download(file, path, job.signal, (done) =>
      job.report({ step: `Downloading ${name}, once`, done: before + done, total }),
    );
    before += file.size;
  }
}

async function convertFolder(from: string, to: string, name: string, job: Job): Promise<void> {
  const { convert } = await import("./convert.ts");
  await convert(from, to, job.signal, (done, total) =>
    job.report({ step: `Converting ${name} to 8 bits, once`, done, total }),
  );
}
