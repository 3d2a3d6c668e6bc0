import { describe, expect, test } from "vitest";
import { praiseIn } from "../../../src/threads/parsing/praise.ts";
import { route } from "../../team/harness.ts";
import { held, open, solo, withSeat, writer } from "../support.ts";

const rex = { name: "Rex", actions: [{ name: "Doubt", prompt: "Doubt it" }] };
const pair = { ...solo, roles: [writer, rex] };

test.each([
  [
    "approval",
    [
      "LGTM",
      "*Looks good to me!*",
      "👍🏽",
      ":+1::skin-tone-3:",
      "+1",
      "Approved, thanks",
      "Approved, we will go with this.",
    ],
  ],
  ["thanks", ["thanks all", "Great work, team 🎉", "thank you so much"]],
  ["assent", ["ok", "Yes, go ahead.", "Let's go with that"]],
  [
    undefined,
    ["Looks good, but…", "not good", "LGTM?", "👎", "good. Add a test", "not approved", ""],
  ],
])("bare praise is read as %s", (kind, texts) => {
  expect(texts.map(praiseIn)).toEqual(texts.map(() => kind));
});

describe("at a review", () => {
  test.each(["@Troupe why?", "why @Troupe?", "Writer: *why?* 🤔", "Lead, なぜ？"])(
    "%s is answered by the author, and wakes no watcher",
    async (question) => {
      const team = withSeat();
      team.roles.push({ ...rex, watch: ["HumanMessage"] });
      const { thread, model } = await open(team, { Wendy: ["One", "Because."] });
      await thread.say("Ana", "@Troupe a greeting");
      expect((await thread.say("Ana", question)).status).toBe("waiting");
      expect(thread.transcript().at(-1)).toBe("Wendy: Because.");
      expect((await thread.press("Ana", "Approve")).status).toBe("finished");
      model.assertDone();
    },
  );

  test("of review=, each named role answers once, across a restart", async () => {
    const lost = held("never");
    const script = { Wendy: ["One", "Mine"], Rex: [lost.step, "His"] };
    const { thread, model } = await open(pair, script);
    await thread.say("Ana", "@Troupe review=<@Ben> a greeting");
    await thread.send("Ana", "Wendy and Rex, one line each");
    await lost.reached;
    await expect.poll(() => thread.transcript()).toContain("Wendy: Mine");
    await thread.restart();
    expect((await thread.settled()).status).toBe("waiting");
    expect(thread.transcript().slice(3)).toEqual(["Wendy: Mine", "Rex: His"]);
    expect((await thread.say("Ben", "@Troupe 👍")).reason).toBe("Ben approved the work");
    model.assertDone();
  });

  test("a question after Request changes is the request", async () => {
    const { thread } = await open(withSeat(), { Wendy: ["One", "Two"] });
    await thread.say("Ana", "@Troupe a greeting");
    await thread.press("Ana", "Request changes");
    const { messages } = await thread.say("Ana", "Could you add the date?");
    expect(messages.at(-2)?.verdict).toBe("rejected");
  });

  test.each(["@Troupe ok", "@Troupe thanks", "Wendy, looks good", "LGTM", "approve"])(
    "%s gets a hint and gives no verdict",
    async (text) => {
      const { thread, last } = await open(withSeat(), { Wendy: ["One"] });
      await thread.say("Ana", "@Troupe a greeting");
      expect((await thread.say("Ana", text)).status).toBe("waiting");
      expect(thread.posts()).toHaveLength(4);
      expect(last()?.text).toContain("I have not taken that as an approval");
    },
  );

  test("a colleague who posts after the approval does not have the work rewritten", async () => {
    const doubt = held("Too short");
    const [, lead] = withSeat().roles;
    const roles = [
      { ...writer, watch: ["UserRequirement", "Doubt"] },
      lead,
      { ...rex, watch: ["Draft"] },
    ];
    const { thread, model } = await open({ ...solo, roles }, { Wendy: ["One"], Rex: [doubt.step] });
    await thread.send("Ana", "@Troupe a greeting");
    await expect.poll(() => thread.posts().at(-1)?.buttons).toContain("Approve");
    await thread.send("Ana", "@Troupe approve");
    await expect.poll(() => thread.transcript()).toContain("Lead: Approved.");
    doubt.release();
    expect((await thread.settled()).status).toBe("finished");
    model.assertDone();
  });

  test("an author that is woken together with the seat waits for the verdict", async () => {
    const [, lead] = withSeat().roles;
    const roles = [
      { ...writer, watch: ["UserRequirement", "Doubt"] },
      lead,
      { ...rex, watch: ["UserRequirement"] },
    ];
    const { thread, model } = await open({ ...solo, roles }, { Wendy: ["One"], Rex: ["Hm"] });
    await thread.say("Ana", "@Troupe a greeting");
    expect((await thread.press("Ana", "Approve")).status).toBe("finished");
    model.assertDone();
  });

  test("a remark in a pause does not have the approved work rewritten", async () => {
    const { thread, model } = await open(withSeat(), { Wendy: ["One"] });
    await thread.say("Ana", "@Troupe a greeting");
    await thread.say("Ana", "@Troupe stop");
    await thread.say("Ben", "I would have put it otherwise");
    expect((await thread.press("Ana", "Approve")).status).toBe("finished");
    model.assertDone();
  });
});

describe.each(["auto", "sop"])("in %s, a message that comes just before a review", (supervisor) => {
  async function interject(text: string, script: object) {
    const draft = held("One");
    const team = { ...withSeat(), supervisor };
    const opened = await open(team, { ...script, Wendy: [draft.step, ...(script.Wendy ?? [])] });
    await opened.thread.send("Ana", "@Troupe a greeting");
    await draft.reached;
    await opened.thread.send("Ana", text);
    await expect.poll(() => opened.thread.transcript().join()).toContain(text.slice(8));
    draft.release();
    expect((await opened.thread.settled()).status).toBe("waiting");
    return opened;
  }

  test("costs no call if it is praise, and nor does the approval", async () => {
    const { thread, model } = await interject("@Troupe LGTM", {});
    expect(thread.posts().map(({ text }) => text)).toContainEqual(
      expect.stringContaining("approves nothing yet"),
    );
    expect((await thread.say("Ana", "@Troupe LGTM")).status).toBe("finished");
    expect(model.requests).toHaveLength(1);
  });

  test("is otherwise read before the review opens, so the approved work stands", async () => {
    const Supervisor = supervisor === "auto" ? [route("Lead")] : [];
    const { thread, model } = await interject("@Troupe say hello", { Wendy: ["Two"], Supervisor });
    expect(thread.transcript().at(-1)).toBe("Wendy: Two");
    expect((await thread.press("Ana", "Approve")).status).toBe("finished");
    model.assertDone();
  });
});

test("in auto, a seat's second review takes no routing call, and says whose work it is", async () => {
  const [author, lead] = withSeat().roles;
  const roles = [author, { ...lead, actions: [{ name: "Check" }] }];
  const script = { Wendy: ["One", "Two"], Supervisor: [route("Wendy")] };
  const { thread, model, last } = await open({ name: "seat", roles }, script);
  await thread.say("Ana", "@Troupe a greeting");
  await thread.say("Ana", "@Troupe warmer");
  expect(last()?.text).toContain("the latest from Wendy");
  expect((await thread.press("Ana", "Approve")).status).toBe("finished");
  model.assertDone();
});

test("in auto, an approval leaves a role that has yet to act to the supervisor", async () => {
  const script = { Wendy: ["One"], Rex: ["Sent"], Supervisor: [route("Rex"), route("FINISH")] };
  const { thread, model } = await open({ name: "seat", roles: [...withSeat().roles, rex] }, script);
  await thread.say("Ana", "@Troupe a greeting");
  expect((await thread.press("Ana", "Approve")).status).toBe("finished");
  model.assertDone();
});

test("`finish` ends the Request changes of a closing message too", async () => {
  const { thread, model } = await open(solo, { Wendy: ["One"] });
  await thread.say("Ana", "@Troupe a greeting");
  await thread.press("Ana", "Request changes");
  await thread.say("Ana", "@Troupe finish");
  await thread.say("Ana", "see you on Monday");
  expect(model.requests).toHaveLength(1);
});

test("a stopped turn that has begun its work carries on after the named role", async () => {
  const cut = held("never");
  const note = { name: "note", description: "Notes", parameters: {}, run: async () => "Noted 42" };
  const actions = [{ ...writer.actions[0], tools: [note] }];
  const { thread, model, asked } = await open(
    { ...solo, roles: [{ ...writer, actions }, rex] },
    { Wendy: [{ toolCalls: [{ name: "note", arguments: {} }] }, cut.step, "Draft"], Rex: ["Hm"] },
  );
  await thread.send("Ana", "@Troupe a greeting");
  await cut.reached;
  await thread.say("Ana", "@Troupe stop");
  await thread.say("Ana", "Rex, your view");
  expect(thread.transcript().slice(2)).toEqual(["Rex: Hm", "Wendy: Draft"]);
  expect(asked(-1)).toContain("Noted 42");
  model.assertDone();
});

test("a role that cuts into a debate's openings leaves them blind", async () => {
  const cut = held("never");
  const roles = [writer, { ...rex, watch: ["UserRequirement"] }];
  const { thread, model } = await open(
    { ...solo, roles, debate: { roles: ["Wendy", "Rex"], rounds: 1 } },
    { Wendy: [cut.step, "For", "Still for"], Rex: ["Against", "It costs", "Still against"] },
  );
  await thread.send("Ana", "@Troupe a greeting");
  await expect.poll(() => thread.transcript()).toContain("Rex: Against");
  await expect.poll(async () => (await thread.events()).at(-1)?.type).toBe("turn.ended");
  await thread.say("Ana", "@Troupe stop");
  await thread.say("Ana", "Rex, why?");
  expect(thread.transcript().slice(3, 5)).toEqual(["Rex: It costs", "Wendy: For"]);
  const opening = model.requests.filter(({ caller }) => caller === "Wendy")[1];
  expect(JSON.stringify(opening.messages)).not.toMatch(/Against|It costs/);
});

test("an edit of a refused task runs no command", async () => {
  const { thread } = await open(solo, {});
  const id = await thread.send("Ana", "@Troupe team=slo hi");
  await thread.settled();
  await thread.edit(id, "@Troupe teams");
  await thread.settled();
  expect(thread.posts()).toHaveLength(1);
});
