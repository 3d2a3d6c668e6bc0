import { describe, expect, onTestFinished, test, vi } from "vitest";
import { scriptedModel, startThread } from "../../../src/app/testing.ts";
import { any } from "../../../src/bots/any/index.ts";
import { ModelError } from "../../../src/team/model.ts";
import { calls, gate, textOf } from "../../team/harness.ts";
import { openOffice } from "../access/office.ts";
import { ANSWER, BROKEN, DESIGN, designs, LAUNCH, POET, picks } from "./designs.ts";
import { repository } from "./repository.ts";

const TASK = "@Troupe write a verse about the autumn sale";

const shop = (more = {}) => ({ repos: { shop: repository({ channels: ["local"], ...more }) } });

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
    choices: (index) =>
      requests("Planner").at(index).tools[0].parameters.properties.team.enum.join(" "),
    callers: () => model.requests.map(({ caller }) => caller),
    plans: () => thread.posts().filter(({ from }) => from === "Planner"),
    eventsOf: async (type) => (await thread.events()).filter((event) => event.type === type),
  };
}

describe("a question", () => {
  test("goes to one agent, which reads the repository without its `setup`", async () => {
    const write = calls("write_file", { path: "a.py", content: "x" });
    const t = await open(
      {
        Planner: [ANSWER],
        Guide: [calls("search_files", { pattern: "refund" }), write, "In billing.py, line 1."],
      },
      { ...shop({ setup: "exit 1" }), sandbox: "host" },
    );
    const result = await t.thread.say("ann", "@Troupe repo=shop where do we handle refunds?");

    expect(result).toMatchObject({ status: "finished", modelCalls: 4, files: [] });
    expect(t.toolsOf("Guide")).toEqual([
      "read_file",
      "search_files",
      "search_by_meaning",
      "attach_file",
      "shell",
    ]);
    expect(t.asked("Guide", 1)).toMatch(/billing\.py.*def refund/s);
    expect(t.asked("Guide", 2)).toContain("There is no tool called write_file");
    expect(t.thread.posts().map(({ from }) => from)).toEqual(["Troupe", "Guide"]);
  });

  test("may be answered by commands, after `setup`, and what they change is thrown away", async () => {
    const command = "cat installed; echo broken > billing.py; cat billing.py";
    const t = await open(
      {
        Planner: [ANSWER],
        Guide: [
          calls("shell", { command }),
          "It runs.",
          calls("read_file", { path: "billing.py" }),
          "It is whole.",
        ],
      },
      { ...shop({ setup: "echo ready > installed" }), sandbox: "host" },
    );
    expect((await t.thread.say("ann", "@Troupe does it run?")).files).toEqual([]);
    expect(t.asked("Guide", 1)).toContain("ready\nbroken");
    expect((await t.thread.say("ann", "@Troupe is billing.py whole?")).files).toEqual([]);
    expect(t.model.requests.at(-1).messages.at(-1).text).toContain("def refund");
  });

  test("with no repository may be looked up on the web, and its follow-up is planned afresh", async () => {
    const t = await open({
      Planner: [ANSWER, DESIGN, designs(POET)],
      Guide: ["Fourteen lines."],
      Poet: ["A sonnet"],
    });
    await t.thread.say("ann", "@Troupe what is a sonnet?");
    expect(t.toolsOf("Guide")).toContain("fetch_page");
    await t.thread.say("ann", "Guide, now write one");
    expect(t.asked("Planner", 1)).toMatch(/Fourteen lines.*The request: .*Guide, now write one/s);
    t.model.assertDone();
  });
});

describe("an existing team", () => {
  test("takes over the run with no post but the card, and keeps its follow-ups", async () => {
    const script = ({ caller }) => (caller === "Planner" ? picks("solo") : "Plenty.");
    const o = await openOffice("slack", { defaultTeam: "any", sandbox: "off" }, script, [any]);
    await o.say(o.ana, "@Troupe count the apples");
    expect(o.posts.map(({ text }) => text)).toEqual([
      expect.stringMatching(/^\*\*Team solo\*\*: Wendy/),
      "Plenty.",
      expect.stringContaining("Finished."),
    ]);
    await o.say(o.ana, "@Troupe add the pears");
    expect(o.model.requests.map(({ caller }) => caller)).toEqual(["Planner", "Wendy", "Wendy"]);
  });

  test("is named in a post where the card cannot be edited", async () => {
    const lost = gate();
    const t = await open({ Planner: [picks("dev")], Alice: [lost.step] }, shop());
    await t.thread.send("ann", "@Troupe round the refunds");
    await lost.reached;
    await t.thread.say("ann", "@Troupe stop");
    expect(t.plans()[0].text).toBe("This is one for the **dev** team, on **shop**.");
  });

  test("that needs a repository is offered only where there is one", async () => {
    const Planner = [picks("fix"), "fix", picks("fix"), ANSWER];
    const t = await open({ Planner, Generalist: ["Done"], Guide: ["Yes"] }, shop());
    await t.thread.say("ann", "@Troupe repo=none refunds are wrong");
    expect(t.choices(0)).toBe("ANSWER dev company research panel DESIGN ASK");
    expect(t.plans()[0].text).toMatch(/could not decide.*one agent will do the task/);
    await t.thread.say("ann", "@Troupe repo=shop are they?");
    expect(t.choices(3)).toContain("research fix panel review DESIGN");
  });

  test("is dev, with its trial, when none can be chosen for a repository", async () => {
    const t = await open({ Planner: ["Hm", "Hm", "Hm"], Alice: ["Nothing to change."] }, shop());
    await t.thread.say("ann", "@Troupe repo=shop refunds are wrong");
    expect(t.plans()[0].text).toMatch(/could not decide.*the dev team will do the task/);
    expect(t.thread.transcript().join()).toContain("Nothing to change.");
  });
});

describe("a design", () => {
  test("runs its branches together, joins them once, and reworks until approved", async () => {
    const [scout, listener] = [gate(), gate()];
    const t = await open({
      Planner: [DESIGN, designs(LAUNCH)],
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
      `I have put a team together for this. **launch-post**: Studies readers and rivals, then writes and checks a post.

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
        DESIGN,
        designs(BROKEN),
        calls("submit", '{"name": "poet", "roles": ['),
        designs(POET),
      ],
      Poet: ["Leaves fall", "Prices fall"],
    });
    expect((await t.thread.say("ann", TASK)).status).toBe("finished");
    expect(t.asked("Planner", 2)).toMatch(/cannot be used.*Poet watches "Muse"/);
    expect(t.asked("Planner", -1)).toContain("it is cut off");
    await t.thread.say("ann", "@Troupe shorter");
    expect(t.plans()).toHaveLength(1);
    t.model.assertDone();
  });

  test("that stays broken gives way to one agent, and the thread is told", async () => {
    const t = await open({
      Planner: [DESIGN, designs(BROKEN), "I cannot", designs(BROKEN)],
      Generalist: ["Leaves fall"],
    });
    expect((await t.thread.say("ann", TASK)).status).toBe("finished");
    expect(t.plans()[0].text).toMatch(/^I could not design a team that works, so one agent/);
    expect(t.toolsOf("Generalist")).toContain("write_file");
    t.model.assertDone();
  });

  test("is offered only tools that work, and cannot take a team's name", async () => {
    const t = await open({
      Planner: [DESIGN, designs(POET.replace("poet", "Dev"))],
      Poet: ["Done"],
    });
    await t.thread.say("ann", TASK);
    const [tools] = /only the tools that it needs.*/.exec(t.asked("Planner", 1));
    expect(tools.match(/\w+(?= \()/g)).toEqual(["files", "fetch", "ask", "delegate", "repo"]);
    expect(t.plans()[0].files.map(({ name }) => name)).toEqual(["dev-2.yaml"]);
  });

  test("with a repository gets no web, and a saved team that has the web is passed over", async () => {
    const browsing = designs(POET.replace("prompt:", "tools: [fetch], prompt:"));
    const t = await open(
      {
        Planner: [picks("DESIGN", { repo: "none" }), browsing, DESIGN, browsing, designs(POET)],
        Poet: ["One", "Two"],
      },
      shop(),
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
    const t = await open({ Planner: [DESIGN, designs(design)], Poet: ["Verse"], Setter: ["Tune"] });
    expect((await t.thread.say("ann", TASK)).status).toBe("finished");
    expect(t.callers()).toEqual(["Planner", "Planner", "Poet", "Setter"]);
  });

  test("loses a quote of the task in any letter case", async () => {
    const quoting = POET.replace("Write the verse", "Please write a verse (autumn sale)");
    const t = await open({ Planner: [DESIGN, designs(quoting)], Poet: ["Done"] });
    await t.thread.say("ann", "@Troupe Write a verse (Autumn Sale)");
    const [{ team }] = await t.eventsOf("team.chosen");
    expect(team.roles[0].actions[0].prompt).toBe("Please do what the task asks.");
  });

  test("may give sub-tasks to a role that only helps", async () => {
    const design = `${POET.replace("prompt:", "tools: [delegate], prompt:")}\n  - { name: Rhymer, actions: [FindRhyme] }`;
    const t = await open({
      Planner: [DESIGN, designs(design)],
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
      Planner: [DESIGN, designs(`${quoting}\nresult: [x]`), designs(quoting)],
      Poet: ["Done"],
    });
    const id = await t.thread.send("ann", "@Troupe Write a verse about the autumn sale");
    await t.thread.settled();
    expect(Buffer.from(t.plans()[0].files[0].bytes).toString()).not.toContain("autumn");
    await t.thread.delete(id);
    await t.thread.settled();
    // What is left is in the arguments of its calls, which the repair's request shows it again.
    const log = JSON.stringify(await t.thread.events());
    expect(log.replace(/prompt\\+":\\+"Write a verse about the autumn/g, "")).not.toContain(
      "autumn",
    );
  });
});

describe("while it plans", () => {
  test("it asks once when the task is unclear, and the team reads the question and the answer", async () => {
    const t = await open({
      Planner: [picks("ASK", { question: "What should I make?" }), DESIGN, designs(POET)],
      Poet: ["Done"],
    });
    expect((await t.thread.say("ann", "@Troupe do the thing")).status).toBe("waiting");
    await t.thread.restart();
    expect((await t.thread.say("ann", "A verse")).status).toBe("finished");
    expect(t.asked("Planner", 1)).toMatch(/A verse.*You asked the people: What should I make\?/s);
    expect(t.choices(1)).not.toContain("ASK");
    expect(t.asked("Poet")).toMatch(/What should I make\?.*A verse/s);
    t.model.assertDone();
  });

  test("a person's message makes it choose again", async () => {
    const choice = gate();
    const t = await open({ Planner: [choice.step, DESIGN, designs(POET)], Poet: ["Done"] });
    await t.thread.send("ann", "@Troupe what is a sonnet?");
    await choice.reached;
    await t.thread.send("ann", "Planner, just write one");
    choice.open(ANSWER);
    expect((await t.thread.settled()).status).toBe("finished");
    expect(t.asked("Poet")).toContain("just write one");
    t.model.assertDone();
  });

  test("a crash repeats only the call that was under way", async () => {
    const lost = gate();
    const t = await open({
      Planner: [DESIGN, designs(BROKEN), lost.step, designs(POET)],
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
    const t = await open({ Planner: [DESIGN, lost.step, designs(POET)], Poet: ["Done"] });
    await t.thread.send("ann", TASK);
    await lost.reached;
    expect((await t.thread.say("ann", "@Troupe stop")).status).toBe("paused");
    expect((await t.thread.say("ann", "@Troupe resume")).status).toBe("finished");
    expect(t.plans()).toHaveLength(1);
    t.model.assertDone();
  });

  test("its calls count against the cap", async () => {
    const price = { input: 0, output: 100 };
    const t = await open({ Planner: [DESIGN, designs(POET)], Poet: ["Done"] }, {}, { price });
    await t.thread.say("ann", TASK.replace("write", "budget=0.0001 write"));
    expect(t.callers()).toEqual([]);
    expect((await t.eventsOf("run.paused"))[0].cause).toBe("budget");
    await t.thread.say("ann", "@Troupe budget 2");
    expect(t.thread.posts().at(-1).text).toMatch(/\(Planner \$0\.0\d+ · Poet/);
  });

  test("a team that extends `any` plans with its own model, in follow-ups too", async () => {
    const planner = scriptedModel({ Planner: [ANSWER, ANSWER] });
    const team = { ...any, name: "thrifty", roles: [{ ...any.roles[0], model: "cheap" }] };
    const model = scriptedModel({ Guide: ["Yes", "No"] });
    const thread = await startThread({ team, model, models: { cheap: planner } });
    onTestFinished(() => thread.close());
    await thread.say("ann", "@Troupe is it autumn?");
    await thread.say("ann", "@Troupe change the season");
    for (const each of [planner, model]) each.assertDone();
  });

  test("`finish` ends the run, and a follow-up is planned", async () => {
    const choice = gate();
    const t = await open({ Planner: [choice.step, ANSWER], Guide: ["Yes"] });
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
  const t = await open({ Planner: [...failures, ANSWER], Guide: ["Fourteen lines."] });
  expect((await t.thread.say("ann", "@Troupe what is a sonnet?")).status).toBe("finished");
  expect(await t.eventsOf("outage.ended")).toHaveLength(1);
});
