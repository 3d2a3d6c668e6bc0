import { execFileSync } from "node:child_process";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { scriptedModel, startThread } from "../../../src/app/testing.ts";
import { any } from "../../../src/bots/any/index.ts";
import { ModelError } from "../../../src/team/model.ts";
import { makeFolder, removeFolder } from "../../support/serve.ts";
import { calls, gate, textOf } from "../../team/harness.ts";
import { BROKEN, LAUNCH, POET, yaml } from "./designs.ts";

const TASK = "@Troupe write a verse about the autumn sale";

async function open(script, settings = {}, options = {}) {
  const model = scriptedModel(script, options);
  const thread = await startThread({
    team: "any",
    model,
    settings: { sandbox: "off", ...settings },
  });
  onTestFinished(() => thread.close());
  const requests = (caller) => model.requests.filter((request) => request.caller === caller);
  return {
    thread,
    model,
    asked: (caller, index = 0) => textOf(requests(caller).at(index)),
    toolsOf: (caller) => requests(caller)[0].tools?.map(({ name }) => name) ?? [],
    callers: () => model.requests.map(({ caller }) => caller),
    plans: () => thread.posts().filter(({ from }) => from === "Planner"),
    eventsOf: async (type) => (await thread.events()).filter((event) => event.type === type),
  };
}

function repository(more = {}) {
  const folder = makeFolder({ "billing.py": "def refund(order):\n    return order.total\n" });
  onTestFinished(() => removeFolder(folder));
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
      cwd: folder,
    });
  git("init", "-q");
  git("add", ".");
  git("commit", "-qm", "Start");
  return { repos: { shop: { url: folder, channels: ["local"], ...more } } };
}

describe("a question", () => {
  test("goes to one agent, which reads the repository and can neither change nor install", async () => {
    const write = calls("write_file", { path: "a.py", content: "x" });
    const t = await open(
      {
        Planner: ["ANSWER"],
        Guide: [calls("search_files", { pattern: "refund" }), write, "In billing.py, line 1."],
      },
      { ...repository({ setup: "exit 1" }), sandbox: "host" },
    );
    const result = await t.thread.say("ann", "@Troupe repo=shop where do we handle refunds?");

    expect(result).toMatchObject({ status: "finished", modelCalls: 4, files: [] });
    expect(t.toolsOf("Guide")).toEqual(
      expect.arrayContaining(["read_file", "search_files", "outline"]),
    );
    expect(t.toolsOf("Guide").join()).not.toMatch(
      /write|edit|delete|move|shell|install|run_|fetch/,
    );
    expect(t.asked("Guide", 1)).toMatch(/billing\.py.*def refund/s);
    expect(t.asked("Guide", 2)).toContain("There is no tool called write_file");
    expect(t.thread.posts().map(({ from }) => from)).toEqual(["Troupe", "Guide"]);
  });

  test("with no repository may be looked up on the web, and its follow-up is planned afresh", async () => {
    const t = await open({
      Planner: ["Answer.", "DESIGN", yaml(POET)],
      Guide: ["Fourteen lines."],
      Poet: ["A sonnet"],
    });
    await t.thread.say("ann", "@Troupe what is a sonnet?");
    expect(t.toolsOf("Guide")).toEqual(["fetch_page"]);
    await t.thread.say("ann", "Guide, now write one");
    expect(t.asked("Planner", 1)).toMatch(/Fourteen lines.*the job now: Guide, now write one/s);
    t.model.assertDone();
  });
});

describe("an existing team", () => {
  test("takes over the run, and keeps its follow-ups", async () => {
    const finish = calls("route", { next: "FINISH" });
    const toResearcher = calls("route", { next: "Researcher" });
    const t = await open({
      Planner: ["research\n\nIt needs no DESIGN, and dev would not do."],
      Supervisor: [toResearcher, finish, toResearcher, finish],
      Researcher: ["Plenty.", "Fewer."],
    });
    await t.thread.say("ann", "@Troupe how many apples were picked?");
    expect(t.plans()[0].text).toMatch(/^This is one for the \*\*research\*\* team\. Searches/);
    expect(t.thread.posts()[0].text).toMatch(/^\*\*Team research\*\*: Researcher, Coder/);
    await t.thread.say("ann", "@Troupe and pears?");
    t.model.assertDone();
  });

  test("that needs a repository is offered only with one", async () => {
    const t = await open(
      { Planner: ["fix", "fix", "ANSWER"], Generalist: ["Done"], Guide: ["Yes"] },
      repository(),
    );
    await t.thread.say("ann", "@Troupe refunds are wrong");
    expect(t.asked("Planner")).toContain("one of: ANSWER, dev, company, research, DESIGN, ASK.");
    expect(t.plans()[0].text).toMatch(/could not decide.*one agent will do the task/);
    await t.thread.say("ann", "@Troupe repo=shop are they?");
    expect(t.asked("Planner", 2)).toContain("research, fix, DESIGN");
  });
});

describe("a design", () => {
  test("runs its branches together, joins them once, and reworks until approved", async () => {
    const [scout, listener] = [gate(), gate()];
    const t = await open({
      Planner: ["DESIGN", yaml(LAUNCH)],
      Scout: [scout.step],
      Listener: [listener.step],
      Analyst: ["We are cheaper"],
      Writer: ["First post", "Second post"],
      Editor: ["Too long.\nVerdict: rejected", "Verdict: approved"],
    });
    await t.thread.send("ann", "@Troupe announce the new shop");
    await Promise.all([scout.reached, listener.reached]);
    listener.open("They care for price");
    scout.open("Two rivals");

    expect((await t.thread.settled()).status).toBe("finished");
    const routes = (await t.eventsOf("route")).map(({ next }) => next.join("+"));
    expect(routes.join(" ")).toBe(
      "Planner Scout+Listener Analyst Writer Editor Writer Editor FINISH",
    );
    expect(t.asked("Writer")).toMatch(/They care for price.*We are cheaper/s);
    expect(t.plans().map(({ text }) => text)).toEqual([
      `I have put a team together for this: **launch-post**. Studies readers and rivals, then writes and checks a post.

1. At the same time:
   - **Scout**: Find out what rivals say.
   - **Listener**: Work out what readers care about.
2. **Analyst**: Say how we differ.
3. **Writer**: Write the post.
4. **Editor**: Catch what is untrue or unclear. Faults go back to Writer.

I left out Daydream, which nobody would have read.`,
    ]);
    t.model.assertDone();
  });

  test("that is broken is sent back with its faults, and keeps the thread's follow-ups", async () => {
    const t = await open({
      Planner: [
        "DESIGN",
        yaml(BROKEN),
        { text: yaml(POET).slice(0, -4), cutOff: true },
        { cutOff: true },
        { cutOff: true },
        POET,
      ],
      Poet: ["Leaves fall", "Prices fall"],
    });
    expect((await t.thread.say("ann", TASK)).status).toBe("finished");
    expect(t.asked("Planner", 2)).toMatch(
      /You wrote this:.*Muse.*team\.yaml:4: Poet watches "Muse"/s,
    );
    expect(t.asked("Planner", -1)).toContain("It was cut off");
    await t.thread.say("ann", "@Troupe shorter");
    expect(t.plans()).toHaveLength(1);
    t.model.assertDone();
  });

  test("that stays broken gives way to one agent, and the thread is told", async () => {
    const t = await open({
      Planner: ["DESIGN", yaml(BROKEN), "I cannot", yaml(BROKEN)],
      Generalist: ["Leaves fall"],
    });
    expect((await t.thread.say("ann", TASK)).status).toBe("finished");
    expect(t.plans()[0].text).toMatch(
      /^I could not design a team that works in 3 tries, so one agent/,
    );
    expect(t.toolsOf("Generalist")).toContain("write_file");
    t.model.assertDone();
  });

  test("is offered only tools that work, and cannot take a team's name", async () => {
    const t = await open({
      Planner: ["DESIGN", yaml(POET.replace("poet", "Dev"))],
      Poet: ["Done"],
    });
    await t.thread.say("ann", TASK);
    const [tools] = /only the tools that it needs.*/.exec(t.asked("Planner", 1));
    expect(tools.match(/\w+(?= \()/g)).toEqual(["repo", "files", "fetch", "ask", "delegate"]);
    expect(t.plans()[0].files.map(({ name }) => name)).toEqual(["dev-2.yaml"]);
  });

  test("with a repository gets no web, and a saved team that has the web is passed over", async () => {
    const browsing = yaml(POET.replace("prompt:", "tools: [fetch], prompt:"));
    const t = await open(
      { Planner: ["DESIGN", browsing, "DESIGN", browsing, yaml(POET)], Poet: ["One", "Two"] },
      repository(),
    );
    await t.thread.say("ann", TASK);
    await t.thread.say("ann", "@Troupe save as browser");
    await t.thread.say("ann", "@Troupe team=any repo=shop a verse on refunds");
    expect(t.asked("Planner", 2)).not.toContain("browser");
    expect(t.asked("Planner", 3)).not.toContain("fetch");
    expect(t.asked("Planner", 4)).toContain('tools[0] is "fetch"');
    t.model.assertDone();
  });

  test("of two roles keeps the order of its plan when the second also watches the task", async () => {
    const design = `${POET}\n  - { name: Setter, watch: [UserRequirement, Rhyme], actions: [SetToMusic] }`;
    const t = await open({ Planner: ["DESIGN", yaml(design)], Poet: ["Verse"], Setter: ["Tune"] });
    expect((await t.thread.say("ann", TASK)).status).toBe("finished");
    expect(t.callers()).toEqual(["Planner", "Planner", "Poet", "Setter"]);
  });

  test("loses a quote of the task in any letter case", async () => {
    const quoting = POET.replace("Write the verse", "Please write a verse (autumn sale)");
    const t = await open({ Planner: ["DESIGN", yaml(quoting)], Poet: ["Done"] });
    await t.thread.say("ann", "@Troupe Write a verse (Autumn Sale)");
    const [{ team }] = await t.eventsOf("team.chosen");
    expect(team.roles[0].actions[0].prompt).toBe("Please do what the task asks.");
  });

  test("may give sub-tasks to a role that only helps", async () => {
    const design = `${POET.replace("prompt:", "tools: [delegate], prompt:")}\n  - { name: Rhymer, actions: [FindRhyme] }`;
    const t = await open({
      Planner: ["DESIGN", yaml(design)],
      Poet: [calls("delegate", { role: "Rhymer", task: "Rhyme sale" }), "Sale, gale"],
      Rhymer: ["Gale"],
    });
    expect((await t.thread.say("ann", TASK)).status).toBe("finished");
    expect(t.plans()[0].text).toContain("When needed:\n- **Rhymer**");
    t.model.assertDone();
  });

  test("does not repeat the task, so a deletion leaves only the model's own reply", async () => {
    const quoting = POET.replace("Write the verse", "Write a verse about the autumn sale");
    const t = await open({
      Planner: ["DESIGN", yaml(`${quoting}\nresult: x`), yaml(quoting)],
      Poet: ["Done"],
    });
    const id = await t.thread.send("ann", "@Troupe Write a verse about the autumn sale");
    await t.thread.settled();
    expect(Buffer.from(t.plans()[0].files[0].bytes).toString()).not.toContain("autumn");
    await t.thread.delete(id);
    await t.thread.settled();
    const holders = (await t.thread.events()).filter((event) =>
      JSON.stringify(event).includes("autumn"),
    );
    expect(holders.map(({ type }) => type)).toEqual(["call.ended", "call.ended"]);
  });
});

describe("while it plans", () => {
  test("it asks once when the task is unclear, and the team reads the question and the answer", async () => {
    const t = await open({
      Planner: ["ASK", "What should I make?", "DESIGN", yaml(POET)],
      Poet: ["Done"],
    });
    expect((await t.thread.say("ann", "@Troupe do the thing")).status).toBe("waiting");
    await t.thread.restart();
    expect((await t.thread.say("ann", "A verse")).status).toBe("finished");
    expect(t.asked("Planner", 2)).toMatch(/What should I make\?.*A verse.*research, DESIGN\./s);
    expect(t.asked("Poet")).toMatch(/What should I make\?.*A verse/s);
    t.model.assertDone();
  });

  test("a person's message makes it choose again", async () => {
    const choice = gate();
    const t = await open({ Planner: [choice.step, "DESIGN", yaml(POET)], Poet: ["Done"] });
    await t.thread.send("ann", "@Troupe what is a sonnet?");
    await choice.reached;
    await t.thread.send("ann", "Planner, just write one");
    choice.open("ANSWER");
    expect((await t.thread.settled()).status).toBe("finished");
    expect(t.asked("Poet")).toContain("just write one");
    t.model.assertDone();
  });

  test("a crash repeats only the call that was under way", async () => {
    const lost = gate();
    const t = await open({
      Planner: ["DESIGN", yaml(BROKEN), lost.step, yaml(POET)],
      Poet: ["Done"],
    });
    await t.thread.send("ann", TASK);
    await lost.reached;
    await t.thread.restart();
    expect((await t.thread.settled()).status).toBe("finished");
    expect(await t.eventsOf("turn.restarted")).toEqual([]);
    expect(t.plans()).toHaveLength(1);
    t.model.assertDone();
  });

  test("`stop` holds it, and `resume` repeats only the call that was under way", async () => {
    const lost = gate();
    const t = await open({ Planner: ["DESIGN", lost.step, yaml(POET)], Poet: ["Done"] });
    await t.thread.send("ann", TASK);
    await lost.reached;
    expect((await t.thread.say("ann", "@Troupe stop")).status).toBe("paused");
    expect((await t.thread.say("ann", "@Troupe resume")).status).toBe("finished");
    expect(t.plans()).toHaveLength(1);
    t.model.assertDone();
  });

  test("its calls count against the cap", async () => {
    const price = { input: 0, output: 100 };
    const t = await open({ Planner: ["DESIGN", yaml(POET)], Poet: ["Done"] }, {}, { price });
    await t.thread.say("ann", TASK.replace("write", "budget=0.0001 write"));
    expect(t.callers()).toEqual([]);
    expect((await t.eventsOf("run.paused"))[0].cause).toBe("budget");
    await t.thread.say("ann", "@Troupe budget 2");
    expect(t.thread.posts().at(-1).text).toMatch(/\(Planner \$0\.0\d+ · Poet/);
  });

  test("a team that extends `any` plans with its own model, in follow-ups too", async () => {
    const planner = scriptedModel({ Planner: ["ANSWER", "ANSWER"] });
    const team = { ...any, name: "thrifty", roles: [{ ...any.roles[0], model: "cheap" }] };
    const model = scriptedModel({ Guide: ["Yes", "No"] });
    const thread = await startThread({ team, model, models: { cheap: planner } });
    onTestFinished(() => thread.close());
    await thread.say("ann", "@Troupe is it autumn?");
    await thread.say("ann", "@Troupe is it spring?");
    for (const each of [planner, model]) each.assertDone();
  });

  test("`finish` ends the run, and a follow-up is planned", async () => {
    const choice = gate();
    const t = await open({ Planner: [choice.step, "ANSWER"], Guide: ["Yes"] });
    await t.thread.send("ann", TASK);
    await choice.reached;
    expect((await t.thread.say("ann", "@Troupe finish")).status).toBe("finished");
    await t.thread.say("ann", "Planner, is it autumn?");
    expect(t.callers()).toEqual(["Planner", "Planner", "Guide"]);
  });
});

test("the planner waits out an outage", async () => {
  vi.stubEnv("TROUPE_TIME_SCALE", "0.01");
  const failures = Array(8).fill(() => new ModelError("transient", "Overloaded."));
  const t = await open({ Planner: [...failures, "ANSWER"], Guide: ["Fourteen lines."] });
  expect((await t.thread.say("ann", "@Troupe what is a sonnet?")).status).toBe("finished");
  expect(await t.eventsOf("outage.ended")).toHaveLength(1);
});
