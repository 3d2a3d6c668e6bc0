import { unzipSync } from "fflate";
import { describe, expect, onTestFinished, test } from "vitest";
import { scriptedModel, startThread } from "../../../src/app/testing.ts";
import { dev } from "../../../src/bots/dev/index.ts";
import { startGitHub } from "../../servers/github/index.ts";
import { describeSandboxed } from "../../support/sandbox.ts";
import { held, open } from "../../threads/support.ts";
import {
  APPROVAL,
  CASES,
  call,
  RIGHT,
  rejection,
  submit,
  TESTS,
  WRONG,
  write,
} from "./dev-script.ts";

const TASK = "@Troupe write a function that multiplies a list";
const OFF = { settings: { sandbox: "off" } };
const FIRST_TIME = { Alice: RIGHT, Bob: TESTS, Charlie: [APPROVAL] };

const speakers = ({ messages }) =>
  messages.flatMap(({ from, person }) => (person ? [] : from)).join(" ");
const requestsOf = (model, role: string) => model.requests.filter(({ caller }) => caller === role);
const promptTo = (model, role: string, index = 0) =>
  requestsOf(model, role).at(index).messages.at(-1).text;

/** The team as a file that extends it would leave it. */
function devWith(name: string, change: object) {
  const changed = (action) => (action.name === name ? { ...action, ...change } : action);
  return {
    ...dev,
    roles: dev.roles.map((role) => ({ ...role, actions: role.actions.map(changed) })),
  };
}

describeSandboxed("the dev team", () => {
  test("sends a fault to the coder, and judges the repair by the same tests with no spare call", async () => {
    const { thread, model, last } = await open("dev", {
      Alice: [...WRONG, ...RIGHT],
      Bob: TESTS,
      Charlie: [rejection("It starts from 0."), APPROVAL],
    });
    const result = await thread.say("Ana", TASK);
    expect(speakers(result)).toBe("Alice Bob Charlie Alice Bob Charlie");
    model.assertDone();

    const failed = thread.posts().find(({ from }) => from === "Bob");
    expect(failed.text).toContain(
      "**Tests failed:** 1 passed, 4 failed (pytest, exit code 1)\n- `test_0`: `assert 0 == 6`\n- `test_1`",
    );
    expect(failed.text).not.toMatch(/```|\.troupe/);
    expect(failed.files.map(({ name }) => name)).toEqual(["test-output.txt"]);
    expect(promptTo(model, "Bob")).toMatch(/Write 5 tests.*\+ {4}total = 0/s);
    expect(promptTo(model, "Charlie")).toMatch(
      /multiplies a list.*\+ {4}total = 0.*FAILED test_0/s,
    );
    expect(promptTo(model, "Alice", 2)).toContain("FAILED test_0");
    expect(JSON.stringify(requestsOf(model, "Charlie"))).not.toContain("Wrote solution.py");

    expect(last()?.text).toContain("✅ 5 passed (pytest, exit code 0)");
    const files = unzipSync(result.files[0].bytes);
    expect(Object.keys(files)).toEqual(["solution.py", "test_solution.py"]);
    expect(Buffer.from(files["solution.py"]).toString()).toContain("total = 1");
  });

  test("never approves failing tests, whatever is claimed, and asks the people after four rounds", async () => {
    const { thread, model, last } = await open("dev", {
      Alice: [...WRONG, "All tests passed!", "It is right.", "I stand by it."],
      Bob: [TESTS[0], "All tests passed!"],
      Charlie: [APPROVAL, "Verdict: approved", "Fine by me.", APPROVAL],
    });
    const result = await thread.say("Ana", TASK);
    expect(result.status).toBe("waiting");
    expect(result.messages.flatMap(({ verdict }) => verdict ?? [])).toEqual(
      Array(4).fill("rejected"),
    );
    model.assertDone();
    await thread.say("Ana", "@Troupe finish");
    expect(last()?.text).toContain("❌ 1 passed, 4 failed");
  });

  test("sends a fault in the tests to the tester, and shows a person's review the result", async () => {
    const { thread, model, last } = await open("dev", {
      Alice: RIGHT,
      Bob: [write("test_solution.py", CASES.replace("product", "prod")), "Five tests.", ...TESTS],
      Charlie: [rejection("They import the wrong name.", "Bob"), APPROVAL],
    });
    const result = await thread.say("Ana", "@Troupe review=me multiply a list");
    expect([speakers(result), result.status]).toEqual(["Alice Bob Charlie Bob Charlie", "waiting"]);
    expect(thread.transcript()[2]).toMatch(
      /did not run.*\n- `.*'prod' from 'solution' \(solution.py\)`$/,
    );
    expect(last()).toMatchObject({
      text: expect.stringContaining("✅ 5 passed"),
      files: [{ name: "project.zip" }],
    });
    model.assertDone();
  });

  test("works in another language, on an attachment that is no part of the diff", async () => {
    const code = `import { readFileSync } from "node:fs";
export const lines = () => readFileSync("numbers.txt", "utf8").trim().split("\\n").length;`;
    const check = `import test from "node:test";
import assert from "node:assert/strict";
import { lines } from "./lines.mjs";
test("two", () => assert.equal(lines(), 2));`;
    const { thread, model, last } = await open("dev", {
      Alice: [write("lines.mjs", code), "It counts them."],
      Bob: [write("lines.test.mjs", check), "One test."],
      Charlie: [APPROVAL],
    });
    await thread.say("Ana", "@Troupe count the lines, in JavaScript", [
      { name: "numbers.txt", bytes: Buffer.from("1\n2\n") },
    ]);
    expect(last()?.text).toContain("✅ 1 passed (node:test, exit code 0)");
    expect(promptTo(model, "Charlie").match(/^\+\+\+ .*/gm)).toEqual([
      "+++ b/lines.mjs",
      "+++ b/lines.test.mjs",
    ]);
  });
});

describe("with no sandbox", () => {
  test("the work is written and marked as not run, and the thread is told why", async () => {
    const { thread, model, last } = await open("dev", FIRST_TIME, OFF);
    const { status, files } = await thread.say("Ana", TASK);
    expect(status).toBe("finished");
    expect(Object.keys(unzipSync(files[0].bytes))).toEqual(["solution.py", "test_solution.py"]);
    expect(
      thread.posts().filter(({ from, text }) => from === "Troupe" && /sandbox/.test(text)),
    ).toHaveLength(1);
    expect(thread.transcript()[2]).toContain("Not run");
    expect(last()?.text).toContain("not run");
    model.assertDone();
  });
});

describe("a review", () => {
  test.each([
    "Approved\n\nOn second look this deletes user data. Do not merge.",
    "It multiplies the numbers.",
  ])("that reads %j approves nothing, and the people are asked", async (review) => {
    const { thread, model } = await open("dev", { ...FIRST_TIME, Charlie: [review] }, OFF);
    const { status, messages } = await thread.say("Ana", TASK);
    expect([status, messages.at(-1)?.verdict]).toEqual(["waiting", undefined]);
    expect(messages.at(-1)?.text).toContain("not approved");
    model.assertDone();
  });

  test("that the coder disputes goes back to the reviewer, with no second run of the tests", async () => {
    const script = {
      Alice: [...RIGHT, "An empty product is 1 by definition."],
      Bob: TESTS,
      Charlie: [rejection("An empty list should raise."), APPROVAL],
    };
    const { thread, model } = await open("dev", script, OFF);
    expect(speakers(await thread.say("Ana", TASK))).toBe("Alice Bob Charlie Alice Charlie");
    model.assertDone();
  });

  test("that approves leaves a role that a team file added its turn", async () => {
    const dana = { name: "Dana", watch: ["ReviewCode.approved"], actions: [{ name: "Announce" }] };
    const script = { ...FIRST_TIME, Dana: ["It is out."], Supervisor: ["FINISH"] };
    const { thread } = await open({ ...dev, roles: [...dev.roles, dana] }, script, OFF);
    expect(speakers(await thread.say("Ana", TASK))).toBe("Alice Bob Charlie Dana");
  });

  test("gets the diff under a replaced prompt too", async () => {
    const team = devWith("ReviewCode", { prompt: "Be harsh on {instruction}" });
    const { thread, model } = await open(team, FIRST_TIME, OFF);
    await thread.say("Ana", TASK);
    expect(promptTo(model, "Charlie")).toMatch(/Be harsh on write a .*\+def product/s);
  });
});

test.each([
  ["WriteTest", "Bob", "Write {count} tests for {file}. {testing}", /^Write 5 tests.*pytest/m],
  ["ReviewCode", "Charlie", "{changes}Be harsh.", /\+def product.*Be harsh/s],
])("a replaced %s has its documented inputs filled", async (action, role, prompt, filled) => {
  const { thread, model } = await open(devWith(action, { prompt }), FIRST_TIME, OFF);
  await thread.say("Ana", TASK);
  expect(promptTo(model, role)).toMatch(filled);
  expect(promptTo(model, role)).not.toMatch(/\{\w+\}/);
  expect(promptTo(model, role).match(/\+def product/g)).toHaveLength(1);
});

describe("hand-offs", () => {
  test("the tester sends work back before any test, and the coder cannot skip the tester", async () => {
    const script = {
      Alice: [...WRONG, RIGHT[0], submit("It starts from 1.", { next: "Charlie" })],
      Bob: [submit("It starts from 0.", { next: "Alice" }), ...TESTS],
      Charlie: [APPROVAL],
    };
    const { thread, model } = await open("dev", script, OFF);
    expect(speakers(await thread.say("Ana", TASK))).toBe("Alice Bob Alice Bob Charlie");
    model.assertDone();
  });

  test("a question to one role in the middle of the work is answered, and the work goes on", async () => {
    const draft = held("I wrote it.");
    const script = {
      ...FIRST_TIME,
      Alice: [RIGHT[0], draft.step],
      Charlie: ["Not yet.", APPROVAL],
    };
    const { thread, model } = await open("dev", script, OFF);
    const run = thread.say("Ana", TASK);
    await draft.reached;
    const asked = thread.say("Ana", "Charlie, have you seen it?");
    draft.release();
    await asked;
    expect(speakers(await run)).toBe("Alice Charlie Bob Charlie");
    model.assertDone();
  });

  test("each role can ask the people, and the work goes on from there", async () => {
    const asks = (text: string) => submit(text, { next: "HUMAN" });
    const script = {
      Alice: ["Hello! What shall I write?", RIGHT[0], asks("Is 1 right for none?"), "Good."],
      Bob: [asks("Floats too?"), ...TESTS],
      Charlie: [rejection("Who may call this?", "HUMAN"), APPROVAL],
    };
    const { thread, model } = await open("dev", script, OFF);
    const turns = [];
    for (const text of ["@Troupe hello", "a product", "yes", "no", "anyone"]) {
      const { status, messages } = await thread.say("Ana", text);
      turns.push(`${messages.at(-1)?.from} ${status}`);
    }
    expect(turns).toEqual([
      "Alice waiting",
      "Alice waiting",
      "Bob waiting",
      "Charlie waiting",
      "Charlie finished",
    ]);
    model.assertDone();
  });
});

describe("code in a reply", () => {
  test.each([
    ["quoted", "No change is needed. See `solution.py`:\n```python\ndef product(xs):\n```"],
    ["cut off", { text: "`solution.py`\n```python\ndef product(", cutOff: true }],
  ])("that is %s changes no file", async (_how, reply) => {
    const script = { ...FIRST_TIME, Alice: [...RIGHT, reply, reply, reply] };
    const { thread } = await open("dev", script, OFF);
    const first = await thread.say("Ana", TASK);
    const second = await thread.say("Ana", "@Troupe make the empty list give 1");
    expect(speakers(second)).toBe("Alice");
    expect(second.files[0].bytes).toEqual(first.files[0].bytes);
  });
});

test("a change to documents skips the tester, a bare approval is not posted, and the closing says what changed", async () => {
  const approval = submit("", { verdict: "approved", summary: "The README\ntells of product." });
  const script = {
    Alice: [...RIGHT, write("README.md", "Use product."), "Documented."],
    Bob: TESTS,
    Charlie: [APPROVAL, approval],
  };
  const { thread, model, last } = await open("dev", script, OFF);
  await thread.say("Ana", TASK);
  expect(speakers(await thread.say("Ana", "@Troupe document it"))).toBe("Alice Charlie");
  expect(thread.posts().filter(({ from }) => from === "Charlie")).toHaveLength(1);
  expect(last()?.text).toContain("\n**Change:** The README tells of product.\n");
  model.assertDone();
});

test("a follow-up's tester and reviewer see its change alone, also after a restart", async () => {
  const script = {
    Alice: [...RIGHT, write("more.py", "x = 1"), "Added."],
    Bob: [...TESTS, "None is needed."],
    Charlie: [APPROVAL, APPROVAL],
  };
  const { thread, model } = await open("dev", script, OFF);
  await thread.say("Ana", TASK);
  await thread.restart();
  await thread.say("Ana", "@Troupe add a constant", [{ name: "a.txt", bytes: Buffer.from("1") }]);
  expect(promptTo(model, "Bob", -1)).toContain("Write the necessary tests");
  for (const role of ["Bob", "Charlie"]) {
    expect(promptTo(model, role, -1).match(/^\+\+\+ .*/gm)).toEqual(["+++ b/more.py"]);
  }
});

describe("in a repository", () => {
  const CART = `def total(prices):\n    if not prices:\n        raise ValueError("emty")\n    return sum(prices)\n`;
  const MENDS = [call("edit_file", { path: "cart.py", old: "emty", new: "empty" }), "Mended."];

  async function inShop(team, script) {
    const github = await startGitHub();
    const { url } = github.seed("acme/shop", {
      "cart.py": CART,
      "test_cart.py": "import cart\n\ndef test_total():\n    assert cart.total([1]) == 1\n",
    });
    const model = scriptedModel(script);
    const repos = { shop: { url, token: github.token, channels: ["local"] } };
    const thread = await startThread({ team, model, settings: { sandbox: "off", repos } });
    onTestFinished(async () => {
      await thread.close();
      await github.close();
    });
    return { model, result: await thread.say("Ana", "@Troupe repo=shop mend the error's text") };
  }

  test("a coder who only quotes two lines changes nothing", async () => {
    const quote = "```python\ndef total(prices):\n    if not prices:\n```";
    const { model, result } = await inShop("dev", {
      Alice: [`No change is needed. See \`cart.py\`:\n${quote}`],
    });
    expect(result).toMatchObject({ status: "finished", files: [] });
    model.assertDone();
  });

  test("a changed error string may need no test, and is still reviewed", async () => {
    const script = { Alice: MENDS, Bob: ["No test reads that text."], Charlie: [APPROVAL] };
    const { model, result } = await inShop("dev", script);
    expect(promptTo(model, "Bob")).toMatch(/Write the necessary tests.*may need no new test/s);
    expect(promptTo(model, "Bob")).toMatch(/`test_cart.py` as it stands.*import cart/s);
    expect(promptTo(model, "Charlie")).toContain('+        raise ValueError("empty")');
    const patch = Buffer.from(result.files[0].bytes).toString();
    expect([result.status, patch.match(/^\+\+\+ .*/gm)]).toEqual(["finished", ["+++ b/cart.py"]]);
    model.assertDone();
  });

  test("`count` applies when it is set", async () => {
    const script = { Alice: MENDS, Bob: ["None."], Charlie: [APPROVAL] };
    const { model } = await inShop(devWith("WriteTest", { inputs: { count: 2 } }), script);
    expect(promptTo(model, "Bob")).toContain("Write 2 tests");
    expect(promptTo(model, "Bob")).not.toContain("may need no new test");
  });
});
