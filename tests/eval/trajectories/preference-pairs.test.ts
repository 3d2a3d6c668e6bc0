import { expect, test } from "vitest";
import { APPROVAL, RIGHT, rejection, TESTS, WRONG } from "../../bots/dev/dev-script.ts";
import { describeSandboxed } from "../../support/sandbox.ts";
import { calls, open, role, solo, TASK } from "../../team/harness.ts";
import { exported, withThumb } from "./exported.ts";

const REJECT = "It leaks. \nVerdict: rejected";
const APPROVE = "Verdict: approved";

const paired = (thread, selection = {}) => exported(thread, { format: "preference", ...selection });

async function reviewed(Alice, Charlie, action = {}) {
  const roles = [
    role("Alice", "Write", ["UserRequirement", "Review.rejected"], action),
    role("Charlie", "Review", ["Write"]),
  ];
  const { thread } = await open("sop", roles, { Alice, Charlie });
  await thread.say("Kim", TASK);
  return thread;
}

test("each rejected draft is set against the accepted one, on the request that it answered", async () => {
  const thread = await reviewed(["One.", "Two.", "Three."], [REJECT, REJECT, APPROVE]);
  const { lines, pairs } = await paired(thread);
  expect(pairs).toEqual([
    ["One.", "Three."],
    ["Two.", "Three."],
  ]);
  expect(lines[0].input.messages.map(({ role }) => role)).toEqual(["system", "user"]);
  expect(JSON.stringify(lines[0])).not.toContain("It leaks");
});

test.each(["I fixed the leak.", "Closed, as Charlie asked."])(
  "%j answers only the request that holds the review",
  async (repair) => {
    const { lines, pairs } = await paired(await reviewed(["One.", repair], [REJECT, APPROVE]));
    expect(pairs).toEqual([["One.", repair]]);
    expect(lines[0].input.messages.at(-1).content).toContain("It leaks");
  },
);

test("work that is accepted unchanged, or never, makes no pair", async () => {
  const same = await paired(await reviewed(["One.", "One."], [REJECT, APPROVE]));
  expect(same.report).toMatch(/Wrote 0 .*1 accepted later with no change/s);
  const thread = await reviewed(["One.", "Two."], [REJECT, APPROVE]);
  const disliked = await paired(await withThumb(thread, "down", "Two."));
  expect(disliked.report).toMatch(/Wrote 0 .*2 with no accepted work to follow/s);
});

test("a file that was written whole makes a pair, and an edit does not", async () => {
  const write = (content) => calls("write_file", { path: "a.txt", content });
  const edit = calls("edit_file", { path: "a.txt", old: "bad", new: "good" });
  const attempt = (repair) =>
    reviewed([write("bad"), "Wrote it.", repair, "Done."], [REJECT, APPROVE], { tools: ["files"] });

  expect((await paired(await attempt(write("good")))).pairs).toEqual([
    ['write_file {"path":"a.txt","content":"bad"}', 'write_file {"path":"a.txt","content":"good"}'],
  ]);
  expect((await paired(await attempt(edit))).report).toContain("1 not the work of a single reply");
});

test("a person's rejection makes a pair whose input has their words", async () => {
  const { thread } = await open(
    "sop",
    [solo({}, { watch: ["UserRequirement", "HumanReview.rejected"] })],
    {
      Alice: ["In prose.", "In verse."],
    },
  );
  await thread.say("Kim", "@Troupe review=<@Kim> greet me");
  await thread.say("Kim", "@Troupe make it rhyme");
  await thread.say("Kim", "@Troupe approve");
  const { lines, pairs } = await paired(thread);
  expect(pairs).toEqual([["In prose.", "In verse."]]);
  expect(lines[0].input.messages.at(-1).content).toContain("make it rhyme");
});

test("a follow-up is the same task only after a 👎", async () => {
  const { thread } = await open("sop", [solo()], { Alice: ["Poor.", "Better."] });
  await thread.say("Kim", TASK);
  await thread.say("Kim", "@Troupe once more");
  const liked = await withThumb(thread, "up", "Better.");
  expect((await paired(liked)).report).toBe("Wrote 0 preference pairs from 2 runs.");
  const both = await withThumb(liked, "down", "Poor.");
  expect((await paired(both, { outcomes: ["good"] })).pairs).toEqual([["Poor.", "Better."]]);
});

describeSandboxed("the dev team", () => {
  test("a failed test run faults the code that is repaired, and not the tests", async () => {
    const script = {
      Alice: [...WRONG, ...RIGHT],
      Bob: TESTS,
      Charlie: [rejection("It adds."), APPROVAL],
    };
    const { thread } = await open("sop", [solo()], script);
    await thread.say("Kim", "@Troupe team=dev multiply a list");
    const said = ([{ toolCalls }, post]) => [
      `write_file ${JSON.stringify(toolCalls[0].arguments)}`,
      post,
    ];
    expect((await paired(thread)).pairs).toEqual([[said(WRONG)[0], said(RIGHT)[0]]]);
    const { taught } = await exported(thread, { roles: ["Coder", "Tester"], outcomes: ["good"] });
    expect(taught).toEqual([...said(TESTS), ...said(RIGHT)]);
  });
});
