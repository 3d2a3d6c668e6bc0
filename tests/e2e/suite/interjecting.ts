import { expect } from "vitest";
import { textFile } from "../conversation.ts";
import { calls, HANG, held, route } from "../script.ts";
import type { Scenario } from "../stage.ts";

export function interjecting(scenario: Scenario): void {
  scenario("is heard in the middle of a turn, file and all", async ({ talk }) => {
    const first = held();
    const t = talk({ Alice: [first] });
    await t.start("team=handy");
    await t.request("Alice");
    await t.say("Use these prices", { files: [textFile("prices.csv", "tea,2.50")] });
    await t.status();
    first.release(calls("write_file", { path: "note.txt", content: "Hello" }));
    const next = await t.request("Alice", 2);
    expect(next.text).toMatch(/José.*Use these prices.*tea,2.50/s);
    await t.closing();
    expect(t.speeches()).toEqual(["Alice: Alice, take 2"]);
  });

  scenario("has the supervisor and every role read an interjection", async ({ talk }) => {
    const draft = held();
    const t = talk({ Alice: [draft], Supervisor: [route("Bob")] });
    await t.start("team=led");
    await t.request("Alice");
    await t.say("In French");
    await t.mention("and politely");
    await t.status();
    draft.release("A draft");
    await t.closing();
    for (const { text } of t.part.requests().slice(1)) expect(text).toMatch(/French.*politely/s);
    expect(t.speeches()).toEqual(["Alice: A draft", "Bob: Bob, take 1"]);
  });

  for (const address of ["Bob,", "@Bob", "Tester:"]) {
    scenario(`has Bob speak next with "${address}"`, async ({ talk }) => {
      const choice = held();
      const t = talk({ Supervisor: [choice] });
      await t.start("team=routed");
      await t.request("Supervisor");
      await t.say(`${address} why five tests?`);
      await t.status();
      choice.release(route("Alice"));
      await t.closing();
      expect(t.speeches()[0]).toBe("Bob: Bob, take 1");
      expect((await t.request("Bob")).text).toContain("why five tests?");
    });
  }

  scenario("changes what roles see by editing and deleting", async ({ talk, chat }) => {
    const draft = held();
    const t = talk({ Alice: [draft] });
    const task = await t.start();
    await t.request("Alice");
    const [wrong, secret, third] = [
      await t.say("It opens on Monday"),
      await t.say("The door code is 4711"),
      await t.say("One more thing"),
    ];
    await chat.edit(task, `${chat.mention()} write the poster for ${t.part.marker}`);
    await chat.edit(wrong, "It opens on Friday");
    await chat.edit(third, `${chat.mention()} finish`);
    await chat.delete(secret);
    expect(await t.status()).toContain("Alice is working");
    draft.release("A draft");
    const { text } = await t.request("Bob");
    expect(text).toMatch(/the poster.*Friday/s);
    expect(text).not.toMatch(/the note|Monday|4711/);
  });

  scenario("pauses the run by deleting its task", async ({ talk, chat }) => {
    const t = talk({ Alice: [HANG] });
    const task = await t.start();
    const hanging = await t.request("Alice");
    await t.card("");
    await chat.delete(task);
    await hanging.closed;
    await t.sees("The task was deleted");
  });

  scenario("keeps an aside from every role", async ({ talk }) => {
    const draft = held();
    const t = talk({ Alice: [draft] });
    await t.start();
    await t.request("Alice");
    await t.mention("aside this is going badly");
    await t.status();
    draft.release("A draft");
    await t.closing();
    expect(t.part.requests().filter(({ text }) => text.includes("badly"))).toEqual([]);
    expect(t.part.requests()).toHaveLength(2);
  });

  scenario("is refused options in the middle of a run", async ({ talk }) => {
    const t = talk({ Alice: [HANG] });
    await t.start();
    await t.mention("team=led budget=9 do it");
    await t.sees("Options only count at the start");
    expect(await t.status()).toMatch(/Team pair.*of \$3.00/);
  });

  scenario("is notified of a question, and answers it plainly", async ({ talk, chat }) => {
    const t = talk({ Alice: [calls("ask_person", { question: "Which day?" })] });
    await t.start("team=handy");
    expect(await t.sees("Which day?")).toMatchObject({ author: "Alice", notified: [t.user.id] });
    await t.card("Waiting for an answer");
    await t.say(`${chat.mention(chat.addUser("Kim"))} do you know?`);
    expect(await t.status()).toContain("Waiting for an answer");
    await t.say("Thursday");
    await t.closing();
    expect((await t.request("Alice", 2)).text).toMatch(/Thursday/);
    expect((await t.request("Alice", 2)).text).toContain("@Kim do you know?");
  });

  scenario("answers the supervisor with an addressed reply", async ({ talk }) => {
    const t = talk({ Supervisor: [route("HUMAN", "For whom?"), route("Alice")] });
    await t.start("team=routed");
    expect(await t.sees("For whom?")).toMatchObject({ author: "Supervisor" });
    await t.mention("For the guests");
    await t.closing();
    expect((await t.request("Alice")).text).toContain("For the guests");
  });

  scenario("has a plain reply kept in a pause, which an addressed one ends", async ({ talk }) => {
    const t = talk({ Alice: [HANG] });
    await t.start();
    await t.request("Alice");
    await t.mention("stop");
    await t.say("Make it rhyme");
    expect(await t.status()).toContain("Paused");
    expect(t.part.requests()).toHaveLength(1);
    await t.say("Alice, go on");
    await t.closing();
    expect((await t.request("Alice", 2)).text).toMatch(/Make it rhyme.*go on/s);
  });

  scenario("follows up a finished run with the same team, memory and files", async ({ talk }) => {
    const t = talk({
      Alice: [
        calls("write_file", { path: "note.txt", content: "Doors open at nine" }),
        "It is in note.txt",
        calls("read_file", { path: "note.txt" }),
      ],
    });
    await t.start("team=handy");
    await t.closing();
    await t.say("Nice, thanks a lot");
    expect(await t.status()).toContain("Finished");
    expect(t.part.requests()).toHaveLength(2);
    await t.mention("finish the second line too");
    await t.closing(2);
    const request = await t.request("Alice", 4);
    expect(request.text).toMatch(/It is in note.txt.*thanks a lot.*finish the second line/s);
    expect(request.last).toContain("Doors open at nine");
    expect(t.matching("Team handy:")).toHaveLength(2);
    await t.status();
    expect(t.posts().flatMap(({ files }) => files)).toHaveLength(1);
  });
}
