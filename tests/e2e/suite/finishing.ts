import { expect } from "vitest";
import { excelOf, pdfSaying } from "../../media/samples.ts";
import { type Conversation, plain } from "../conversation.ts";
import { calls, HANG } from "../script.ts";
import type { Scenario } from "../stage.ts";

const WAYS: Record<string, (t: Conversation) => Promise<unknown>> = {
  "the slash command": (t) => t.command("finish"),
  "the slash command in the channel": (t) => t.command("finish", t.channel),
  "a mention": (t) => t.mention("finish"),
  "the button": (t) => t.press("Finish"),
};

export function finishing(scenario: Scenario): void {
  for (const [way, finish] of Object.entries(WAYS)) {
    scenario(`finishes with ${way} while a model call hangs`, async ({ talk }) => {
      const t = talk({ Bob: [HANG] });
      await t.start("team=led");
      const hanging = await t.request("Bob");
      await t.card("");
      await finish(t);
      await hanging.closed;
      const closing = await t.closing();
      expect(plain(closing)).toMatch(/José finished the run. What the team has so far is above/);
      expect(plain(await t.card(" · Bob "))).toMatch(/Finished.*\(Alice .*Bob /);
      expect(closing).toMatchObject({ buttons: ["Request changes"], notified: [t.user.id] });
      expect((await t.card("Finished")).buttons).toEqual([]);
      expect(t.part.requests()).toHaveLength(2);
      expect(t.speeches()).toEqual(["Alice: Alice, take 1"]);
    });
  }

  for (const way of ["a plain word", "the slash command"]) {
    scenario(`finishes in a direct message with ${way}`, async ({ talk, chat }) => {
      const t = talk({ Alice: [HANG] });
      // On the console all who bear one name are one person, with one conversation.
      const user = way === "a plain word" ? chat.addUser("Inês") : t.user;
      const direct = chat.directMessage(user);
      t.thread = (await chat.say(direct, user, t.task)).thread;
      await t.request("Alice");
      await (way === "a plain word" ? chat.say(direct, user, "finish") : t.command("finish"));
      expect(plain(await t.closing())).toContain(`${user.name} finished`);
    });
  }

  scenario("gets the files that exist on finishing early", async ({ talk }) => {
    const t = talk({ Alice: [calls("write_file", { path: "note.txt", content: "Half" }), HANG] });
    await t.start("team=handy");
    await t.request("Alice", 2);
    await t.mention("finish");
    expect(plain(await t.closing())).toContain("note.txt");
    expect(Buffer.from((await t.file("note.txt")).bytes).toString()).toContain("Half");
  });

  scenario("asks about a PDF and a workbook, and gets the answer as a CSV", async ({ talk }) => {
    const attach = calls("attach_file", { path: "due.csv", text: "due\n2024-03-01\n" });
    const t = talk({ Alice: ["In March.", attach, "Here it is."] });
    const files = [
      { name: "terms.pdf", bytes: pdfSaying("Refunds take 30 days") },
      { name: "due.xlsx", bytes: excelOf({ Due: [['s="1"', "<v>45352</v>"]] }, [14]) },
    ];
    await t.start("team=handy", { files });
    expect((await t.request("Alice")).text).toMatch(/Refunds take 30 days.*2024-03-01/s);
    await t.closing();
    await t.mention("Give me that as a CSV");
    expect(Buffer.from((await t.file("due.csv")).bytes).toString()).toBe("due\n2024-03-01\n");
  });

  scenario("chooses which of several open runs to finish", async ({ talk, chat }) => {
    const [older, newer] = [talk({ Alice: [HANG] }), talk({ Alice: [HANG] })];
    newer.thread = older.channel;
    for (const t of [older, newer]) {
      await t.start("", { by: older.user });
      await t.request("Alice");
      await t.card("");
    }
    const list = await older.command("status", older.channel);
    for (const t of [older, newer]) expect(list.text).toContain(t.task);
    const choice = await older.command("finish", older.channel);
    expect(choice.buttons).toEqual([`1. ${newer.task}`, `2. ${older.task}`]);
    await chat.click(choice, choice.buttons[1], older.user);
    await older.closing();
    expect((await older.command("status", older.channel)).text).toMatch(
      new RegExp(`${newer.task}.*Alice is working`, "s"),
    );
  });

  scenario("is told when there is nothing to finish", async ({ talk }) => {
    const t = talk();
    expect((await t.command("finish")).text).toContain("No run is open");
    await t.start();
    await t.closing();
    await t.mention("finish");
    await t.sees("This run has finished");
    expect(t.matching("Finished.")).toHaveLength(1);
  });
}
