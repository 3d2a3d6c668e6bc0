import { readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { modelsOf } from "../../../src/app/given-models.ts";
import { LocalThread } from "../../../src/app/local-thread.ts";
import { createLogger } from "../../../src/app/logger.ts";
import { openScratch } from "../../../src/app/scratch.ts";
import { loadSettings } from "../../../src/app/settings.ts";
import { Team } from "../../../src/app/team.ts";
import { scriptedModel } from "../../../src/app/testing.ts";
import { defineTeam } from "../../../src/team/teams/team-faults.ts";
import { isFullSuite } from "../../support/needs.ts";
import { calls, gate, open, role, route, TASK, textOf } from "../harness.ts";

const NAMES = ["Priya", "Sam", "Rex"];
const OPENINGS = "Priya+Sam+Rex";

const debaters = (watch = ["UserRequirement"], rest = {}) =>
  NAMES.map((name) => role(name, "Argue", watch, {}, rest));
const panel = (watch?: string[]) => [...debaters(watch), role("Chair", "Decide", ["Argue"])];
const debate = (rounds?: number, rest = {}) => ({
  team: { debate: { roles: NAMES, rounds }, ...rest },
});

/** A role says "Sam-2" when it has said "Sam-1", so a call that is made again gives the same words. */
function speakers(picks: object[] = [], special = {}) {
  const left = [...picks];
  return (request) => {
    const { caller } = request;
    if (caller === "Supervisor") return left.shift() ?? route("FINISH");
    const own = request.messages.filter(({ role }) => role === "assistant").length;
    const line = special[`${caller}-${own + 1}`];
    return typeof line === "function" ? line() : (line ?? `${caller}-${own + 1}`);
  };
}

const heard = (request) => textOf(request).match(/\b[A-Z][a-z]+-\d/g) ?? [];
const said = (thread) => thread.transcript().flatMap((line) => /: (\w+-\d)$/.exec(line)?.[1] ?? []);

describe("in sop", () => {
  test("all open blind and speak in each round, and the watcher wakes once", async () => {
    const roles = panel(["UserRequirement", "Argue"]);
    const { thread, routes, requestsOf, callers } = await open("sop", roles, speakers(), debate());
    await thread.say("ann", TASK);
    expect(await routes()).toEqual([OPENINGS, OPENINGS, OPENINGS, "Chair", "FINISH"]);
    expect(callers()).toHaveLength(10);
    const [opening, answer, last] = requestsOf("Rex");
    expect(heard(opening)).toEqual([]);
    expect(heard(answer).toSorted()).toEqual(["Priya-1", "Rex-1", "Sam-1"]);
    expect([textOf(answer), textOf(last)].map((text) => text.includes("your last"))).toEqual([
      false,
      true,
    ]);
    expect(heard(requestsOf("Chair")[0])).toHaveLength(9);
  });

  test("the openings are written at the same time, once any debater is woken", async () => {
    const gates = NAMES.map(gate);
    const special = Object.fromEntries(NAMES.map((name, at) => [`${name}-1`, gates[at].step]));
    const roles = [...debaters([]), role("Rita", "Research", ["UserRequirement"])];
    roles[1].watch = ["Research"];
    const { thread, routes } = await open("sop", roles, speakers([], special), debate(1));
    await thread.send("ann", TASK);
    await Promise.all(gates.map(({ reached }) => reached));
    for (const each of gates) each.open("An opening.");
    await thread.settled();
    expect(await routes()).toEqual(["Rita", OPENINGS, OPENINGS, "FINISH"]);
  });

  test("a pass is not posted, and a round of passes ends the debate with no stall", async () => {
    const passes = { "Priya-2": "PASS", "Sam-2": "**Pass.**", "Rex-3": "PASS" };
    const more = { "Priya-3": "PASS", "Sam-3": "PASS" };
    const script = speakers([], { ...passes, ...more });
    const { thread, routes, shown } = await open("sop", panel(), script, debate(5));
    await thread.say("ann", TASK);
    expect(await routes()).toEqual([OPENINGS, OPENINGS, OPENINGS, "Chair", "FINISH"]);
    expect(said(thread).slice(3)).toEqual(["Rex-2", "Chair-1"]);
    expect(shown()).not.toMatch(/pass|empty|circles/i);
  });

  test("a watcher that also watches the task waits for the end", async () => {
    const roles = [...debaters(), role("Chair", "Decide", ["UserRequirement", "Argue"])];
    const { thread, routes } = await open("sop", roles, speakers(), debate(1));
    await thread.say("ann", TASK);
    expect(await routes()).toEqual([OPENINGS, OPENINGS, "Chair", "FINISH"]);
  });
});

describe.each(["auto", "llm"])("in %s", (mode) => {
  test.each(["FINISH", "Chair"])("the supervisor calls on some, then chooses %s", async (end) => {
    const script = speakers([route("Rex"), route("Priya"), route(end)]);
    const { thread, routes, requestsOf } = await open(mode, panel(), script, debate());
    await thread.say("ann", TASK);
    expect(await routes()).toEqual([OPENINGS, "Rex", "Priya", "Chair", "FINISH"]);
    expect(NAMES.flatMap((name) => heard(requestsOf(name)[0]))).toEqual([]);
    expect(heard(requestsOf("Priya")[1])).toContain("Rex-2");
    expect(requestsOf("Supervisor")).toHaveLength(4);
  });

  test.each([
    [panel(), ["Chair", "FINISH"]],
    [debaters(), ["FINISH"]],
  ])("a supervisor that always wants more cannot pass the bound", async (roles, ending) => {
    const script = speakers(Array(9).fill(route("Rex")));
    const { thread, routes } = await open(mode, roles, script, debate());
    await thread.say("ann", TASK);
    expect(await routes()).toEqual([OPENINGS, "Rex", "Rex", ...ending]);
  });
});

test("a pass is never shown as a live reply, though an argument is", async () => {
  const { store, folder, discard } = await openScratch();
  const team = defineTeam({
    name: "crew",
    supervisor: "sop",
    roles: debaters(),
    ...debate(1).team,
  });
  const argument = "Events lose their order, and billing depends on it.";
  const replies = Object.fromEntries(NAMES.map((name) => [name, [argument, "**PASS**"]]));
  const model = scriptedModel(replies);
  const { settings } = loadSettings({ cwd: folder, env: {} });
  const teams = new Map([[settings.defaultTeam, team]]);
  const drafts = [];
  const thread = new LocalThread(
    { store, settings, teams, models: modelsOf({ model }), logger: createLogger([], "warn") },
    { platform: "test", onPost() {}, onDraft: (_role, text) => drafts.push(text) },
  );
  onTestFinished(() => thread.stop().then(discard));
  await thread.start();
  await thread.say({ id: "ann", name: "ann" }, "Should billing move to events?");
  await thread.settled();
  model.assertDone();
  expect(drafts).toEqual(NAMES.map(() => expect.stringContaining("Events lose their order")));
});

test("debaters that watch nothing open when the supervisor picks one", async () => {
  const { thread, routes } = await open("llm", panel([]), speakers([route("Sam")]), debate());
  await thread.say("ann", TASK);
  expect(await routes()).toEqual(["Sam+Priya+Rex", "Chair", "FINISH"]);
});

test("the supervisor is told who has passed", async () => {
  const script = speakers([route("Rex")], { "Rex-2": "PASS" });
  const { thread, requestsOf } = await open("auto", panel(), script, debate());
  await thread.say("ann", TASK);
  expect(textOf(requestsOf("Supervisor")[1])).toContain("Rex had a turn, and had nothing to add.");
});

test("`new Team` takes a debate", async () => {
  const model = scriptedModel(speakers());
  const team = new Team({ supervisor: "sop", model, debate: { roles: NAMES, rounds: 1 } });
  await team.hire(panel()).run("should we move billing?");
  expect(model.requests.map(({ caller }) => caller)).toEqual([...NAMES, ...NAMES, "Chair"]);
});

test("with no usable answer from the supervisor, all speak", async () => {
  const { thread, routes } = await open("auto", panel(), speakers(["eh", "eh"]), debate(1));
  await thread.say("ann", TASK);
  expect(await routes()).toEqual([OPENINGS, OPENINGS, "Chair", "FINISH"]);
});

describe("people", () => {
  async function interject(mode: string, text: string, picks: object[] = [], special = {}) {
    const held = gate();
    const script = speakers(picks, { ...special, "Priya-1": held.step });
    const run = await open(mode, panel(), script, debate(1));
    await run.thread.send("ann", TASK);
    await held.reached;
    await expect.poll(() => said(run.thread)).toHaveLength(2);
    await run.thread.send("ann", text);
    held.open("Priya-1");
    await run.thread.settled();
    return run;
  }

  test("a task that names a debater still gets blind openings", async () => {
    const { thread, routes } = await open("auto", panel(), speakers(), debate());
    await thread.say("ann", "@Troupe Rex, should we move billing?");
    expect(await routes()).toEqual(["Rex+Priya+Sam", "Chair", "FINISH"]);
  });

  test("an interjection is read in the next round, and opens no second debate", async () => {
    const { routes, requestsOf } = await interject("sop", "we have two engineers");
    expect(await routes()).toEqual([OPENINGS, OPENINGS, "Chair", "FINISH"]);
    for (const name of NAMES) expect(textOf(requestsOf(name)[1])).toContain("two engineers");
  });

  test("a named debater answers outside the rounds, and the watcher still waits", async () => {
    const { routes } = await interject("sop", "Rex, what would it cost?");
    expect(await routes()).toEqual([OPENINGS, "Rex", OPENINGS, "Chair", "FINISH"]);
  });

  test("a named watcher answers, and has its own turn at the end", async () => {
    const { routes, requestsOf } = await interject("sop", "Chair, how long will this take?");
    expect(await routes()).toEqual([OPENINGS, "Chair", OPENINGS, "Chair", "FINISH"]);
    expect(textOf(requestsOf("Chair")[0])).toContain("The debate is not over");
  });

  test("a watcher that is told to wrap up posts once", async () => {
    const { thread } = await interject("auto", "Chair, wrap it up", [], { "Chair-1": "PASS" });
    expect(thread.transcript().filter((line) => line.startsWith("Chair"))).toEqual([
      "Chair: Chair-2",
    ]);
  });

  test("a task that names the watcher still gets its debate", async () => {
    const script = speakers([], { "Chair-1": "PASS" });
    const { thread } = await open("sop", panel(), script, debate(1));
    await thread.say("ann", "@Troupe Chair, should we move billing?");
    expect(said(thread).slice(6)).toEqual(["Chair-2"]);
  });

  test("an opening that was stopped stays blind, though another role is named first", async () => {
    const held = gate();
    const lines = [held.step, () => "Priya-1"];
    const special = { "Priya-1": () => lines.shift()(), "Rex-2": "As I said in Rex-1" };
    const { thread, requestsOf } = await open("auto", panel(), speakers([], special), debate());
    await thread.send("ann", TASK);
    await expect.poll(() => said(thread)).toHaveLength(2);
    await thread.say("ann", "@Troupe stop");
    expect((await thread.say("ann", "Rex, say that again")).status).toBe("finished");
    expect(said(thread).slice(2)).toEqual(["Priya-1", "Chair-1"]);
    expect(thread.transcript().at(-3)).toBe("Rex: As I said in Rex-1");
    expect(requestsOf("Priya").map(heard)).toEqual([[], []]);
  });

  test("the supervisor may ask them, and the debate goes on after the answer", async () => {
    const script = speakers([route("HUMAN", { instruction: "What volume?" }), route("Sam")]);
    const { thread, routes } = await open("auto", panel(), script, debate());
    await thread.say("ann", TASK);
    await thread.say("ann", "ten a second");
    expect(await routes()).toEqual([OPENINGS, "HUMAN", "Sam", "Chair", "FINISH"]);
  });

  test("a follow-up opens a new debate, in which those with nothing new pass", async () => {
    const passes = Object.fromEntries(NAMES.map((name) => [`${name}-2`, "PASS"]));
    const { thread, routes } = await open("auto", panel(), speakers([], passes), debate());
    await thread.say("ann", TASK);
    await thread.say("ann", "@Troupe make the record shorter");
    expect((await routes()).slice(3)).toEqual([OPENINGS, "Chair", "FINISH"]);
    expect(said(thread).slice(3)).toEqual(["Chair-1", "Chair-2"]);
  });
});

describe("limits", () => {
  test("a turn limit in the middle of the openings leaves the rest blind", async () => {
    const options = debate(1, { maxTurns: 2 });
    const { thread, routes, requestsOf } = await open("sop", panel(), speakers(), options);
    expect((await thread.say("ann", TASK)).status).toBe("paused");
    for (let times = 0; times < 3; times++) await thread.say("ann", "@Troupe resume");
    expect(await routes()).toEqual(["Priya+Sam", "Rex", "Priya", "Sam+Rex", "Chair", "FINISH"]);
    const [opening, answer] = requestsOf("Rex");
    expect(heard(opening)).toEqual([]);
    // The next request only adds to the last, though what it adds was posted earlier.
    expect(answer.messages[0]).toEqual(opening.messages[0]);
    expect(heard(answer)).toContain("Sam-1");
  });

  test("the cap in the middle of the openings leaves the rest blind", async () => {
    const model = { price: { input: 0, output: 1000 }, maxOutputTokens: 300 };
    const long = (name: string) => [`${name}-1`, `${"word ".repeat(400)}${name}-1`];
    const script = speakers([], Object.fromEntries(NAMES.map(long)));
    const { thread, requestsOf } = await open("auto", panel(), script, { ...debate(), model });
    expect((await thread.say("ann", "@Troupe budget=0.70 decide")).status).toBe("paused");
    expect(thread.transcript()).toHaveLength(3);
    expect((await thread.say("ann", "@Troupe budget +5")).status).toBe("finished");
    expect(NAMES.flatMap((name) => requestsOf(name).map(heard))).toEqual([[], [], []]);
  });
});

describe.each(["sop", "auto"])("a crash in %s", (mode) => {
  test.each(isFullSuite ? [1, 2, 3, 4, 5, 6, 7, 8, 9, 10] : [2, 5])(
    "during call %i doubles no post and unblinds no opening",
    async (step) => {
      const held = gate();
      const speak = speakers();
      let count = 0;
      const script = (request) => {
        if (++count === step) return held.step();
        if (request.caller !== "Supervisor") return speak(request);
        const due = ["Rex-2", "Priya-2"].find((post) => !heard(request).includes(post));
        return route(due?.slice(0, -2) ?? "FINISH");
      };
      const { thread, model } = await open(mode, panel(), script, debate());
      await thread.send("ann", TASK);
      await held.reached;
      // The colleagues' openings are in the thread before this one is asked for again.
      if (step <= 3) await expect.poll(() => said(thread), { interval: 5 }).toHaveLength(2);
      await thread.restart();
      expect((await thread.settled()).status).toBe("finished");

      const answers =
        mode === "sop" ? NAMES.flatMap((name) => [`${name}-2`, `${name}-3`]) : ["Rex-2", "Priya-2"];
      const expected = [...NAMES.map((name) => `${name}-1`), ...answers, "Chair-1"];
      const posted = thread.posts().filter(({ from }) => from !== "Troupe");
      expect(posted.map(({ text }) => text).toSorted()).toEqual(expected.toSorted());
      const openings = model.requests.filter(
        (request) => NAMES.includes(request.caller) && request.messages.length === 1,
      );
      expect(openings.map(heard)).toEqual(Array(step <= 3 ? 4 : 3).fill([]));
    },
  );
});

describe("independent roles", () => {
  const peers = (watch?: string[]) => debaters(watch, { independent: true });
  const picks = () => [...NAMES, "Sam"].map((name) => route(name));

  test.each([[["UserRequirement"]], [["UserRequirement", "Argue"]], [[]]])(
    "that watch %j reply unseen in llm, and read each other afterwards",
    async (watch) => {
      const { thread, requestsOf } = await open("llm", peers(watch), speakers(picks()));
      await thread.say("ann", TASK);
      expect(NAMES.flatMap((name) => heard(requestsOf(name)[0]))).toEqual([]);
      expect(heard(requestsOf("Sam")[1])).toEqual(["Sam-1", "Priya-1", "Rex-1"]);
    },
  );

  test.each(["auto", "sop"])("stay unseen in %s when the task names one of them", async (mode) => {
    const { thread, routes, requestsOf } = await open(mode, peers(), speakers());
    await thread.say("ann", "@Troupe Sam, should we move billing?");
    expect((await routes()).slice(0, 2)).toEqual(["Sam", "Priya+Rex"]);
    expect(heard(requestsOf("Rex")[0])).toEqual([]);
  });

  test("read a colleague whose work they wait for, and a sub-task", async () => {
    const independent = true;
    const roles = [
      role("Priya", "Draft", ["UserRequirement"], { tools: ["delegate"] }, { independent }),
      role("Sam", "Edit", ["UserRequirement", "Draft"], {}, { independent }),
      role("Rex", "Help", [], {}, { independent }),
    ];
    const { thread, requestsOf } = await open("sop", roles, {
      Priya: [calls("delegate", { role: "Rex", task: "Check Priya-0" }), "Priya-1"],
      Rex: ["Checked."],
      Sam: ["Edited."],
    });
    await thread.say("ann", TASK);
    expect(heard(requestsOf("Rex")[0])).toContain("Priya-0");
    expect(heard(requestsOf("Sam")[0])).toContain("Priya-1");
  });
});

test.each([
  [{ roles: ["Priya"] }, "A debate needs at least two roles"],
  [{ roles: "Priya" }, "A debate needs at least two roles"],
  [{}, "List their names under debate.roles, from Priya, Sam, Rex."],
  [{ roles: ["Priya", "Tom"] }, 'debate.roles is "Tom". Choose one of Priya, Sam, Rex.'],
  [{ roles: ["Priya", "Priya"] }, 'has "Priya" twice'],
  [{ roles: ["Priya", "Lead"] }, "Lead is a person's seat"],
  [{ roles: NAMES, rounds: 0 }, "debate.rounds is 0"],
  [{ roles: NAMES, rounds: 1.5 }, "debate.rounds is 1.5"],
])("the debate %j is refused", (bad, message) => {
  const roles = [...debaters(), role("Lead", "Review", ["Argue"], {}, { human: true })];
  expect(() => defineTeam({ name: "crew", roles, debate: bad })).toThrow(message);
});

test("the manual's team debates, is rejected, debates again and is approved", async () => {
  const manual = readFileSync(new URL("../../../docs/teams.md", import.meta.url), "utf8");
  const yaml = /```yaml\n(name: review-board.*?)```/s.exec(manual)[1];
  const { roles, debate } = parse(yaml.replaceAll(", tools: [repo]", ""));
  roles.at(-1).actions = [{ name: "Approve" }];
  const script = speakers([route("Max"), route("Judge"), route("Judge")], { "Max-3": "PASS" });
  const { thread, routes } = await open("auto", roles, script, { team: { debate } });
  await thread.say("ann", TASK);
  await thread.say("ann", "@Troupe the audit is in March");
  expect((await thread.press("ann", "Approve")).status).toBe("finished");
  expect((await routes()).join(" ")).toBe("Ada+Max Max Judge Lead Ada+Max Judge Lead FINISH");
  expect(said(thread).slice(2)).toEqual(["Max-2", "Judge-1", "Ada-2", "Judge-2"]);
});
