import { expect } from "vitest";
import { plain } from "../conversation.ts";
import type { Scenario } from "../stage.ts";

export function reviewing(scenario: Scenario): void {
  scenario("holds a role's seat, with the buttons", async ({ talk }) => {
    const t = talk();
    await t.start("team=seat");
    const question = await t.sees("Is it ready?");
    expect(question.buttons).toEqual(["Approve", "Request changes"]);
    expect(question.notified).toEqual([t.user.id]);
    await t.card("Waiting for a review");
    await t.press("Request changes");
    await t.sees("What should change?");
    await t.say("Add the date");
    await t.sees("Is it ready?", 2);
    expect((await t.request("Alice", 2)).text).toMatch(/Review, rejected.*Add the date/s);
    await t.until(() => t.matching("Is it ready?")[0].buttons.length === 0, "spent buttons to go");
    await t.press("Approve");
    await t.closing();
    expect(t.speeches()).toEqual([
      "Alice: Alice, take 1",
      "Alice: Alice, take 2",
      "Bob: Bob, take 1",
    ]);
  });

  scenario("reviews in words, after one hint", async ({ talk }) => {
    const t = talk();
    await t.start("team=seat");
    await t.sees("Is it ready?");
    await t.say("Hmm");
    await t.say("approve");
    expect(await t.status()).toContain("Waiting for a review");
    expect(t.matching("did not count as your review")).toHaveLength(1);
    await t.mention("Add the date");
    await t.sees("Is it ready?", 2);
    expect((await t.request("Alice", 2)).text).toMatch(/Hmm.*Add the date/s);
    await t.mention("approve");
    await t.closing();
    expect(t.speeches().at(-1)).toBe("Bob: Bob, take 1");
  });

  scenario("names a reviewer, who alone can end the run", async ({ talk, chat }) => {
    const t = talk();
    const kim = chat.addUser("Kim");
    await t.start(`review=${chat.mention(kim)}`);
    expect((await t.sees("Your review")).notified).toEqual([kim.id]);
    await t.press("Approve");
    await t.sees("José cannot give it");
    await t.press("Request changes", kim);
    expect((await t.sees("What should change?")).notified).toEqual([kim.id]);
    await t.say("Add the date", { by: kim });
    await t.sees("Your review", 2);
    expect((await t.request("Alice", 2)).text).toContain("Add the date");
    expect(t.matching("Finished.")).toEqual([]);
    await t.press("Approve", kim);
    const closing = await t.closing();
    expect(plain(closing)).toContain("Kim approved");
    expect(closing.notified).toEqual([t.user.id]);
  });

  scenario("approves with the slash command", async ({ talk }) => {
    const t = talk();
    await t.start("review=me");
    await t.sees("Your review");
    await t.command("approve");
    expect(plain(await t.closing())).toContain("José approved");
  });

  scenario("reopens the work from the closing message", async ({ talk }) => {
    const t = talk();
    await t.start();
    await t.closing();
    await t.press("Request changes");
    await t.sees("What should change?");
    await t.say("Add the date");
    await t.closing(2);
    expect((await t.request("Alice", 2)).text).toMatch(/Alice, take 1.*Add the date/s);
    expect(t.speeches().slice(2)).toEqual(["Alice: Alice, take 2", "Bob: Bob, take 2"]);
  });
}
