import { mkdirSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Hub } from "../../../src/models/embedded/hub.ts";
import type { Job } from "../../../src/models/embedded/progress.ts";
import { findWeights } from "../../../src/models/embedded/weights.ts";
import { GGUF, never, originalModel, startHub, tempFolder, writeFolder } from "./harness.ts";

async function setUp(files: Record<string, Buffer> = { "tiny-q4_k_m.gguf": GGUF }) {
  const hub = await startHub({ "acme/tiny": files });
  const cache = tempFolder();
  const modelCache = { folder: cache, hub: () => new Hub(hub.url, "hf_secret") };
  const get = async (source = "acme/tiny", job: Partial<Job> = {}) =>
    (await findWeights(source, modelCache, { signal: never, report() {}, ...job }))();
  return { hub, get, folder: join(cache, "models/acme--tiny") };
}

describe("downloading", () => {
  test("happens once, and the token goes to the hub alone", async () => {
    const { hub, get, folder } = await setUp();
    expect(readFileSync(await get()).equals(GGUF)).toBe(true);
    await get();
    expect(hub.requests.map(({ token }) => token)).toEqual(Array(2).fill("Bearer hf_secret"));
    expect(hub.downloads).toEqual([{ name: "tiny-q4_k_m.gguf" }]);
    expect(readdirSync(folder)).toEqual(["model.gguf"]);
  });

  test.each([
    ["acme/tiny", "tiny-Q4_K_M.gguf"],
    ["acme/tiny:q8_0", "tiny-Q8_0.gguf"],
    ["acme/tiny/tiny-f16.gguf", "tiny-f16.gguf"],
  ])("%s means %s", async (source, name) => {
    const names = ["mmproj-q4_k_m", "tiny-q4_k_m-00001-of-00002", "../q4_k_m", "tiny-f16"];
    const files = [...names, "tiny-Q8_0", "tiny-Q4_K_M"].map((stem) => [`${stem}.gguf`, GGUF]);
    const { hub, get } = await setUp(Object.fromEntries(files));
    await get(source);
    expect(hub.downloads).toEqual([{ name }]);
  });

  test.each([
    ["acme/tiny:q2_k", 'no GGUF file with "q2_k" in its name (it has tiny-q4_k_m.gguf)'],
    ["acme/../tiny", "neither a Hugging Face name"],
    ["tiny", "neither a Hugging Face name"],
    ["acme/other", "answered 403"],
  ])("%s is explained", async (source, reason) => {
    await expect((await setUp()).get(source)).rejects.toThrow(reason);
  });

  test.each([undefined, "whole"] as const)("carries on after a stop (%s)", async (mishap) => {
    const { hub, get, folder } = await setUp();
    hub.mishaps.push("hang", ...(mishap ? [mishap] : []));
    const stop = new AbortController();
    const job = { signal: stop.signal, report: () => stop.abort() };
    await expect(get("acme/tiny", job)).rejects.toThrow("aborted");
    expect(readdirSync(folder)).toEqual([expect.stringMatching(/\.part$/)]);
    expect(readFileSync(await get()).equals(GGUF)).toBe(true);
    expect(hub.downloads.at(-1)?.range).toBe("bytes=1000-");
  });

  test("outlasts a broken connection and a busy server", async () => {
    const { hub, get } = await setUp();
    hub.mishaps.push("cut", 503);
    expect(readFileSync(await get()).equals(GGUF)).toBe(true);
  });

  test.each([
    [[403], "answered 403"],
    [[500, 500, 500], "kept failing"],
    [["damage"], "arrived damaged"],
  ] as const)("gives up after %j, and a later try succeeds", async (mishaps, reason) => {
    const { hub, get } = await setUp();
    hub.mishaps.push(...mishaps);
    await expect(get()).rejects.toThrow(reason);
    expect(hub.downloads).toHaveLength(mishaps.length);
    expect(readFileSync(await get()).equals(GGUF)).toBe(true);
  });

  test("is shared by two starts at once, and not held up by a dead one", async () => {
    const { hub, get, folder } = await setUp();
    mkdirSync(join(folder, ".lock"), { recursive: true });
    utimesSync(join(folder, ".lock"), 1, 1);
    const [first, second] = await Promise.all([get(), get()]);
    expect(first).toBe(second);
    expect(hub.downloads).toHaveLength(1);
  });

  test("converts original weights, and keeps only the result", async () => {
    const { get, folder } = await setUp(originalModel().files);
    expect(readFileSync(await get(), "latin1")).toMatch(/^GGUF/);
    expect(readdirSync(folder)).toEqual(["model.gguf"]);
  });

  test("leaves alone weights that could not be converted", async () => {
    const { hub, get } = await setUp(originalModel({ model_type: "gemma" }).files);
    await expect(get()).rejects.toThrow("config.json has another model_type");
    expect(hub.downloads.map(({ name }) => name)).not.toContain("model.safetensors");
  });

  test("names a bad address or token without quoting it", () => {
    expect(() => new Hub("mirror.example", undefined)).toThrow("HF_ENDPOINT must be an address");
    expect(() => new Hub(undefined, "hf_one\nhf_two")).toThrow(/^HF_TOKEN holds (?!.*hf_one)/);
  });
});

test("a file or a folder is read where it is", async () => {
  const { hub, get } = await setUp();
  const folder = writeFolder(tempFolder(), { "mine.gguf": GGUF });
  expect(await get(folder)).toBe(join(folder, "mine.gguf"));
  expect(await get(join(folder, "mine.gguf"))).toBe(join(folder, "mine.gguf"));
  const original = writeFolder(tempFolder(), originalModel().files);
  expect(readFileSync(await get(original), "latin1")).toMatch(/^GGUF/);
  await expect(get(join(folder, "gone"))).rejects.toThrow("no such file or folder");
  await expect(get(tempFolder())).rejects.toThrow("neither a GGUF file nor safetensors");
  expect(hub.requests).toEqual([]);
});
