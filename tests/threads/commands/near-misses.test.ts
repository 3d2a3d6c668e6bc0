import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findNearMiss } from "../../../src/threads/commands/near-misses.ts";
import { textOf } from "../../../src/threads/commands/parse.ts";
import { findNearOptions } from "../../../src/threads/parsing/near-options.ts";
import { openOffice } from "../access/office.ts";
import { held, solo } from "../support.ts";

const choices = { teams: ["dev", "research"], repos: ["shop"], capUsd: 3 };

describe("an option", () => {
  test.each([
    "write it budget=0.50",
    "write it, budget=$0.50.",
    "write it (budget=0.50)",
    "write it,budget=0.50",
    "write it\n- budget: $0.50",
    "write it with budget = 0.50 please",
    "write it\n\nBudget: $0.50",
    "write it --budget 0.50",
    "write it — budget 0.50",
    "write it `budget=0.50`",
    "budget $0.50 write it",
    "BUDGET: 0.50 USD, write it",
    "**budget=0.50** write it",
    "_budget=0.50_ write it",
    "**Budget:** $0.50\nwrite it",
    "`budget=0.50` write it",
    "budget\u00a0＝\u00a0“0.50” write it",
  ])("is honoured in %j", (text) => {
    expect(findNearOptions(text, choices)).toEqual({
      options: { budget: "0.50" },
      doubts: {},
      task: "write it",
    });
  });

  test.each([
    ["team = dev write it", { team: "dev" }],
    ["Team: Dev\nRepo: shop\nwrite it", { team: "Dev", repo: "shop" }],
    ["`team=dev budget=1` write it", { team: "dev", budget: "1" }],
    [
      "write it team=dev review=<@U1> candidates=3",
      { team: "dev", review: "<@U1>", candidates: "3" },
    ],
    ["team = nosuch write it", { team: "nosuch" }],
    ["write it budget=50c", { budget: "0.5" }],
    ["write it budget=0,50", { budget: "0,50" }],
  ])("is honoured in %j", (text, options) => {
    expect(findNearOptions(text, choices)).toEqual({ options, doubts: {}, task: "write it" });
  });

  test.each([
    ["write it budget=5", { budget: "5" }],
    ["write it budget=lots", { budget: "lots" }],
    ["**budget=5** write it", { budget: "5" }],
    ["budget $5 write it", { budget: "5" }],
    ["budget 2 write it", { budget: "2" }],
    ["write budget=0.50 the note", { budget: "0.50" }],
    ["write it\nbudget=0.50\nand keep it short", { budget: "0.50" }],
    ["use `budget=0.50` and write it", { budget: "0.50" }],
    ["use budget=1 as the default", { budget: "1" }],
    ["budgte=0.50 write it", { budget: "0.50" }],
    ["“budget=0.50” write it", { budget: "0.50" }],
    ["write it on a budget of $0.50", { budget: "0.50" }],
    ["write it, but spend at most 50 cents", { budget: "0.5" }],
    ["$1 budget: write it", { budget: "1" }],
    ["taem=dev write it", { team: "dev" }],
    ["team dev write it", { team: "dev" }],
    ["write a function team=dev that adds", { team: "dev" }],
    ["reviewer=<@U1> write it", { review: "<@U1>" }],
  ])("is asked about in %j", (text, doubts) => {
    expect(findNearOptions(text, choices)).toMatchObject({ doubts });
  });

  test.each([
    "fix this:\n```\nbudget=1\n```",
    "fix this\n\n    budget=1",
    "fix this\nretries=3\nbudget=1",
    "budget = 1\nprint(budget)\nwhy does it fail?",
    "why does f(budget=1) fail",
    "fix f(a, budget=1)",
    "fix this\nretries: 3\nbudget: 1",
    "team = get_team() fails",
    "why does `budget=1` fail here",
    "fix the parser for `budget=1`",
    "`budget=1` is ignored by the parser",
    "fix the crash when budget=5",
    'she wrote "use budget=1" in the ticket',
    "answer this\n> budget=1",
    "open https://example.com/?team=dev",
    "list the players with team=red",
    "plan a trip with a budget of $500",
    "Budget: 5000\nGuests: 20\nplan the party",
    "budget 2026 needs a summary",
    "list products under $2",
    "ask the team research questions",
    "review <@U1> and their work",
    "team: please write it",
  ])("is only words in %j", (text) => {
    expect(findNearOptions(text, choices)).toEqual({ options: {}, doubts: {}, task: text });
  });

  test("never raises the cap, however it is written", () => {
    const piece = fc.constantFrom(
      "budget",
      "=",
      ":",
      " ",
      "$",
      "5",
      "0",
      ".",
      "**",
      "`",
      "\n",
      "do",
    );
    const property = fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
      const { budget } = findNearOptions(`budget${pieces.join("")}`, choices).options;
      return !(Number(budget) > choices.capUsd);
    });
    fc.assert(property, { seed: 15, numRuns: 1000 });
  });
});

test.each([
  ["please stop", "stop"],
  ["Stop, please! 🙏", "stop"],
  ["could you **stop** for a moment?", "stop"],
  ["ok everyone, stop now :pray:", "stop"],
  ["STOP STOP STOP", "stop"],
  ["stop what you’re doing", "stop"],
  ["cancel the run", "stop"],
  ["hold on…", "stop"],
  ["stpo", "stop"],
  ["finsh please", "finish"],
  ["what's the status?", "status"],
  ["budget to $1", "budget $1"],
  ["Please set the budget to 1.50.", "budget 1.50"],
  ["budget=1", "budget 1"],
  ["lower the cap to 50 cents", "budget 0.5"],
  ["raise the budget by $2", "budget +$2"],
  ["budgte 2", "budget 2"],
  ["please invite <@U1> to this thread", "invite <@U1>"],
  ["please remember: be brief", "remember: be brief"],
  ["finish the login page", undefined],
  ["please finish the login page", undefined],
  ["stop the server from crashing", undefined],
  ["don't stop", undefined],
  ["add a stop button", undefined],
  ["> please stop", undefined],
  ["```\nstop\n```", undefined],
  ["help me write a parser", undefined],
  ["invite flow is broken", undefined],
  ["add 2", undefined],
  ["constructor", undefined],
])("%j comes near to %j", (text, meant) => {
  const near = findNearMiss(text);
  expect(near && textOf(near.command)).toBe(meant);
});

describe("in a thread", () => {
  test("a near miss lowers a cap or stops, and otherwise gets a hint", async () => {
    const first = held("One");
    const o = await openOffice("slack", {}, { Wendy: [first.step] });
    await o.send(o.ana, "@Troupe greet");
    await first.reached;
    const answerTo = async (text) => {
      const before = o.posts.length;
      await o.send(o.ana, text);
      await expect.poll(() => o.posts.length).toBeGreaterThan(before);
      return o.last();
    };
    expect(await answerTo("@Troupe budget to $1")).toContain("set the cap to $1.00");
    expect(await answerTo("@Troupe raise the budget to $2")).toContain("`budget $2`");
    expect(await answerTo("@Troupe be brief budget=0.50")).toContain("The cap is still $1.00");
    expect(await answerTo("@Troupe please finish")).toContain("`finish`");
    for (const text of [
      "please stop",
      "Wendy, stop",
      "Stop, that is the wrong name",
      '@Troupe please "stop"',
    ])
      expect(await answerTo(text)).toContain("mention me with `stop`");
    expect(await o.run()).toMatchObject({ status: "running", capUsd: 1 });
    expect(await answerTo("@Troupe hold on a second")).toContain("stopped the run");
    expect(await answerTo("@Troupe finsh")).toContain("`finish`");
    expect((await o.run()).status).toBe("paused");
  });

  test("every plain request to stop gets a word while the team works", async () => {
    const first = held("One");
    const o = await openOffice("discord", {}, { Wendy: [first.step] });
    await o.send(o.ana, "@Troupe greet");
    await first.reached;
    const texts = [
      "wait",
      "stop",
      "please stop it",
      "stop working",
      "Wendy, stop working",
      "Stop it, wrong file",
    ];
    for (const [index, text] of texts.entries()) {
      await o.send(o.ana, text);
      await expect.poll(() => o.said(/mention me with `stop`/)).toHaveLength(index + 1);
    }
    await o.send(o.ana, "hang on");
    await o.say(o.ana, "@Troupe stop");
    expect(o.said(/mention me with `stop`/)).toHaveLength(texts.length);
  });

  test("telling a role to stop sets no team to work", async () => {
    const o = await openOffice("slack");
    await o.say(o.ana, "@Troupe team=seat greet");
    for (const [status, next] of [
      ["waiting", "stop"],
      ["paused", "finish"],
      ["finished", "status"],
    ]) {
      await o.say(o.ana, "Wendy, please stop");
      expect(o.last()).toContain("I have done nothing yet");
      expect([(await o.run()).status, o.model.requests.length]).toEqual([status, 1]);
      await o.say(o.ana, `@Troupe ${next}`);
    }
    await o.say(o.ana, "@Troupe stop, that is the wrong name");
    expect(o.said(/reads that, and works on/)).toHaveLength(1);
  });

  test("a near miss starts no run, before or after one", async () => {
    const o = await openOffice("slack");
    for (const text of ["please stop", "stauts", "cancel", "budget to $1", "greet budget=5"])
      await o.say(o.ana, `@Troupe ${text}`);
    expect([o.posts.length, o.model.requests.length]).toEqual([5, 0]);
    await o.say(o.ana, "@Troupe greet");
    for (const text of ["@Troupe please stop", "status", "now add a name budget=0.50"])
      await o.say(o.ana, text);
    expect(o.last()).toContain("`budget=0.50` first");
    expect(o.model.requests).toHaveLength(1);
  });

  test("it approves no tool call, and a one-word answer stays an answer", async () => {
    const ran = [];
    const deploy = {
      name: "deploy",
      description: "Deploys",
      parameters: {},
      approval: true,
      run: () => ran.push(1),
    };
    const actions = [{ name: "Work", tools: [deploy, "ask"] }];
    const team = { ...solo, name: "ops", roles: [{ ...solo.roles[0], actions }] };
    const call = (name, args = {}) => ({ toolCalls: [{ name, arguments: args }] });
    const script = { Wendy: [call("ask_person", { question: "Which button?" }), call("deploy")] };
    const o = await openOffice("slack", {}, script, [team]);
    await o.say(o.ana, "@Troupe team=ops go");
    await o.say(o.ana, "@Troupe cancel");
    expect(o.model.requests).toHaveLength(2);
    for (const text of ["please approve", "approve now, thanks", "aprpove"]) {
      await o.say(o.ana, `@Troupe ${text}`);
      expect(o.last()).toContain("mention me with `approve`");
    }
    expect([ran, (await o.run()).status]).toEqual([[], "waiting"]);
  });
});
