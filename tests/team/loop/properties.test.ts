import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scriptedModel, startThread } from "../../../src/app/testing.ts";
import type { Event, Logged } from "../../../src/team/log/events.ts";
import { apply, fold } from "../../../src/team/log/fold.ts";
import { readChoice } from "../../../src/team/supervisor/choice.ts";
import { calls, trio } from "../harness.ts";

const NAMES = ["Bob", "Bob Jr", "Chart Generator", "José", "QA", "HUMAN", "FINISH"];
const OPTIONS = NAMES.map((name) => ({ name }));
const said = (text) => ({ text, toolCalls: [], cutOff: false });
const called = (args) => ({
  ...said(""),
  toolCalls: [{ id: "1", name: "route", arguments: args }],
});

test("any routing answer gives a valid name or a fault", () => {
  const next = fc.oneof(fc.jsonValue(), fc.constant({ toString: 1 }));
  const answer = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.json(),
    next.map((each) => JSON.stringify({ next: each })),
  );
  fc.assert(
    fc.property(answer, fc.constantFrom(said, called), (text, as) => {
      const choice = readChoice(as(text), OPTIONS);
      expect("next" in choice ? NAMES.includes(choice.next) : choice.fault !== "").toBe(true);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a name is found however it is wrapped, and whatever the reason says", () => {
  const spelling = fc.constantFrom(
    (name) => name,
    (name) => name.toUpperCase(),
    (name) => ` ${name.toLowerCase()} `,
  );
  const wrapping = fc.constantFrom(
    (next) => said(next),
    (next) => said(`**${next}**.`),
    (next) => said(`Next: ${next}\nbecause Bob and QA are busy`),
    (next) => said(`{next: '${next}'}`),
    (next, reason) => called(JSON.stringify({ reason, next })),
    (next, reason) => said(`Sure:\n\`\`\`json\n${JSON.stringify({ next, reason })}\n\`\`\``),
    (next, reason) => said(JSON.stringify({ name: "route", arguments: { next, reason } })),
  );
  fc.assert(
    fc.property(
      fc.constantFrom(...NAMES),
      spelling,
      wrapping,
      fc.string(),
      (name, spell, wrap, reason) => {
        expect(readChoice(wrap(spell(name), reason), OPTIONS)).toMatchObject({ next: name });
      },
    ),
    { seed: 2, numRuns: 1000 },
  );
});

const look = {
  name: "look",
  description: "",
  parameters: {},
  repeatable: true,
  run: async () => "seen",
};

/** Plays one run, restarting the service in the middle of the calls with these numbers. */
async function play(mode, crashes) {
  const roles = trio({ cycle: true }).map((each) => ({
    ...each,
    actions: [{ ...each.actions[0], tools: [look] }],
  }));
  let restarted = Promise.resolve();
  const model = scriptedModel(({ caller, messages }) => {
    if (crashes.includes(model.requests.length)) {
      restarted = thread.restart();
      return new Promise(() => {});
    }
    if (caller === "Supervisor") return "Bob";
    return messages.at(-1).role === "tool"
      ? `${caller} read ${JSON.stringify(messages.map(({ text }) => text)).length}`
      : calls("look");
  });
  const thread = await startThread({
    team: { name: "crew", supervisor: mode, roles, maxTurns: 5 },
    model,
  });
  try {
    await thread.send("ann", "@Troupe work");
    await expect.poll(async () => (await thread.events()).at(-1)?.type).toBe("run.paused");
    await restarted;
    await thread.settled();
    return {
      transcript: thread.transcript(),
      events: await thread.events(),
      calls: model.requests.length,
    };
  } finally {
    await thread.close();
  }
}

/** The state is the same whether the log is read back whole or carried on from any point, and the log is left as it was. */
function expectToResumeAnywhere(events: Logged[]) {
  const stored = JSON.stringify(events);
  const expected = fold(JSON.parse(stored));
  for (const cut of events.keys()) {
    const state = structuredClone(fold(events.slice(0, cut)));
    for (const event of events.slice(cut)) apply(state, event);
    expect(state).toEqual(expected);
  }
  expect(JSON.stringify(events)).toBe(stored);
}

test.each(["sop", "auto"])(
  "in %s, resuming at any point gives the same run and the same state",
  async (mode) => {
    const whole = await play(mode, []);
    const points = fc.uniqueArray(fc.integer({ min: 1, max: whole.calls }), {
      minLength: 1,
      maxLength: 4,
    });
    await fc.assert(
      fc.asyncProperty(points, async (crashes) => {
        const { transcript, events, calls: made } = await play(mode, crashes);
        expect(transcript).toEqual(whole.transcript);
        expect(made).toBe(whole.calls + crashes.length);
        expectToResumeAnywhere(events);
      }),
      { seed: 3, numRuns: 5 },
    );
  },
);

const by = { id: "U1", name: "Ann" };
const spend = { usd: 0.25, unpriced: 10 };
const team = { name: "crew", maxTurns: 5, supervisor: { mode: "sop" }, roles: [] };
const stepAt = (n) => ({ turn: 1 + (n % 2), key: `0.${n % 3}`, match: "m" });
const idOf = (n) => `m${n % 3}`;

/** Each kind of event, from a small number that varies it and what it refers to. */
const SAMPLES: Record<Event["type"], (n: number, earlier: (type: string) => number) => object> = {
  "run.started": (n) => ({ team, starter: by, task: idOf(n), capUsd: 1, repo: ["shop"][n % 2] }),
  "team.chosen": () => ({ team, text: "The plan" }),
  message: (n) => {
    const declares = { from: "Alice", turn: 1, subtask: { role: "Bob", text: "Hello" } };
    const sender = n > 8 ? declares : { from: "Ann", person: by };
    return { message: { id: idOf(n), text: "Hello", ...sender } };
  },
  feedback: (n) => ({ on: idOf(n), by, value: n > 5 ? "up" : "down" }),
  "message.edited": (n) => ({ id: idOf(n), text: `Edit ${n}`, editedAt: n }),
  "message.deleted": (n) => ({ id: idOf(n) }),
  route: (n) => ({ next: [["Alice"], ["Alice", "Bob"], ["HUMAN"]][n % 3], byModel: n > 5 }),
  "turn.ended": (n) => ({ turn: stepAt(n).turn, heard: n, next: ["Bob"][n % 3] }),
  "turn.restarted": (n) => ({ turn: stepAt(n).turn, branch: ["0.1"][n % 3] }),
  "call.started": (n) => ({ role: "Alice", reserved: spend, estimate: spend, seen: n }),
  "call.ended": (n, earlier) => ({ call: earlier("call.started"), spend, step: stepAt(n) }),
  "tool.started": (n) => ({ step: stepAt(n), role: "Alice", tool: "test", args: {} }),
  "tool.ended": (n) => {
    const extras = [
      { check: { passed: true, summary: "1 passed" } },
      { evidence: { text: "Verified" } },
      { fork: { name: "first", checkpoint: `f${n}` } },
    ];
    return { step: stepAt(n), result: { text: "", checkpoint: `c${n}`, ...extras[n % 3] } };
  },
  "step.ended": (n) => ({ step: stepAt(n), value: n }),
  "ask.kept": (n) => ({
    role: "Alice",
    ask: { turn: stepAt(n).turn, key: "0.1.", prompt: [{ text: "Go" }], exchanges: [] },
  }),
  summary: (n) => ({ model: "default", upTo: n, text: "So far" }),
  question: (n) => ({ question: { kind: "review", from: "Bob", text: "Good?", step: stepAt(n) } }),
  answered: (_, earlier) => ({ question: earlier("question"), answer: { person: by } }),
  "changes.invited": () => ({ person: by }),
  "run.confirmed": () => ({ task: "none", team }),
  "repo.chosen": (n) => ({ repo: `repo-${n % 2}` }),
  "run.waiting": () => ({}),
  "run.paused": (n) => ({ cause: ["limit", "daily", "closed"][n % 3], reason: "Paused" }),
  "run.resumed": () => ({ by }),
  "run.queued": (n) => ({ ahead: n }),
  "run.admitted": () => ({}),
  "outage.began": (n) => ({ service: "gpt", reason: "Down", since: n, until: [n][n % 2] }),
  "outage.extended": (n) => ({ until: [n][n % 2] }),
  "outage.ended": () => ({}),
  "run.expiring": () => ({}),
  "run.expired": () => ({}),
  "work.retried": () => ({}),
  "workspace.busy": (n) => ({ activity: ["Installing"][n % 2] }),
  "work.left": () => ({}),
  "budget.set": (n) => ({ capUsd: n, by, beyondCaps: n > 5 || undefined }),
  "run.finished": () => ({ reason: "Done" }),
  "run.closed": (n) => ({ files: [], changed: [], publishable: n > 5 }),
  "files.merged": (n) => ({ checkpoint: `m${n}` }),
  "files.attached": (n) => ({ checkpoint: `c${n}`, upTo: n }),
  "publish.approved": () => ({ by }),
  "publish.ended": (n) => (n > 5 ? { url: "https://example.com/1" } : { failure: "Refused" }),
  "pull.changed": (n) => [{ status: "merged" }, { head: `c${n}` }, { isFollowed: true, by }][n % 3],
  "pull.news": (n) => ({
    added: [{ key: `k${n}`, kind: "review", name: "bo", url: "", text: "Rename it" }],
    held: [`k${n - 1}`],
  }),
  "person.invited": (n) => ({
    person: { id: `U${n}`, name: "Bo" },
    by: { id: "U1", name: "Ana" },
    since: n,
  }),
  muted: (n) => ({ muted: n > 5 }),
  notice: (n) => ({ text: "Noted", once: `hint-${n}` }),
};

test("events of every kind, in any order, resume to the same state", () => {
  const source = readFileSync(new URL("../../../src/team/log/events.ts", import.meta.url), "utf8");
  const declared = source.match(/(?<=\btype: ")[\w.]+/g);
  expect(Object.keys(SAMPLES).sort()).toEqual(declared.sort());

  const draw = fc.tuple(fc.constantFrom(...Object.keys(SAMPLES)), fc.nat(11));
  const property = fc.property(fc.array(draw, { maxLength: 50, size: "max" }), (draws) => {
    const events = [];
    const earlier = (type) => events.findLast((event) => event.type === type)?.seq ?? 0;
    for (const [type, n] of [["run.started", 0], ["route", 1], ...draws]) {
      const seq = events.length + 1;
      events.push({ type, ...SAMPLES[type](n, earlier), seq, at: seq });
    }
    expectToResumeAnywhere(events);
  });
  fc.assert(property, { seed: 4, numRuns: 60 });
});
