/** The real service and adapter, in this process, on a local Slack or Discord. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { createDiscordChat } from "../../../src/adapters/discord/index.ts";
import { openScratch } from "../../../src/app/scratch.ts";
import { loadSettings } from "../../../src/app/settings.ts";
import { scriptedModel } from "../../../src/app/testing.ts";
import { startTroupe } from "../../../src/app/wire.ts";
import { fold } from "../../../src/team/log/fold.ts";
import { defineTeam } from "../../../src/team/teams/team-faults.ts";
import { adapterFor } from "../../adapters/slack/harness.ts";
import { startDiscord } from "../../servers/discord/index.ts";
import { startSlack } from "../../servers/slack/index.ts";
import { solo } from "../support.ts";

const logger = { debug() {}, info() {}, warn() {}, error() {} };
const PATIENCE = { timeout: 20_000 };

export const PLATFORMS = ["slack", "discord"];

/** `settings` is given the people. Ann is admitted by them, and Eve need not be. */
export async function serveOn(name, { script = () => "Done", settings = (_people) => ({}) } = {}) {
  const chat = await (name === "slack" ? startSlack() : startDiscord());
  const { store, folder, discard } = await openScratch();
  const [ann, eve] = [chat.addUser("Ann"), chat.addUser("Eve")];
  const channel = chat.addChannel();
  const model = scriptedModel(script);
  const written = { defaultTeam: "solo", ...settings({ ann, eve }) };
  writeFileSync(join(folder, "troupe.yaml"), JSON.stringify(written));
  const { DISCORD_TOKEN: token, DISCORD_API_URL: apiUrl } = chat.env;
  const boot = () =>
    startTroupe({
      store,
      chats: [
        name === "slack"
          ? adapterFor(chat.env).chat
          : createDiscordChat({ token, apiUrl }, { logger, accounts: [] }),
      ],
      teams: new Map([["solo", defineTeam(solo)]]),
      settings: loadSettings({ cwd: folder, env: {} }).settings,
      models: { default: model },
      logger,
    });
  let troupe = await boot();
  onTestFinished(async () => {
    await troupe.stop();
    await discard();
    await chat.close();
  });

  async function log(place) {
    const thread = await store.threadAt(name, place);
    return thread ? store.events(thread.id) : [];
  }
  const state = async (place) => fold(await log(place));
  const until = (read) => expect.poll(read, PATIENCE);
  return {
    chat,
    store,
    ann,
    eve,
    channel,
    model,
    log,
    state,
    until,
    bot: chat.mention(),
    host: () => troupe,
    /** All that the model was shown in its last request. */
    asked: () =>
      model.requests
        .at(-1)
        .messages.map(({ text }) => text)
        .join("\n"),
    posts: (place) =>
      chat
        .messages(place)
        .map(({ text }) => text)
        .join("\n"),
    finished: (place, runs = 1) =>
      until(async () => (await state(place)).runs.map(({ status }) => status)).toEqual(
        Array(runs).fill("finished"),
      ),
    /** A channel's events are handled in order, so a later `help` is answered after all before it. */
    async drained(place = channel) {
      const { thread } = await chat.say(place, ann, `${chat.mention()} help`);
      const count = async () => (await log(thread)).findLast(({ type }) => type === "notice")?.text;
      await until(count).toContain("finish");
    },
    async restart(meanwhile = async () => {}) {
      await troupe.stop();
      await meanwhile();
      troupe = await boot();
    },
  };
}
