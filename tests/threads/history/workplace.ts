/** The real service and a real adapter in this process, on the local Slack or Discord, or the console. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { openConsole } from "../../../src/app/console.ts";
import { createChats } from "../../../src/app/platforms.ts";
import { openScratch } from "../../../src/app/scratch.ts";
import { loadSettings } from "../../../src/app/settings.ts";
import { scriptedModel } from "../../../src/app/testing.ts";
import { startTroupe } from "../../../src/app/wire.ts";
import { builtInTeams } from "../../../src/bots/index.ts";
import { fold } from "../../../src/team/log/fold.ts";
import { currentRun } from "../../../src/team/log/state.ts";
import { defineTeam } from "../../../src/team/teams/team-faults.ts";
import { startConsole } from "../../servers/console/index.ts";
import { startDiscord } from "../../servers/discord/index.ts";
import { PERMISSIONS } from "../../servers/discord/world.ts";
import { startSlack } from "../../servers/slack/index.ts";
import { solo, writer } from "../support.ts";

export const REAL = ["slack", "discord"];
export const ALL = [...REAL, "console"];

const STARTS = { slack: startSlack, discord: startDiscord, console: startConsole };
const logger = { debug() {}, info() {}, warn() {}, error() {} };
const actions = [{ name: "Look", tools: ["history", "fetch"] }];
const OWN_TEAM = defineTeam({ ...solo, roles: [{ ...writer, actions }] });

export const call = (name, args = {}) => ({ toolCalls: [{ name, arguments: args }] });

/** Only Ann and Ben are admitted, and Eve is not. `prepare` runs before the bot connects, and may give settings. */
export async function openWorkplace(platform, prepare = (_server, _channel) => {}) {
  vi.stubEnv("TROUPE_TIME_SCALE", "0.02");
  onTestFinished(() => void vi.unstubAllEnvs());
  const server = await STARTS[platform]();
  if (platform === "discord")
    server.world.home.everyone = PERMISSIONS.ViewChannel | PERMISSIONS.ReadMessageHistory;
  const [ann, ben, eve] = ["Ann", "Ben", "Eve"].map((name) => server.addUser(name));
  const channel = server.addChannel();
  const more = await prepare(server, channel);
  const { store, folder, discard } = await openScratch();
  const access = platform === "console" ? {} : { [platform]: { users: [ann.id, ben.id] } };
  writeFileSync(
    join(folder, "troupe.yaml"),
    JSON.stringify({ defaultTeam: "solo", access, ...more }),
  );
  const { settings } = loadSettings({ cwd: folder, env: server.env });
  const teams = new Map([...builtInTeams, OWN_TEAM].map((team) => [team.name, team]));
  const page =
    platform === "console" &&
    (await openConsole({ settings, store, teams, logger, modelStatus: () => ({}) }));
  const [chat] = page ? [page.chat] : await createChats(settings, [], logger);
  /** What the model answers next, whoever asks. */
  const lines = [];
  const model = scriptedModel((request) => {
    const line = lines.shift() ?? "Done";
    return typeof line === "function" ? line(request) : line;
  });
  const models = { default: model };
  const troupe = await startTroupe({ store, chats: [chat], teams, settings, models, logger });
  onTestFinished(async () => {
    await troupe.stop();
    await server.close();
    if (page) await page.close();
    await discard();
    expect(server.violations).toEqual([]);
  });

  const log = async ({ channel, thread = channel }) => {
    const found = await store.threadAt(platform, { channel, thread });
    return found ? store.events(found.id) : [];
  };
  async function finished(thread, runs = 1) {
    const isDone = (state) => state.runs.length === runs && currentRun(state).status === "finished";
    await expect.poll(async () => isDone(fold(await log(thread))), { timeout: 60_000 }).toBe(true);
    await troupe.service.idle();
  }
  return {
    ...{ server, chat, store, model, lines, channel, ann, ben, eve, log, finished },
    service: troupe.service,
    link: ({ id, thread }) => chat.linkTo(thread, id),
    /** Ann mentions the bot. Resolves once the run has finished. */
    async ask(text, script = [], place = channel) {
      const from = model.requests.length;
      const earlier = place.thread ? await log(place) : [];
      lines.push(...script);
      const said = await server.say(place, ann, `${server.mention()} ${text}`);
      await finished(said.thread, fold(earlier).runs.length + 1);
      const messages = model.requests.slice(from).at(-1)?.messages ?? [];
      const events = (await log(said.thread)).slice(earlier.length);
      return {
        ...said,
        /** All that the last request held, and the tools' results in it. */
        seen: messages.map(({ text }) => text).join("\n"),
        results: messages.filter(({ role }) => role === "tool").map(({ text }) => text),
        notices: events.flatMap((event) => (event.type === "notice" ? event.text : [])),
      };
    },
    stored: async (thread) => JSON.stringify(await log(thread)),
  };
}
