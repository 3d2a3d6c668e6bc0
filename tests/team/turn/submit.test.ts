import { expect, test } from "vitest";
import { z } from "zod";
import { askForReport, askForReview } from "../../../src/team/turn/turn-results.ts";
import { open } from "../../threads/support.ts";

const submit = (args: object | string, text = "") => ({
  text,
  toolCalls: [{ name: "submit", arguments: args }],
});

async function play(run, replies, { tools = [], others = {} } = {}) {
  const roles = [
    { name: "Ada", watch: ["UserRequirement"], actions: [{ name: "Work", tools, run }] },
    { name: "Bob", actions: [{ name: "Mend" }] },
  ];
  const team = { name: "pair", supervisor: "sop", roles };
  const { thread, model } = await open(team, { Ada: replies, ...others });
  const result = await thread.say("Ana", "@Troupe do it");
  model.assertDone();
  return { ...result, model, said: result.messages.filter(({ person }) => !person) };
}

const count = async (context) => String((await context.askFor(z.object({ n: z.number() }))).n);

test("a result comes through submit, whose schema is the result's, and a fault goes back", async () => {
  const { said, model } = await play(count, [
    submit({ n: "two" }),
    submit('{"n":'),
    submit({ n: 2 }),
  ]);
  expect(said[0].text).toBe("2");
  const [first, second, third] = model.requests;
  expect(first.tools).toMatchObject([{ name: "submit", parameters: { required: ["n"] } }]);
  expect(second.messages.at(-1)).toMatchObject({
    role: "tool",
    text: expect.stringMatching(/n: /),
  });
  expect(third.messages.at(-1).text).toContain("not valid JSON");
});

test("three bad results pause the run, with the last fault", async () => {
  const { status, reason } = await play(count, Array(3).fill(submit({})));
  expect([status, reason]).toEqual(["failed", expect.stringContaining("no usable document")]);
});

test("an action's own tool called submit is still its own", async () => {
  const own = {
    name: "submit",
    description: "Files it.",
    parameters: {},
    run: async () => "Filed",
  };
  const ends = { toolCalls: [{ name: "submit_result", arguments: { n: 1 } }] };
  const { said, model } = await play(count, [submit({}), ends], { tools: [own] });
  expect([model.requests[1].messages.at(-1).text, said[0].text]).toEqual(["Filed", "1"]);
});

test("a report is a plain reply, or hands off through submit and keeps the words beside it", async () => {
  expect((await play(askForReport, ["Done."])).said).toMatchObject([{ text: "Done." }]);
  const back = submit({ text: "Bob, mend it.", next: "Bob" }, "I cannot check the layout.");
  const { said } = await play(askForReport, [back], { others: { Bob: ["Mended."] } });
  expect(said.map(({ text }) => text)).toEqual([
    "I cannot check the layout.\n\nBob, mend it.",
    "Mended.",
  ]);
  expect((await play(askForReport, [submit({ text: "Which?", next: "HUMAN" })])).status).toBe(
    "waiting",
  );
});

test.each([
  [submit({ verdict: "approved", text: "Fine." }), "approved"],
  ["Fine.\nVerdict: approved", "approved"],
  ["Rejected\nIt loses data.", "rejected"],
  ["Approved\n\nOn second look this deletes user data. Do not merge.", undefined],
  ["It is not approved.", undefined],
])("the review %j has the verdict %s", async (reply, verdict) => {
  expect((await play(askForReview, [reply])).said[0].verdict).toBe(verdict);
});
