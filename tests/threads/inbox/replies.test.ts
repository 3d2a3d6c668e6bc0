import { describe, expect, test } from "vitest";
import { held, open, solo, withSeat, writer } from "../support.ts";

describe("a running team", () => {
  test("hears a plain reply, but is not woken by one that opens with another person", async () => {
    const first = held("Draft one");
    const { thread, model, asked } = await open(solo, { Wendy: [first.step, "Draft two"] });
    await thread.send("Ana", "@Troupe a greeting");
    await first.reached;
    await thread.send("Ana", "<@Ben> lunch?");
    first.release();
    expect((await thread.settled()).modelCalls).toBe(1);

    await thread.say("Ana", "@Troupe warmer");
    expect(asked(1)).toContain("@Ben lunch?");
    model.assertDone();
  });

  test("never shows an aside, or a message that is edited into one", async () => {
    const { thread, asked } = await open(solo, { Wendy: ["One", "Two"] });
    await thread.say("Ana", "@Troupe a greeting");
    await thread.say("Ana", "@Troupe Aside: the password is swordfish");
    const id = await thread.send("Ana", "I dislike our customer");
    await thread.edit(id, "@Troupe aside I dislike our customer");
    await thread.say("Ana", "@Troupe again");
    expect(asked(1)).not.toMatch(/swordfish|dislike/);
  });

  test("hears `Wendy, approve` when no verdict is awaited", async () => {
    const first = held("One");
    const { thread, asked } = await open(solo, { Wendy: [first.step, "Two"] });
    await thread.send("Ana", "@Troupe a greeting");
    await first.reached;
    await thread.send("Ana", "Wendy, approve");
    first.release();
    await thread.settled();
    expect(asked(1)).toContain("Wendy, approve");
  });

  test.each(["budget=9 and be brief", "budget=9"])("refuses %s with a hint", async (text) => {
    const first = held("Draft");
    const { thread, last } = await open(solo, { Wendy: [first.step] });
    await thread.send("Ana", "@Troupe a greeting");
    await first.reached;
    await thread.send("Ana", `@Troupe ${text}`);
    await expect.poll(() => last()?.text).toContain("Options only count at the start");
    expect(thread.transcript()).toEqual(["Ana: a greeting"]);
  });

  test("when muted, is woken only by addressed replies", async () => {
    const [first, second] = [held("One"), held("Two")];
    const { thread, model } = await open(solo, { Wendy: [first.step, second.step] });
    await thread.send("Ana", "@Troupe a greeting");
    await first.reached;
    await thread.send("Ana", "@Troupe mute");
    await thread.send("Ana", "Writer: shorter");
    first.release();
    await second.reached;
    await thread.send("Ben", "nice weather");
    second.release();
    expect((await thread.settled()).status).toBe("finished");
    model.assertDone();
  });

  test("pauses when its task is deleted", async () => {
    const first = held("One");
    const { thread } = await open(solo, { Wendy: [first.step] });
    const task = await thread.send("Ana", "@Troupe a greeting");
    await first.reached;
    await thread.delete(task);
    expect(await thread.settled()).toMatchObject({
      status: "paused",
      reason: "The task was deleted.",
    });
  });
});

describe("a paused run", () => {
  test("keeps a plain reply for later, and resumes at an addressed one", async () => {
    const first = held("never");
    const { thread, model, asked } = await open(solo, { Wendy: [first.step, "Draft"] });
    await thread.send("Ana", "@Troupe a greeting");
    await first.reached;
    await thread.say("Ana", "@Troupe stop");
    expect((await thread.say("Ben", "in French")).status).toBe("paused");
    expect((await thread.say("Ana", "Wendy, go on")).status).toBe("finished");
    expect(asked(1)).toMatch(/in French[\s\S]*go on/);
    model.assertDone();
  });

  test("says that it carries on only when a new cap resumes it", async () => {
    const first = held("never");
    const { thread, last } = await open(solo, { Wendy: [first.step] });
    await thread.send("Ana", "@Troupe a greeting");
    await first.reached;
    await thread.say("Ana", "@Troupe stop");
    expect((await thread.say("Ana", "@Troupe budget 5")).status).toBe("paused");
    expect(last()?.text).toBe("Ana set the cap to $5.00.");
  });

  test("stays paused at its cap, until the cap is raised", async () => {
    const { thread, model, last } = await open(solo, { Wendy: ["Draft"] });
    expect((await thread.say("Ana", "@Troupe budget=0.0001 a greeting")).status).toBe("paused");
    expect(last()).toMatchObject({ buttons: ["Add $1", "Finish"], notifies: ["Ana"] });
    expect(last()?.text).toContain("$0.0001 cap");
    expect((await thread.say("Ana", "@Troupe please")).status).toBe("paused");
    expect(model.requests).toEqual([]);

    expect((await thread.press("Ana", "Add $1")).status).toBe("finished");
    expect(last()?.text).toContain("of $1.0001");
    expect(thread.posts().flatMap(({ buttons }) => buttons)).toEqual(["Request changes"]);
  });
});

describe("a run that waits for a review", () => {
  test("observes plain replies with one hint, and takes an addressed one as changes", async () => {
    const { thread, model, asked } = await open(withSeat(), { Wendy: ["One", "Two"] });
    expect((await thread.say("Ana", "@Troupe a greeting")).status).toBe("waiting");
    await thread.say("Ben", "hm");
    await thread.say("Ben", "approve");
    expect(
      thread.posts().filter(({ text }) => text.includes("did not count as your review")),
    ).toHaveLength(1);

    const { messages } = await thread.say("Ben", "@Troupe warmer");
    expect(messages.at(-2)).toMatchObject({
      from: "Lead",
      causeBy: "Check",
      verdict: "rejected",
      text: "warmer",
    });
    expect(asked(1)).toContain("[Ben, a person: Check, rejected]\nwarmer");
    expect((await thread.say("Ben", "@Troupe Approve.")).status).toBe("finished");
    model.assertDone();
  });

  test("takes the next reply of whoever pressed Request changes, across a restart", async () => {
    const { thread, asked } = await open(withSeat(), { Wendy: ["One", "Two"] });
    await thread.say("Ana", "@Troupe a greeting");
    await thread.press("Ben", "Request changes");
    await thread.restart();
    expect((await thread.say("Ana", "I like it")).modelCalls).toBe(1);
    expect((await thread.say("Ben", "less formal")).modelCalls).toBe(2);
    expect(asked(1)).toContain("less formal");
    const reviews = thread.posts().filter(({ text }) => text.includes("Ready to send?"));
    expect(reviews.map(({ buttons }) => buttons)).toEqual([[], ["Approve", "Request changes"]]);
  });

  test("lets only the seat's people answer, and notifies them", async () => {
    const { thread, last } = await open(withSeat(["Ben"]), { Wendy: ["One"] });
    await thread.say("Ana", "@Troupe a greeting");
    expect(last()?.notifies).toEqual(["Ben"]);
    expect((await thread.press("Ana", "Approve")).status).toBe("waiting");
    expect((await thread.say("Ana", "@Troupe change it")).status).toBe("waiting");
    expect((await thread.press("Ben", "Approve")).status).toBe("finished");
  });

  test("with review=, holds the end of any team's run", async () => {
    const { thread, model, last } = await open(solo, { Wendy: ["One", "Two", "Three"] });
    expect((await thread.say("Ana", "@Troupe review=<@Ben> a greeting")).status).toBe("waiting");
    expect(last()?.notifies).toEqual(["Ben"]);
    expect((await thread.say("Ben", "@Troupe warmer")).status).toBe("waiting");
    expect(await thread.press("Ben", "Approve")).toMatchObject({
      status: "finished",
      reason: "Ben approved the work",
    });

    await thread.press("Ana", "Request changes");
    expect((await thread.say("Ana", "add a name")).status).toBe("waiting");
    model.assertDone();
  });
});

test("Refuse, like Approve, resumes a run that was stopped while it asked", async () => {
  const tool = {
    name: "wipe",
    description: "Wipes",
    parameters: {},
    approval: true,
    run: async () => ({ text: "Wiped" }),
  };
  const team = {
    ...solo,
    roles: [{ ...writer, actions: [{ ...writer.actions[0], tools: [tool] }] }],
  };
  const { thread } = await open(team, {
    Wendy: [{ toolCalls: [{ name: "wipe", arguments: {} }] }, "Left alone"],
  });
  expect((await thread.say("Ana", "@Troupe tidy up")).status).toBe("waiting");
  await thread.say("Ana", "@Troupe stop");
  expect((await thread.press("Ana", "Refuse")).status).toBe("finished");
});

describe("a finished run", () => {
  test("keeps a plain reply as context, and follows up on an addressed one", async () => {
    const { thread, model, asked } = await open(solo, { Wendy: ["One", "Two"] });
    await thread.say("Ana", "@Troupe a greeting");
    await thread.say("Ben", "our customer is called Zoë");
    expect(model.requests).toHaveLength(1);
    await thread.say("Ana", "@Troupe use her name");
    expect(asked(1)).toMatch(/a greeting[\s\S]*One[\s\S]*Zoë[\s\S]*use her name/);
    expect(thread.posts().filter(({ text }) => text.startsWith("**Team solo**"))).toHaveLength(2);
  });

  test("shows roles edits and deletions, and an edit runs no command", async () => {
    const { thread, model, asked } = await open(solo, { Wendy: ["One", "Two"] });
    const task = await thread.send("Ana", "@Troupe team=solo a greeting");
    await thread.settled();
    const [kept, gone] = [
      await thread.send("Ben", "in Dutch"),
      await thread.send("Ben", "my PIN is 4711"),
    ];
    await thread.edit(task, "@Troupe team=solo a farewell");
    await thread.edit(kept, "@Troupe log");
    await thread.delete(gone);
    await thread.restart();
    await thread.say("Ana", "@Troupe again");
    expect(asked(1)).toContain("a farewell");
    expect(asked(1)).not.toMatch(/greeting|Dutch|4711|team=/);
    expect(thread.posts().flatMap(({ files }) => files)).toEqual([]);
    model.assertDone();
  });
});

describe("starting a run", () => {
  test.each([
    ["@Troupe", "Mention me with a task"],
    ["@Troupe team=solo", "Mention me with a task"],
    ["@Troupe team=slo hi", /no team called "slo". Choose one of .*solo/],
    ["@Troupe budget=2,50 hi", '"2,50" is not a budget'],
    ["@Troupe review=Ben hi", "needs a person"],
    ["@Troupe repo=shop hi", 'no repository called "shop"'],
    ["@Troupe finish", "no run in this thread"],
  ])("%s is answered and starts nothing", async (text, answer) => {
    const { thread, model } = await open(solo, {});
    await thread.say("Ana", text);
    expect(thread.posts()).toHaveLength(1);
    expect(thread.posts()[0]?.text).toMatch(answer);
    expect(model.requests).toEqual([]);
  });

  test("a command's word at the start of a task is a task", async () => {
    const { thread, asked } = await open(solo, { Wendy: ["Done"] });
    await thread.say("Ana", "@Troupe finish the login page");
    expect(asked(0)).toContain("Draft finish the login page");
  });

  test("takes the team from the option, then the thread, then the channel", async () => {
    const { thread } = await open(solo, () => "Which function do you need?");
    const teams = () =>
      thread.posts().flatMap(({ text }) => /^\*\*Team (\w+)/.exec(text)?.[1] ?? []);
    await thread.say("Ana", "@Troupe default team=DEV");
    await thread.restart();
    for (const task of ["hello", "team=solo hello", "hello"]) {
      await thread.say("Ana", `@Troupe ${task}`);
      await thread.say("Ana", "@Troupe finish");
    }
    expect(teams()).toEqual(["dev", "solo", "solo"]);
  });

  test.each([
    ["UTF-8 with a mark", Buffer.from("\uFEFFcafé\r\nau lait")],
    ["UTF-16", Buffer.from("\uFEFFcafé\r\nau lait", "utf16le")],
    ["big-endian UTF-16", Buffer.from("\uFEFFcafé\r\nau lait", "utf16le").swap16()],
    ["UTF-8 padded with NULs", Buffer.from("café\0\0\rau lait\0")],
    ["Windows-1252", Buffer.from("café\r\nau lait", "latin1")],
  ])("reads an attachment in %s as part of the task", async (_name, bytes) => {
    const { thread, asked } = await open(solo, { Wendy: ["Done"] });
    await thread.say("Ana", "@Troupe", [{ name: "menu.txt", bytes }]);
    expect(asked(0)).toContain("menu.txt:\n```\ncafé\nau lait\n```");
  });

  test("reads the signs of Windows-1252 as they were written", async () => {
    const { thread, asked } = await open(solo, { Wendy: ["Done"] });
    const bytes = Buffer.from("\x805,\x93ok\x94,\x963", "latin1");
    await thread.say("Ana", "@Troupe", [{ name: "prices.csv", bytes }]);
    expect(asked(0)).toContain("€5,“ok”,–3");
  });

  test("names a binary attachment, and says which files are too many", async () => {
    const { thread, asked } = await open(solo, { Wendy: ["Done"] });
    const files = Array.from({ length: 11 }, (_, n) => ({
      name: `${n}.bin`,
      bytes: Buffer.of(1, 0, 2),
    }));
    await thread.say("Ana", "@Troupe look", files);
    expect(asked(0)).toContain("(Attached: 9.bin)");
    expect(thread.posts()[1]?.text).toContain("10.bin: a message can bring at most 10 files");
  });

  test("keeps secrets out of prompts and posts", async () => {
    const settings = { models: { other: { model: "m", apiKey: "our-own-secret-key" } } };
    const { thread, asked } = await open(
      solo,
      { Wendy: ["It is our-own-secret-key"] },
      { settings },
    );
    await thread.say("Ana", `@Troupe is our-own-secret-key like ghp_${"a".repeat(36)}?`);
    expect(asked(0)).toContain("is [redacted] like [redacted]?");
    expect(thread.posts()[1]?.text).toBe("It is [redacted]");
  });
});

test("the card ends at the run's last state, and log attaches the transcript", async () => {
  const { thread, last } = await open(solo, { Wendy: ["Hello there"] });
  await thread.say("Ana", "@Troupe a greeting");
  expect(thread.posts()[0]).toMatchObject({
    text: expect.stringMatching(/Finished · \$0\.000\d+ of \$3\.00/),
    buttons: [],
  });
  expect(last()?.text).toMatch(/message from Wendy.*\n.*\(Wendy \$0\.000\d+\)/);
  await thread.say("Ana", "@Troupe log");
  expect(String(last()?.files[0]?.bytes)).toContain(
    "> Next: Wendy. Wendy watches UserRequirement\n\n## Wendy (Draft)\n\nHello there",
  );
});

test("a copy of the prompt after a reply is not posted", async () => {
  const { thread } = await open(solo, { Wendy: ["Hello.\n\n[Your turn]\nDraft a greeting"] });
  await thread.say("Ana", "@Troupe a greeting");
  expect(thread.transcript()[1]).toBe("Wendy: Hello.");
});
