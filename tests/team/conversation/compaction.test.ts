import { expect, test, vi } from "vitest";
import { ModelError } from "../../../src/team/model.ts";
import { estimateRequest } from "../../../src/team/requests/estimate.ts";
import { calls, isSummary, open, role, solo, TASK, textOf, trio } from "../harness.ts";

const SMALL = { contextWindow: 5000, maxOutputTokens: 1000 };

/** A cycle of 1 KB replies, whose summaries name the animals that they were shown. */
async function longTalk({ model = SMALL, maxTurns = 24, intercept = () => undefined } = {}) {
  let n = 0;
  const script = (request) => {
    const animals = [...new Set(textOf(request).match(/zebra|okapi/g))];
    return (
      intercept(request) ?? (isSummary(request) ? `Notes: ${animals}` : `Part ${++n}. `.repeat(120))
    );
  };
  const talk = await open("sop", trio({ cycle: true }), script, { model, team: { maxTurns } });
  const ofRoles = () => talk.model.requests.filter((request) => !isSummary(request));
  return { ...talk, ofRoles };
}

test("a long thread stays in the window, with its task, for few summaries", async () => {
  const { thread, model, ofRoles } = await longTalk();
  expect((await thread.say("ann", TASK)).reason).toContain("limit of 24 turns");
  for (const request of model.requests) expect(estimateRequest(request)).toBeLessThanOrEqual(4000);
  for (const request of ofRoles()) expect(textOf(request)).toContain("multiply a list");
  expect(textOf(ofRoles().at(-1))).toMatch(/summary of earlier messages.*Part 23\./s);
  expect(model.requests.filter(isSummary).length).toBeLessThanOrEqual(3);
});

test("a task larger than the window is clipped, and does not cost a summary each turn", async () => {
  const { thread, model, ofRoles } = await longTalk();
  await thread.say("ann", `@Troupe START ${"detail ".repeat(4000)} END`);
  expect(ofRoles()).toHaveLength(24);
  for (const request of ofRoles()) expect(textOf(request)).toMatch(/START.*END/s);
  expect(model.requests.filter(isSummary).length).toBeLessThanOrEqual(8);
});

test("when the server says that it is too long, it compacts, keeps the task and carries on", async () => {
  const intercept = (request) =>
    estimateRequest(request) > 3500 ? new ModelError("overflow", "Too long.") : undefined;
  const { thread, ofRoles, eventsOf } = await longTalk({ model: {}, intercept });
  expect((await thread.say("ann", TASK)).reason).toContain("limit of 24 turns");
  expect(textOf(ofRoles().at(-1))).toContain("multiply a list");
  expect((await eventsOf("call.ended")).filter(({ error }) => error)).toHaveLength(1);
});

test("a server for which everything is too long pauses the run", async () => {
  const { thread } = await longTalk({ intercept: () => new ModelError("overflow", "Too long.") });
  expect(await thread.say("ann", TASK)).toMatchObject({ status: "failed", modelCalls: 5 });
});

test("a summary waits out an outage", async () => {
  vi.stubEnv("TROUPE_TIME_SCALE", "0.01");
  let failures = 0;
  const intercept = (request) =>
    isSummary(request) && ++failures <= 8 ? new ModelError("transient", "Busy.") : undefined;
  const { thread, eventsOf } = await longTalk({ intercept });
  expect((await thread.say("ann", TASK)).status).not.toBe("failed");
  expect(await eventsOf("summary")).not.toEqual([]);
  expect(await eventsOf("outage.ended")).toHaveLength(1);
});

test("a summary that is always garbled is tried four times in all", async () => {
  const intercept = (request) =>
    isSummary(request) ? new ModelError("transient", "Busy.", { badReply: true }) : undefined;
  const { thread, model } = await longTalk({ intercept });
  expect((await thread.say("ann", TASK)).reason).toBe("Busy.");
  expect(model.requests.filter(isSummary)).toHaveLength(4);
});

test.each([
  ["an edit", (thread, id) => thread.edit(id, "mind the okapi"), "Notes: okapi"],
  ["a deletion", (thread, id) => thread.delete(id), "Notes:"],
])("%s drops the summaries that cover it", async (_, change, notes) => {
  const { thread, model, ofRoles } = await longTalk({ maxTurns: 14 });
  await thread.say("ann", "@Troupe budget=0.0001 multiply a list");
  const id = await thread.send("ann", "mind the zebra");
  await thread.say("ann", "@Troupe budget 3");
  expect(textOf(ofRoles().at(-1))).toContain("Notes: zebra");
  const before = model.requests.length;
  await change(thread, id);
  await thread.press("ann", "Resume");
  expect(model.requests.slice(before).map(textOf).join()).not.toContain("zebra");
  expect(textOf(ofRoles().at(-1))).toContain(notes);
});

test("a summary never skips what a colleague said in the same round", async () => {
  const run = async (context) => {
    await expect.poll(() => thread.transcript()).toContain("Bob: mind the okapi");
    for (let n = 0; n < 14; n++) await context.post(`Part ${n}. `.repeat(120));
    return context.ask();
  };
  const roles = [
    solo({ run }),
    role("Bob", "Warn", ["UserRequirement"]),
    role("Cy", "Sum", ["Work"]),
  ];
  const script = (request) =>
    request.caller === "Bob" || textOf(request).includes("okapi") ? "mind the okapi" : "nothing";
  const { thread, requestsOf } = await open("sop", roles, script, { model: SMALL });
  await thread.say("ann", TASK);
  expect(textOf(requestsOf("Cy").at(-1))).toContain("okapi");
});

test("a long tool loop lets its oldest results go", async () => {
  const read = {
    name: "read",
    description: "",
    parameters: {},
    run: async ({ n }) => `Page ${n}. `.repeat(300),
  };
  const replies = [...Array.from({ length: 10 }, (_, n) => calls("read", { n })), "Read."];
  const { thread, model } = await open(
    "sop",
    [solo({ tools: [read] })],
    { Alice: replies },
    { model: SMALL },
  );
  await thread.say("ann", TASK);
  expect(estimateRequest(model.requests.at(-1))).toBeLessThanOrEqual(4000);
  expect(textOf(model.requests.at(-1))).toMatch(/multiply a list.*left out, to fit.*Page 9/s);
});
