import { expect, test } from "vitest";
import { describeOutcome, feedbackOn, outcomesOf } from "../../../src/team/log/outcome.ts";
import { pinTeam } from "../../../src/team/teams/pinned-team.ts";
import { defineTeam } from "../../../src/team/teams/team-faults.ts";
import { openOffice } from "../../threads/access/office.ts";
import { held, solo } from "../../threads/support.ts";

const ana = { id: "U1", name: "Ana" };
const started = { type: "run.started", team: pinTeam(defineTeam(solo)), starter: ana, task: "t" };
const finished = { type: "run.finished", reason: "Done" };
const step = { turn: 1, key: "0", match: "" };
const tool = (result) => ({ type: "tool.ended", step, result: { text: "", ...result } });
const tests = (passed) => tool({ check: { passed, summary: "" } });
const thumb = (value, extras = {}) => ({
  type: "feedback",
  on: "closing:1",
  by: ana,
  value,
  ...extras,
});
const sentBack = { type: "changes.invited", person: ana };
const logOf = (...events) => events.map((event, index) => ({ ...event, seq: index + 1, at: 0 }));

test.each([
  ["nothing is known", [finished], "unknown"],
  ["tests passed", [tests(true), finished], "good"],
  ["tests failed", [tests(true), tests(false), finished], "bad"],
  [
    "the files changed after the tests",
    [tests(true), tool({ checkpoint: "c" }), finished],
    "unknown",
  ],
  [
    "the evidence is against it",
    [tests(true), tool({ evidence: { text: "❌ No" } }), finished],
    "bad",
  ],
  ["it is unverified", [tests(true), tool({ evidence: { text: "⚠️ No" } }), finished], "unknown"],
  ["it has not finished", [tests(true), thumb("up")], "unknown"],
  ["it is disliked before its end", [thumb("down")], "bad"],
  ["people like it, despite the tests", [tests(false), finished, thumb("up")], "good"],
  ["people dislike it, despite the tests", [tests(true), finished, thumb("down")], "bad"],
  ["the thumbs are level", [tests(true), finished, thumb("up"), thumb("down")], "good"],
  ["changes were requested", [tests(true), finished, sentBack], "bad"],
  ["its pull request was approved", [finished, { type: "publish.approved", by: ana }], "good"],
])("the rating when %s", (_name, events, rating) => {
  expect(outcomesOf(logOf(started, ...events))[0].rating).toBe(rating);
});

test("a person's thumbs count once, whatever the order in which they arrive", () => {
  const given = [
    thumb("up", { reaction: "a", reactedAt: 1 }),
    thumb("up", { reaction: "a", reactedAt: 2, removed: true }),
    thumb("up", { reaction: "b", reactedAt: 3 }),
    thumb("up", { reaction: "c", reactedAt: 4 }),
    thumb("down", { reaction: "d", reactedAt: 5 }),
    thumb("down", { reaction: "d", reactedAt: 6, removed: true }),
  ];
  for (const order of [given, given.toReversed(), [...given, ...given.toReversed()]]) {
    expect([...feedbackOn(logOf(...order))]).toEqual([["closing:1", { up: 1, down: 0 }]]);
  }
});

test("a thumb that comes during a follow-up belongs to the run that it is on", () => {
  const outcomes = outcomesOf(logOf(started, finished, started, thumb("up"), finished));
  expect(outcomes.map(({ run, thumbsUp }) => [run, thumbsUp])).toEqual([
    [1, 1],
    [3, 0],
  ]);
});

test("interjections, rejections and requests for changes are corrections, and talk is not", async () => {
  const first = held("Draft");
  const steps = [first.step];
  const office = await openOffice("slack", {}, () => steps.shift()?.() ?? "Draft");
  const outcome = async () => outcomesOf(await office.log())[0];
  await office.send(office.ana, "@Troupe team=seat write it");
  await first.reached;
  await office.send(office.ana, "Shorter, please");
  await office.send(office.ana, "<@U2> look at this");
  await office.send(office.ana, "@Troupe status");
  await expect.poll(() => office.said(/Team seat · /)).toHaveLength(1);
  first.release();
  await office.idle();
  await office.press(office.ana, "Request changes");
  await office.say(office.ana, "Warmer");
  while ((await office.run()).status === "waiting") await office.press(office.ana, "Approve");
  await office.say(office.ana, "Thanks");
  const done = await outcome();
  expect(done).toMatchObject({ status: "finished", corrections: 2, rating: "good" });
  expect(describeOutcome(done)).toBe(
    `good: 2 corrections, ${(await office.run()).ended.length} turns`,
  );
  expect(Math.min(done.usd, done.tokens)).toBeGreaterThan(0);

  await office.press(office.ana, "Request changes");
  expect(await outcome()).toMatchObject({ corrections: 3, rating: "bad" });
});
