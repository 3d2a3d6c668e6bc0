import { describe, expect, onTestFinished, test } from "vitest";
import { openDefaultModel } from "../../src/app/default-model.ts";
import { loadSettings } from "../../src/app/settings.ts";
import { startThread } from "../../src/app/test-thread.ts";
import { TOUR_TASK } from "../../src/app/tour.ts";
import { ConfigError } from "../../src/config/config-error.ts";
import type { Model } from "../../src/team/model.ts";
import {
  asking,
  GGUF,
  never,
  originalModel,
  startDeadServer,
  startHub,
  startRegistry,
  tempFolder,
} from "../models/embedded/harness.ts";
import { describeSandboxed } from "../support/sandbox.ts";

const QWEN = "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF";
const SMOL = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
const OFF = { TROUPE_EMBEDDED_MODEL: "off" };

function open(env: NodeJS.ProcessEnv, tour = false) {
  const { settings } = loadSettings({ cwd: tempFolder(), env });
  const lines: string[] = [];
  const log = (_details: object, line: string) => void lines.push(line);
  const logger = { debug: log, info: log, warn: log, error: log };
  const opened = openDefaultModel(settings, { logger, tour, env });
  onTestFinished(opened.close);
  return { ...opened, model: opened.model as Model, lines };
}

async function servers(repos: Parameters<typeof startHub>[0]) {
  const [hub, registry] = [await startHub(repos), await startRegistry()];
  return { hub, registry, env: { ...registry.env, HF_ENDPOINT: hub.url } };
}

test("a configured model leaves nothing to prepare", async () => {
  const { hub, env } = await servers({});
  const { model, ready, status } = open({
    ...env,
    OPENAI_API_KEY: "sk-test",
    TROUPE_MODEL: "mine",
  });
  await ready;
  expect([model, status()]).toEqual([undefined, { kind: "configured", name: "mine" }]);
  expect(hub.requests).toEqual([]);
});

describe("with no model set up", () => {
  test("the first that can be had answers, and the next start needs no network", async () => {
    const { hub, registry, env } = await servers({
      [`${SMOL}-GGUF`]: { "q4_k_m.gguf": Buffer.from("not a model") },
      [SMOL]: originalModel().files,
    });
    const first = open(env);
    expect(first.status().kind).toBe("preparing");
    expect((await first.model.complete(asking("Hello"), { signal: never })).text).toBe("Hello");
    expect(first.status()).toMatchObject({ kind: "embedded", name: "SmolLM2-1.7B-Instruct" });
    expect(first.model.notice).toMatch(/small model.*OPENAI_API_KEY/);
    expect(first.model.contextWindow).toBe(4096);
    expect(first.lines.filter((line) => line.includes("next model"))).toEqual([
      expect.stringMatching(/^Qwen.* answered 403/),
      expect.stringContaining("could not be loaded (Invalid magic)"),
    ]);
    expect(registry.tarballs.toSorted()).toEqual([
      expect.stringContaining(process.arch),
      "node-llama-cpp",
    ]);

    hub.requests.length = 0;
    registry.isDown = true;
    const second = open(env);
    await second.ready;
    expect([second.status().kind, hub.requests]).toEqual(["embedded", []]);
  });

  test("a call that waits for a download can be aborted, and so can the download", async () => {
    const { hub, env } = await servers({ [QWEN]: { "q4_k_m.gguf": GGUF } });
    hub.mishaps.push("hang");
    const { model, status, close, ready } = open(env);
    await expect.poll(() => status().progress).toBe(1000 / GGUF.length);
    expect(status().message).toContain("Downloading Qwen2.5-Coder-1.5B-Instruct");
    const stop = new AbortController();
    const reply = model.complete(asking("Hello"), { signal: stop.signal });
    stop.abort("finish");
    await expect(reply).rejects.toBe("finish");
    await close();
    await expect(ready).resolves.toBeUndefined();
  });

  test("a named model has no stand-in, and the terminal is told what to set", async () => {
    const { hub, registry, env } = await servers({ [QWEN]: { "q4_k_m.gguf": GGUF } });
    const { model, ready, status } = open({ ...env, TROUPE_EMBEDDED_MODEL: "acme/gone" });
    await expect(ready).rejects.toThrow(ConfigError);
    await expect(ready).rejects.toThrow(status().message);
    expect(status().message).toMatch(/acme\/gone: .* 403.*OPENAI_API_KEY.*TROUPE_EMBEDDED_MODEL/);
    await expect(model.complete(asking(TOUR_TASK), { signal: never })).rejects.toMatchObject({
      fault: "setup",
    });
    expect([hub.requests.length, registry.tarballs]).toEqual([1, []]);
  });

  test("nothing is downloaded when the runtime cannot be installed", async () => {
    const { hub, registry, env } = await servers({ [QWEN]: { "q4_k_m.gguf": GGUF } });
    registry.isDown = true;
    await expect(open(env).ready).rejects.toThrow("could not be installed (npm failed with E403)");
    expect([hub.requests.length, hub.downloads]).toEqual([1, []]);
  });

  test("offline, the tour stands in", async () => {
    const { env } = await servers({});
    const { model, ready, status } = open({ ...env, HF_ENDPOINT: await startDeadServer() }, true);
    await ready;
    expect(status()).toMatchObject({ kind: "scripted", name: "scripted tour" });
    expect(status().message?.match(/could not be reached/g)).toHaveLength(1);
    expect(model.notice).toContain("scripted");
  });
});

async function startTour(settings?: object) {
  const { model, ready, status } = open(OFF, true);
  await ready;
  const thread = await startThread({ team: "dev", model, settings });
  onTestFinished(thread.close);
  return { thread, model, message: status().message };
}

describeSandboxed("the tour", () => {
  test("fails real tests, repairs the code and is approved", async () => {
    const { thread } = await startTour();
    const { status, files } = await thread.say("Dana", `@Troupe ${TOUR_TASK}`);
    expect(thread.transcript().slice(1)).toEqual([
      expect.stringMatching(/^Alice: .*takes its middle/s),
      expect.stringMatching(/^Bob: .*Tests failed.*assert 3 == 2\.5/s),
      expect.stringMatching(/^Charlie: .*upper middle/s),
      expect.stringMatching(/^Alice: .*their mean/s),
      expect.stringMatching(/^Bob: .*Tests passed/s),
      expect.stringMatching(/^Charlie: .*nothing missing/s),
    ]);
    expect([status, files.length > 0]).toEqual(["finished", true]);
    expect(thread.posts().filter(({ text }) => text.includes("a scripted tour"))).toHaveLength(1);
  });
});

describe("the tour's script", () => {
  test("claims nothing without a sandbox, and refuses a follow-up", async () => {
    const { thread, message } = await startTour({ sandbox: { kind: "off" } });
    expect((await thread.say("Dana", `@Troupe ${TOUR_TASK}`)).status).toBe("finished");
    expect(thread.transcript().at(-1)).toContain("No test was run");
    expect(thread.transcript().join("\n")).not.toMatch(/approved|passed|failed/);
    expect(await thread.say("Dana", "@Troupe now in Rust")).toMatchObject({
      status: "failed",
      reason: expect.stringContaining(message ?? "?"),
    });
  });

  test.each(["write a parser", `${TOUR_TASK}\n\nand in Rust too`])("refuses %j", async (task) => {
    const { thread, message } = await startTour();
    expect(await thread.say("Dana", `@Troupe ${task}`)).toMatchObject({
      status: "failed",
      reason: expect.stringContaining(message ?? "?"),
    });
  });

  test("stops when pytest itself could not run", async () => {
    const { model } = await startTour();
    const thread = `[Dana, a person, sets the task]\n${TOUR_TASK}\n\n[Bob: WriteTest]\n❌ **Tests did not run:**`;
    const request = asking(thread, {
      caller: "Charlie",
      system: "You are Charlie, the team's Reviewer.",
    });
    await expect(model.complete(request, { signal: never })).rejects.toThrow("needs Python 3");
  });
});
