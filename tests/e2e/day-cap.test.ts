import { expect, onTestFinished, test } from "vitest";
import { startDiscord } from "../servers/discord/index.ts";
import { startSlack } from "../servers/slack/index.ts";
import { runCli, startServe } from "../support/serve.ts";
import { Conversation } from "./conversation.ts";
import { startScriptedModel } from "./script.ts";
import { teamFiles } from "./teams.ts";

test("$50 spent on Slack reaches the day's cap on Discord, and the terminal still works", async () => {
  const servers = await Promise.all([startSlack(), startDiscord(), startScriptedModel()]);
  const [slack, discord, model] = servers;
  for (const server of servers) onTestFinished(() => server.close());
  const files = teamFiles();
  const costly =
    "{ model: costly, maxOutputTokens: 25000, contextWindow: 200000, price: { input: 0, output: 2000 } }";
  files["troupe.yaml"] = files["troupe.yaml"].replace(
    "models:",
    `access: { discord: { teams: [pair] } }\nbudget: { run: 50 }\nmodels:\n  default: ${costly}`,
  );
  const serve = await startServe({ servers, files });
  onTestFinished(() => serve.close());

  const long = { text: "At length.", usage: { input: 100, output: 25_000 } };
  const first = new Conversation(slack, model.cast({ Alice: [long] }));
  await first.start();
  await first.card("$50.00 of $50.00");

  const second = new Conversation(discord, model.cast());
  await second.start();
  await second.sees("daily cap of $50.00 for all runs");
  expect(second.part.requests()).toEqual([]);

  const { marker } = model.cast();
  expect((await runCli(["run", marker], { cwd: serve.cwd, servers: [model] })).code).toBe(0);
});
