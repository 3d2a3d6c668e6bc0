import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scriptedModel } from "../../../src/app/testing.ts";
import { openSqliteStore } from "../../../src/store/sqlite/open.ts";
import { HANG } from "../../e2e/script.ts";
import { startDiscord } from "../../servers/discord/index.ts";
import { startSlack } from "../../servers/slack/index.ts";
import { fixtureFile, openOffice } from "../../store/fixtures/office.ts";
import { isFullSuite } from "../../support/needs.ts";
import { makeFolder, removeFolder } from "../../support/serve.ts";
import { openRig } from "../channel/rig.ts";

async function interjectTwice(talk) {
  await talk.start();
  await talk.request("Alice");
  await talk.say("In French");
  await talk.card("👀 Heard José");
  await talk.say("and politely");
  await talk.card("👀 Heard José (2 messages)");
}

test("a Slack app that may not react says so on the card, and doctor advises the scope", async () => {
  const slack = await startSlack();
  slack.scopes.delete("reactions:write");
  const rig = await openRig(slack);
  await interjectTwice(rig.talk({ Alice: [HANG] }));
  const { checkBot } = await import("../../../src/adapters/slack/diagnose.ts");
  const { note } = await import("../../../src/ports/finding.ts");
  const { SLACK_BOT_TOKEN: token, SLACK_API_URL: url } = slack.env;
  const [, finding] = await checkBot({ token }, url);
  expect(finding).toEqual(note(expect.stringMatching(/on the card.*Add reactions:write/)));
});

test.runIf(isFullSuite)(
  "a Discord bot that may not react says so on the card, and does not try",
  async () => {
    const discord = await startDiscord();
    const talk = (await openRig(discord)).talk({ Alice: [HANG] });
    talk.channel = discord.addChannelWithout("AddReactions");
    talk.thread = talk.channel;
    await interjectTwice(talk);
    expect(discord.requests.filter((route) => route.includes("reactions"))).toEqual([]);
  },
);

test("a stored review takes a question and LGTM, and a reply that missed the end is told so", async () => {
  const folder = makeFolder();
  copyFileSync(fixtureFile(3), join(folder, "troupe.db"));
  const store = await openSqliteStore(folder);
  const records = store.console;
  const root = (await records.topLevel("general", 10)).at(-1).id;
  const writeLate = async () => {
    const author = { kind: "person", id: "ben", name: "Ben" };
    await records.add({ channel: "general", thread: root, author, text: "Wait for me", files: [] });
    return "Sent.";
  };
  const model = scriptedModel({ Alice: ["It is short on purpose."], Bob: [writeLate] });
  let office = await openOffice(store, folder, model);
  onTestFinished(async () => {
    await office.stop();
    await store.close();
    removeFolder(folder);
  });
  const texts = async () => (await records.replies(root)).map(({ text }) => text).join("\n");
  await office.ask("Alice, why so short?", [], root);
  await office.ask("@Troupe LGTM", [], root);
  expect(await texts()).toMatch(/short on purpose.*Ana approved.*Sent\..*✅ \*\*Finished/s);

  // A message that was not handed over arrives at the next start.
  await office.stop();
  office = await openOffice(store, folder, model);
  await expect.poll(texts).toContain("That came just as the run ended");
  model.assertDone();
});
