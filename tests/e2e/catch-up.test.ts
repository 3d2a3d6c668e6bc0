import { describe, expect } from "vitest";
import { REAL_PLATFORMS } from "./platforms.ts";
import { HANG, held } from "./script.ts";
import { sharedStage } from "./stage.ts";

describe.each(REAL_PLATFORMS)("$name", (platform) => {
  const scenario = sharedStage(platform.start);

  scenario("after downtime, all that people did meanwhile is made up for", async (stage) => {
    const { talk, serve, chat } = stage;
    const working = talk({ Alice: [HANG] });
    const [seated, finished, missed] = [talk(), talk(), talk()];
    await working.start();
    await working.request("Alice");
    const edited = await working.say("Make it blue");
    const deleted = await working.say("The code word is quince");
    await working.status();
    await seated.start("team=seat");
    await seated.sees("Is it ready?");
    await finished.start();
    await finished.closing();
    await finished.mention("finish");
    const stale = await finished.say("The code word is medlar");
    await finished.status();

    await serve.kill();
    chat.onEvent(() => []);
    await chat.edit(edited, "Make it green");
    await chat.delete(deleted);
    await working.say("First, a title");
    await working.mention("aside nobody reads this");
    await working.say("Second, a date");
    await seated.mention("approve");
    await chat.delete(stale);
    missed.thread = finished.channel;
    await missed.start();
    await missed.say("With a greeting");
    chat.onEvent(undefined);
    await serve.restart();

    const { text } = await working.request("Alice", 2);
    expect(text).toMatch(/Make it green.*First, a title.*Second, a date/s);
    expect(text).not.toMatch(/blue|quince|nobody reads/);
    await seated.closing();
    await missed.closing();
    expect((await missed.request("Alice")).text).toContain("With a greeting");
    await finished.say("Bob, once more");
    expect((await finished.request("Bob", 2)).text).not.toContain("medlar");
    await finished.closing(2);
    await working.closing();

    await serve.restart();
    await missed.status();
    expect(missed.matching("Finished.")).toHaveLength(1);
    expect(missed.part.requests("Alice")).toHaveLength(1);
  });

  scenario("a reply that a dropped socket lost reaches the run", async ({ talk, chat }) => {
    const t = talk();
    await t.start("team=seat");
    await t.sees("Is it ready?");
    chat.onEvent(() => []);
    await t.mention("add the date");
    chat.onEvent(undefined);
    chat.dropSockets();
    expect((await t.request("Alice", 2)).text).toContain("add the date");
  });

  scenario("an edit, a deletion or a reply may overtake what it follows", async (stage) => {
    const { talk, chat } = stage;
    const draft = held();
    const t = talk({ Alice: [draft] });
    const late = async <T>(act: () => Promise<T>) => {
      chat.onEvent(() => [1500]);
      const result = await act();
      chat.onEvent(undefined);
      return result;
    };
    await t.start();
    await t.request("Alice");
    await chat.edit(await late(() => t.say("Make it blue")), "Make it green");
    await chat.delete(await late(() => t.say("The code word is quince")));
    const twice = await t.say("Sign it A");
    await late(() => chat.edit(twice, "Sign it B"));
    const second = Math.floor(Date.now() / 1000);
    await t.until(() => Math.floor(Date.now() / 1000) > second, "the next second");
    await chat.edit(twice, "Sign it C");
    await late(() => t.mention("mute"));
    await t.sees("Muted");
    draft.release("A draft");

    const { text } = await t.request("Bob");
    expect(text).toContain("Make it green");
    expect(text).toContain("Sign it C");
    expect(text).not.toMatch(/blue|quince|Sign it [AB]/);
  });
});
