import { expect } from "vitest";
import { plain } from "../conversation.ts";
import { calls, HANG, held, route } from "../script.ts";
import type { Scenario } from "../stage.ts";

export function lastWord(scenario: Scenario): void {
  scenario("has a question answered at a review, which stays open", async ({ talk }) => {
    const t = talk({ Bob: ["A cheaper queue would."] });
    await t.start("team=seat");
    await t.sees("Is it ready?");
    await t.say("Bob, what would change your mind?");
    await t.sees("A cheaper queue would.");
    await t.mention("why so short?");
    await t.sees("Alice, take 2");
    await t.card("Waiting for a review");
    expect(t.matching("Is it ready?").map(({ buttons }) => buttons)).toEqual([
      ["Approve", "Request changes"],
    ]);
    expect((await t.request("Bob")).text).not.toContain("rejected");
    await t.press("Approve");
    expect(plain(await t.closing())).not.toContain("not approved");
    expect(t.speeches().slice(3)).toEqual(["Bob: Bob, take 2"]);
  });

  scenario("is asked again when the supervisor finishes over a rejection", async ({ talk }) => {
    const t = talk({ Supervisor: [route("Alice"), route("Lead")] });
    await t.start("team=board");
    await t.sees("Is it ready?");
    await t.mention("Looks good, but add the date");
    await t.sees("Is it ready?", 2);
    expect(t.matching("Finished.")).toEqual([]);
    await t.mention("finish");
    expect(plain(await t.closing())).toContain("not approved: José asked for changes");
    await t.card("Finished, not approved");
  });

  scenario("keeps what they approved from a role that was woken meanwhile", async ({ talk }) => {
    const t = talk();
    await t.start("team=minutes");
    await t.sees("Bob, take 1");
    await t.press("Approve");
    await t.closing();
    expect(t.speeches()).toEqual(["Alice: Alice, take 1", "Bob: Bob, take 1", "Cem: Cem, take 1"]);
  });

  scenario("approves with LGTM, and gets a hint for a plain approve", async ({ talk }) => {
    const t = talk();
    await t.start("team=seat");
    await t.sees("Is it ready?");
    await t.say("Hmm");
    await t.say("approve");
    await t.sees("I have not taken that as an approval");
    await t.mention("LGTM");
    await t.sees("José approved.");
    await t.closing();
    expect(t.speeches()).toEqual(["Alice: Alice, take 1", "Bob: Bob, take 1"]);
  });

  scenario("neither approves nor refuses a tool call with LGTM", async ({ talk, serve }) => {
    const t = talk({ Alice: [calls("deploy", { job: "by-lgtm" })] });
    await t.start("team=coded");
    await t.card("Waiting for an approval");
    await t.mention("LGTM");
    await t.sees("I have not taken that as an approval");
    expect(await t.status()).toContain("Waiting for an approval");
    expect(serve.output).not.toContain("deploy by-lgtm");
  });

  scenario("starts nothing with thanks after Request changes and finish", async ({ talk }) => {
    const t = talk();
    await t.start("team=seat");
    await t.press("Request changes");
    await t.sees("What should change?");
    await t.mention("finish");
    expect(plain(await t.closing())).toContain("not approved");
    await t.say("thanks all");
    await t.say("see you on Monday");
    expect(await t.status()).toContain("Finished");
    expect(t.part.requests()).toHaveLength(1);
  });
}

export function beingHeard(scenario: Scenario): void {
  scenario("sees that an interjection was heard", async ({ talk, chat }) => {
    const t = talk({ Alice: [HANG] });
    await t.start();
    await t.request("Alice");
    const { id } = await t.say("In French");
    if (chat.name === "console") return void (await t.card("👀 Heard José"));
    const reacted = () => chat.messages(t.thread).find((each) => each.id === id)?.reactions;
    expect(await t.until(reacted, "a reaction")).toEqual(["👀"]);
  });

  for (const names of ["Alice and Bob,", "@Alice @Bob"]) {
    scenario(`has both answer "${names}", in a pause and after the end`, async ({ talk }) => {
      const t = talk({ Supervisor: [HANG] });
      await t.start("team=routed");
      await t.request("Supervisor");
      await t.mention("stop");
      await t.sees("Paused.");
      await t.say(`${names} one line each`);
      await t.closing();
      await t.say(`${names} one more line each`);
      await t.closing(2);
      expect(t.speeches()).toEqual([
        "Alice: Alice, take 1",
        "Bob: Bob, take 1",
        "Alice: Alice, take 2",
        "Bob: Bob, take 2",
      ]);
    });
  }

  scenario("stops one role and has another speak", async ({ talk }) => {
    const t = talk({ Supervisor: [route("Alice")], Alice: [HANG] });
    await t.start("team=routed");
    await t.request("Alice");
    await t.mention("stop");
    await t.sees("Paused.");
    await t.say("Bob, you take it");
    await t.closing();
    expect(t.speeches()).toEqual(["Bob: Bob, take 1"]);
  });

  scenario("calls on a role that has their own name", async ({ talk, chat }) => {
    const t = talk({ Supervisor: [HANG] });
    t.user = chat.addUser("Dana");
    await t.start("team=namesake");
    await t.request("Supervisor");
    await t.mention("stop");
    await t.sees("Paused.");
    await t.say(`${chat.mention(t.user)} your view`);
    await t.closing();
    await t.say("@Dana why?");
    await t.sees("Dana, take 2");
    expect(t.speeches()).toEqual(["Dana: Dana, take 1", "Dana: Dana, take 2"]);
  });

  scenario("corrects a refused task by editing it", async ({ talk, chat }) => {
    const t = talk();
    const task = await t.start("team=pear");
    await t.sees('no team called "pear"', 1, t.channel);
    await chat.edit(task, `${chat.mention()} team=pair ${t.task}`);
    await t.closing();
    await chat.edit(task, `${chat.mention()} team=pair ${t.task} today`);
    await t.status();
    expect(t.speeches()).toEqual(["Alice: Alice, take 1", "Bob: Bob, take 1"]);
  });

  scenario("is asked for a task at Resume, having deleted it", async ({ talk, chat }) => {
    const t = talk({ Alice: [HANG] });
    const task = await t.start("budget=2");
    await t.request("Alice");
    await t.card("");
    await chat.delete(task);
    await t.sees("The task was deleted");
    await t.press("Resume");
    await t.sees("What is the task?");
    expect(t.part.requests()).toHaveLength(1);
    await t.say(`write the poster for ${t.part.marker}`);
    await t.closing();
    expect((await t.request("Alice", 2)).text).toMatch(/sets the task\]\nwrite the poster/);
    expect(await t.status()).toContain("of $2.00");
  });
}

/** It delays the platform's events, so nothing may run beside it. */
export function writingLate(scenario: Scenario): void {
  scenario("is heard with a reply that lands as the run ends", async ({ talk, chat }) => {
    const last = held();
    const t = talk({ Bob: [last] });
    await t.start();
    await t.request("Bob");
    chat.onEvent?.(() => [500]);
    const said = t.say("Add the date");
    last.release("All is well");
    await said;
    chat.onEvent?.(undefined);
    const isHeard = () => t.part.requests().some(({ text }) => text.includes("Add the date"));
    await t.until(isHeard, "a role to read the reply");
  });
}
