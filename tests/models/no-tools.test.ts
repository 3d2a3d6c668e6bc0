import { unzipSync } from "fflate";
import { expect, onTestFinished, test } from "vitest";
import { scriptedModel, startThread } from "../../src/app/testing.ts";
import { withoutTools } from "../../src/models/no-tools/index.ts";
import { boundTo } from "../../src/models/no-tools/python-tests.ts";
import { createModel } from "../../src/models/served/index.ts";
import { call } from "../bots/dev/dev-script.ts";
import { startModelServer } from "../servers/model/index.ts";
import { describeSandboxed } from "../support/sandbox.ts";
import { asking, never } from "./embedded/harness.ts";

const python = (code: string) => `\`\`\`python\n${code}\n\`\`\``;
const ADD = "def add(a, b):\n    return a + b";
const check = (sum: number) => `def test_it():\n    assert add(2, 3) == ${sum}`;
const verdict = (word: string) => call("submit", { verdict: word });
const TASK = "@Troupe write a Python function that adds two integers";

async function open(script, settings = {}) {
  const small = scriptedModel(script);
  const model = { ...small, complete: withoutTools(small.complete) };
  const thread = await startThread({ team: "dev", model, settings });
  onTestFinished(() => thread.close());
  return { thread, small };
}

describeSandboxed("a model that cannot call tools", () => {
  test("takes the first task to passing tests on short prompts, past a wrong test", async () => {
    const { thread, small } = await open({
      Alice: [`${python(ADD)}\nIt adds them.`, ADD],
      Bob: [python(`def add(a, b):\n    return 6\n\n${check(6)}`), python(check(5))],
      Charlie: ["The tests failed.", verdict("rejected"), "It adds them.", verdict("approved")],
    });
    const { status, files, messages } = await thread.say("Ana", TASK);
    expect(messages.map(({ from }) => from).join(" ")).toBe(
      "Ana Alice Bob Charlie Alice Bob Charlie",
    );
    expect([status, thread.posts().at(-1)?.text]).toEqual([
      "finished",
      expect.stringContaining("✅ 1 passed"),
    ]);
    const texts = Object.entries(unzipSync(files[0].bytes)).map(([path, bytes]) => [
      path,
      Buffer.from(bytes).toString(),
    ]);
    expect(texts).toEqual([
      ["solution.py", `${ADD}\n`],
      ["test_solution.py", `from solution import add\n\n${check(5)}\n`],
    ]);
    expect(messages.at(-1)).toMatchObject({ text: "It adds them.", verdict: "approved" });
    for (const { system, messages, tools = [] } of small.requests) {
      expect(JSON.stringify([system, messages, tools]).length).toBeLessThan(1500);
    }
    const offered = small.requests.flatMap(({ tools = [] }) => tools.map(({ name }) => name));
    expect(offered).toEqual(["submit", "submit"]);
    small.assertDone();
  });
});

test("code that the output limit cut off is not saved", async () => {
  const script = { Alice: [{ text: "```python\ndef add(", cutOff: true }] };
  const { thread } = await open(script, { sandbox: "off" });
  expect(await thread.say("Ana", TASK)).toMatchObject({ status: "waiting", files: [] });
  expect(thread.transcript()[1]).toContain("was not saved");
});

test.each([
  ["none", false, ["write_file"]],
  ["none", true, []],
  ["none", undefined, []],
  ["text", false, []],
  ["native", false, []],
] as const)(
  "with `tools: %s` and inRepository %s, a code block makes the calls %j",
  async (setting, inRepository, calls) => {
    const server = await startModelServer(() => `\`cart.py\`\n${python(ADD)}`);
    onTestFinished(() => server.close());
    const model = createModel("default", {
      model: server.env.TROUPE_MODEL,
      baseUrl: server.url,
      apiKey: server.env.OPENAI_API_KEY,
      tools: setting,
    });
    const tools = ["read_file", "write_file"].map((name) => ({
      name,
      description: name,
      parameters: { type: "object" },
    }));
    const request = asking("[Your turn]\nWrite it.", { tools });
    const reply = await model.complete(request, { signal: never, inRepository });
    expect(reply.toolCalls.map(({ name }) => name)).toEqual(calls);
  },
);

test.each([
  ["def test_a():\n    assert f(1)", "from cart import f\n\ndef test_a():\n    assert f(1)"],
  ["from your_module import f\nf()", "from cart import f\n\nf()"],
  ["from math import prod\nf()", "from cart import f\n\nfrom math import prod\n\nf()"],
  [
    "@cache\ndef f(x):\n    return 1\n\npytest.raises(f)",
    "import pytest\nfrom cart import f\n\npytest.raises(f)",
  ],
  [
    `${check(1)}\n\n${check(10)}\n\n${check(1)}`,
    `from cart import f\n\n${check(1)}\n\n${check(10)}`,
  ],
])("Python tests are bound to the real code: %j", (tests, bound) => {
  expect(boundTo("cart", "def f(x):\n    return x", tests)).toBe(bound);
});
