import { mkdtemp, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { LocalThread } from "../../../src/app/local-thread.ts";
import { createLogger } from "../../../src/app/logger.ts";
import { loadSettings } from "../../../src/app/settings.ts";
import { scriptedModel } from "../../../src/app/testing.ts";
import { openSqliteStore } from "../../../src/store/sqlite/open.ts";
import { fold } from "../../../src/team/log/fold.ts";
import { rebuildRequest } from "../../../src/team/requests/request-record.ts";
import { RequestRecorder } from "../../../src/team/requests/request-recorder.ts";
import { defineTeam } from "../../../src/team/teams/team-faults.ts";
import { clip } from "../../../src/team/text/text.ts";
import { calls, gate, isSummary, open, role, route, solo, TASK, textOf, trio } from "../harness.ts";

async function rebuilt(thread, files) {
  const events = await thread.events();
  const started = events.filter(({ type }) => type === "call.started");
  return started.map(({ seq }) => rebuildRequest(events, seq, files));
}

const lookUp = { name: "look_up", description: "", parameters: {}, run: async () => "42" };

test("requests are rebuilt as sent, through a tool loop, an edit and a restart", async () => {
  const held = gate();
  const { thread, model } = await open("llm", [solo({ tools: [lookUp] })], {
    Supervisor: [route("Alice"), route("FINISH")],
    Alice: [calls("look_up", { text: "x" }), held.step, calls("look_up", { n: 2 }), "It is 42."],
  });
  const task = await thread.send("ann", TASK);
  await held.reached;
  await thread.edit(task, `${TASK} of floats`);
  await thread.send("ben", "be quick");
  await thread.restart();
  expect((await thread.settled()).status).toBe("finished");
  expect(await rebuilt(thread)).toEqual(model.requests);
  expect(textOf(model.requests[1])).not.toContain("of floats");
  expect(textOf(model.requests[3])).toContain("of floats");
});

test("an image is a reference to the stored file", async () => {
  const { thread, model } = await open("sop", [solo()], () => "A cat.", {
    model: { vision: true },
  });
  const bytes = Buffer.from("picture bytes");
  await thread.say("ann", TASK, [{ name: "cat.png", mediaType: "image/png", bytes }]);
  const [{ key }] = model.requests[0].messages[0].images;
  expect(await rebuilt(thread, new Map([[key, bytes]]))).toEqual(model.requests);
  expect(JSON.stringify(await thread.events())).not.toContain(bytes.toString("base64"));
});

test("a deleted message is gone from the log, clipped, summarised or passed on by code", async () => {
  let turn = 0;
  const quoting = {
    run: (c) => c.ask("Mind this: {it}", { inputs: { it: clip(c.instruction, 150) } }),
  };
  const roles = [role("Alice", "A", ["UserRequirement", "B"]), role("Bob", "B", ["A"], quoting)];
  const { thread, model } = await open(
    "sop",
    roles,
    (request) =>
      isSummary(request) ? "They want a zebra, it seems." : `Part ${++turn}. `.repeat(120),
    { model: { contextWindow: 5000, maxOutputTokens: 1000 }, team: { maxTurns: 12 } },
  );
  const long = Array.from({ length: 900 }, (_, n) => `zebra🦓${n}`).join(" ");
  const file = { name: "notes.txt", bytes: Buffer.from(`${long} again\n`) };
  const task = await thread.send("ann", `@Troupe ${long}`, [file]);
  await thread.settled();
  expect(model.requests.some(isSummary)).toBe(true);
  expect(await rebuilt(thread)).toEqual(model.requests);

  await thread.delete(task);
  await thread.settled();
  const requests = await rebuilt(thread);
  expect(JSON.stringify(requests)).not.toContain("zebra");
  expect(textOf(requests[0])).toContain("(deleted)");
  expect(JSON.stringify(await thread.events())).not.toContain("zebra");
});

test("what an edit adds to a message is erased with it", async () => {
  const { thread } = await open("sop", [solo({ tools: [lookUp] })], {
    Alice: [
      async () => {
        await thread.edit(await task, `${TASK} for the zebra`);
        return calls("look_up");
      },
      "Done.",
    ],
  });
  const task = thread.send("ann", TASK);
  await task;
  await thread.settled();
  expect(JSON.stringify(await rebuilt(thread))).toContain("zebra");
  await thread.delete(await task);
  await thread.settled();
  expect(JSON.stringify(await thread.events())).not.toContain("zebra");
});

test("any series of requests is rebuilt exactly", () => {
  const said = ["ok", "make it blue", "make it blue and round, please\n\n[really]"];
  const fragment = fc.oneof(
    fc.constantFrom(...said, "\n\n[", "\n", " ", clip(said[2].repeat(9), 40)),
    fc.string(),
  );
  const text = fc.array(fragment, { maxLength: 6 }).map((parts) => parts.join(""));
  const turn = fc.record({ role: fc.constantFrom("user", "assistant"), text });
  const change = fc.record({
    keep: fc.nat(4),
    more: text,
    turns: fc.array(turn, { maxLength: 3 }),
  });
  fc.assert(
    fc.property(fc.array(change, { maxLength: 6 }), (changes) => {
      const person = { id: "ann", name: "ann" };
      const events = said.map((each, n) => ({
        type: "message",
        seq: n + 1,
        message: { id: `m${n}`, from: "ann", person, causeBy: "HumanMessage", text: each },
      }));
      const state = fold(events);
      const recorder = new RequestRecorder();
      let messages = [];
      for (const { keep, more, turns } of changes) {
        const grown = (each, n) => (n === keep - 1 ? { ...each, text: each.text + more } : each);
        messages = [...messages.slice(0, keep).map(grown), ...turns];
        const request = { caller: "Alice", system: "Be brief.", messages, maxOutputTokens: 9 };
        const { record, logged } = recorder.record(request, state);
        const seq = events.length + 1;
        events.push({ type: "call.started", seq, role: "Alice", seen: 3, request: record });
        logged(seq);
        expect(rebuildRequest(events, seq)).toEqual(request);
      }
      expect(rebuildRequest(events, 1)).toBeUndefined();
    }),
    { seed: 7, numRuns: 300 },
  );
});

test("a hundred turns of 1 KB take under 0.4 MB", async () => {
  const folder = await mkdtemp(join(tmpdir(), "troupe-size-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const roles = trio();
  roles[0].watch.push("Review");
  let turn = 0;
  const model = scriptedModel(({ caller }) =>
    caller === "Supervisor" ? route("Alice") : `Step ${++turn}: `.padEnd(1024, `word${turn} `),
  );
  const store = await openSqliteStore(folder);
  const { settings } = loadSettings({ cwd: folder, env: {} });
  const teams = new Map([["crew", defineTeam({ name: "crew", roles, maxTurns: 100 })]]);
  const wiring = {
    store,
    settings,
    teams,
    models: { default: model },
    logger: createLogger([], "warn"),
  };
  const thread = new LocalThread(wiring, { platform: "test" });
  await thread.start();
  await thread.requestRun({
    author: { id: "ann", name: "ann" },
    task: "count",
    why: "library",
    fixed: { team: "crew", budget: 50 },
  });
  expect((await thread.settled()).modelCalls).toBe(133);
  const events = await store.events((await store.threadAt("test", thread.address)).id);
  const last = events.filter(({ type }) => type === "call.started").slice(-4);
  expect(last.map(({ seq }) => rebuildRequest(events, seq))).toEqual(model.requests.slice(-4));
  await thread.stop();
  await store.close();
  expect((await stat(join(folder, "troupe.db"))).size).toBeLessThan(400_000);
});
