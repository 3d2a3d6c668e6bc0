import { expect, onTestFinished, test } from "vitest";
import { startDiscord } from "../servers/discord/index.ts";
import type { PlatformServer } from "../servers/platform.ts";
import { startSlack } from "../servers/slack/index.ts";
import { startServe } from "../support/serve.ts";
import { Conversation } from "./conversation.ts";
import { startScriptedModel } from "./script.ts";
import { teamFiles } from "./teams.ts";

async function startServers() {
  const [slack, discord, model] = await Promise.all([
    startSlack(),
    startDiscord(),
    startScriptedModel(),
  ]);
  const servers = [slack, discord, model];
  onTestFinished(async () => void (await Promise.all(servers.map((server) => server.close()))));
  async function serve(env = {}) {
    const files = teamFiles();
    files["troupe.yaml"] += "access: { discord: { teams: [pair] } }\n";
    const started = await startServe({ servers, env, files });
    onTestFinished(() => started.close());
    return started;
  }
  async function finishOn(chat: PlatformServer): Promise<string[]> {
    const talk = new Conversation(chat, model.cast());
    await talk.start();
    await talk.closing();
    return talk.speeches();
  }
  return { slack, discord, serve, finishOn };
}

test("a 429 from /gateway/bot is waited out, and both platforms serve", async () => {
  const { slack, discord, serve, finishOn } = await startServers();
  discord.refuseGateway(3500);
  const { output } = await serve();
  expect(output).toMatch(/rate limit.*keeps trying/);
  expect(await finishOn(slack)).toContain("Bob: Bob, take 1");
  await expect.poll(() => discord.world.sessionStarts.remaining).toBe(999);
  expect(await finishOn(discord)).toContain("Bob: Bob, take 1");
});

test("a bad token is reported, and the other platform serves", async () => {
  const { slack, serve, finishOn } = await startServers();
  const served = await serve({ DISCORD_TOKEN: "hunter2.hunter2" });
  expect(await finishOn(slack)).toContain("Bob: Bob, take 1");
  expect(served.output).toMatch(/Reset Token.*DISCORD_TOKEN.*goes on without/);
  expect(served.output).toMatch(/ready on Slack, .*\nIt is not connected to Discord/);
  expect(served.output).not.toContain("hunter2");
  expect((await served.stop()).code).toBe(0);
});
