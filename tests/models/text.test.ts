import { expect, test } from "vitest";
import { readA, serve, tools } from "./harness.ts";

const CALL = '{"name": "read_file", "arguments": {"path": "a"}}';
const fence = (language: string, code: string) => `\`\`\`${language}\n${code}\n\`\`\``;

test.each([
  "<think>secret</think>\n\nAnswer",
  "secret\n</think>\nAnswer",
  'secret, "quoted"</think>Answer',
  "Answer<think>secret</think>",
  "[THINK]secret[/THINK]Answer",
  "secret[/THINK]Answer",
  "<reasoning>\nsecret\n</reasoning>\nAnswer",
  "<Thought>secret</Thought>Answer",
  "◁think▷secret◁/think▷Answer",
  "<seed:think>secret</seed:think>Answer",
  "<|channel>thought\nsecret<channel|>Answer",
  "<|channel|>analysis<|message|>secret<|end|><|start|>assistant<|channel|>final<|message|>Answer",
  '<think>a </reasoning> secret, and "</think>" too</think>Answer',
  "<think>secret</think>\n<reasoning>secret</reasoning>\nAnswer",
  "<thinking_process>\nsecret\n</thinking_process>\nAnswer",
  "<|thinking|>secret<|/thinking|>Answer",
  "[THOUGHT]secret[/THOUGHT]Answer",
  "<|begin_of_thought|>secret<|end_of_thought|><|begin_of_solution|>Answer<|end_of_solution|>",
  "```thinking\nsecret\n```python\nsecret()\n```\nsecret\n```\n\nAnswer",
  "<analysis>secret</analysis>\n<answer>\nAnswer\n</answer>",
  "<think>secret</think><internal>secret</internal><final>Answer</final>",
  "secret <think> tags are\n</think>\nAnswer",
])("hides reasoning in %j, however it is split", async (text) => {
  const { ask, shown } = await serve([{ text, pieceSize: 1 }], { model: "local" });
  expect((await ask()).text).toBe("Answer");
  expect((await ask()).text).toBe("Answer");
  expect(shown.filter((piece) => !"Answer".startsWith(piece))).toEqual([]);
});

test.each([
  "[THINK]secret[/THINK]Answer",
  "<reasoning>secret</reasoning>Answer",
  '<think effort="high">secret</think>Answer',
  "<inner_monologue>secret</inner_monologue>Answer",
  "```thinking\nsecret\n```\nAnswer",
  "<analysis>secret</analysis><answer>Answer</answer>",
  "<internal>\nsecret\n</internal>\nAnswer",
])("a model that is shown live never shows the thought in %j", async (text) => {
  const { ask, shown } = await serve([{ text, pieceSize: 1 }], { model: "mistral-small" });
  await ask();
  expect(shown).toEqual(["A", "An", "Ans", "Answ", "Answe", "Answer"]);
});

test.each([
  ["Put your findings in <analysis> tags.", "<analysis>Sound</analysis><answer>Yes</answer>"],
  ["Begin with a `thinking` code block.", "```thinking\nSound\n```\nYes"],
  ["Is it sound?", "<analysis>Sound</analysis>"],
])("after the prompt %j, %j is all answer", async (prompt, text) => {
  const { ask } = await serve([text]);
  expect((await ask({ messages: [{ role: "user", text: prompt }] })).text).toBe(text);
});

test("a long stream is not read afresh at every piece, and is shown whole in the end", async () => {
  const text = "word".repeat(2000);
  const { ask, shown } = await serve([{ text, pieceSize: 4 }], { model: "mistral-small" });
  await ask();
  expect(shown.length).toBeLessThan(500);
  expect(shown.at(-1)).toBe(text);
});

test("a thought that is cut off leaves no text", async () => {
  const { ask, shown } = await serve([{ text: "secret", finish: "length" }], { model: "qwq-32b" });
  expect([(await ask()).text, shown]).toEqual(["", []]);
});

test.each(["local", "llama-3.3-nemotron-super"])(
  "a reply with no thought earns %s no trust",
  async (model) => {
    const thinking = { text: "secret</think>Answer", pieceSize: 2 };
    const { ask, shown } = await serve(["Plain", thinking], { model });
    await ask();
    await ask();
    expect(shown).toEqual(["Plain", "An", "Answ", "Answer"]);
  },
);

test("`stream: true` vouches for an unknown model, once a reply has had no thought", async () => {
  const replies = ["Plain", { text: "abcd", pieceSize: 2 }];
  const { ask, shown } = await serve(replies, { model: "local", stream: true });
  await ask();
  await ask();
  expect(shown).toEqual(["Plain", "ab", "abcd"]);
});

test.each([
  ["local", "<think>x</think>Hi"],
  ["local", { text: "Hi", reasoning: "x" }],
  ["llama3.1:8b", "Hi"],
])("%s streams after the reply %j", async (model, first) => {
  const replies = [first, { text: "abcd", pieceSize: 2 }];
  const { ask, shown } = await serve(replies, { model }, { dialect: "vllm" });
  await ask();
  await ask();
  expect(shown.slice(-2)).toEqual(["ab", "abcd"]);
});

test.each([
  CALL,
  fence("json", CALL),
  `<tool_call>\n${CALL}\n</tool_call>`,
  `<tool_call>${CALL}`,
  `[TOOL_CALLS] [${CALL}]`,
  `<tool_call>${CALL}</tool_call><tool_result>x</tool_result><tool_call>${CALL}</tool_call>`,
])("recovers the call in %j and never shows it", async (text) => {
  const { ask, shown } = await serve([{ text, pieceSize: 1 }]);
  expect(await ask({ tools })).toMatchObject({ text: "", toolCalls: [readA] });
  expect(shown).toEqual([]);
});

test.each([
  fence("python", `call = ${CALL}`),
  `A request looks like this:\n${fence("json", CALL)}`,
  fence("python", `sample = '<tool_call>${CALL}</tool_call>'`),
  '{"name": "read_file", "version": "1.0.0"}',
  '{"name": "read_file", "parameters": {"type": "object", "properties": {}}}',
  '{"name": "other", "arguments": {}}',
  'Use text.split("</think>") on it.',
  fence("html", "<think>kept</think>"),
  "[Thoughts](https://a.test) on it.",
  "<ThoughtList items={all} />",
  "<summary>Done</summary> and tested.",
  "The <think> tag opens it.",
  "The </think> tag closes it.",
  "The format is <think>...</think>",
  "Open with <think> as usual.\nClose with </think> at the end.",
  "| Opens | Closes |\n| [THINK] | [/THINK] |",
  "It answers with <reason>Timeout</reason>",
  "Mistral writes [THINK] and [/THINK] around it.",
  "It writes <reasoning>its notes</reasoning> first, then `[THINK]`.",
  "Strip `<think>...</think>`. Then post the rest.",
  "<think> tags hold reasoning, which ends at </think>.",
  "<review>\n  <reasoning>It is correct.</reasoning>\n</review>",
  "Use:\n<error><reason>timeout</reason></error>",
])("leaves the answer %j alone", async (text) => {
  const { ask } = await serve([text]);
  expect(await ask({ tools })).toMatchObject({ text, toolCalls: [] });
});

test.each([
  ['{"name": "read_file", "arguments": {path: a}}', "read_file", "{path: a}"],
  ['{"name": "nope", "arguments": {}}', "nope", "{}"],
  [
    '{"name": "read_file", "arguments": {"a": "</tool_call>"}}',
    "read_file",
    '{"a":"</tool_call>"}',
  ],
])("the text protocol passes on %s", async (call, name, written) => {
  const { ask, server } = await serve([`Sure.\n<tool_call>${call}</tool_call>`], { tools: "text" });
  const toolCalls = [{ name, arguments: written }];
  expect(await ask({ tools })).toMatchObject({ text: "Sure.", toolCalls });
  expect(server.requests[0].toolNames).toEqual([]);
});
