import { expect, onTestFinished, test } from "vitest";
import { startDiscord } from "../servers/discord/index.ts";
import { runCli, startServe } from "../support/serve.ts";
import { Conversation } from "./conversation.ts";
import { refusal, startScriptedModel } from "./script.ts";
import { teamFiles } from "./teams.ts";

const OVERLOADED = refusal(529, "overloaded_error", "Overloaded");

test("a run waits out an outage through a kill and a shutdown", async () => {
  const [chat, model] = await Promise.all([startDiscord(), startScriptedModel()]);
  const serve = await startServe({ servers: [chat, model], files: teamFiles() });
  onTestFinished(async () => {
    await serve.close();
    await Promise.all([chat.close(), model.close()]);
  });
  let isDown = true;
  const t = new Conversation(chat, model.cast({ Bob: () => (isDown ? OVERLOADED : "Checked") }));
  await t.start();
  await t.card("Waiting for");
  await serve.kill();
  await serve.restart();
  await t.request("Bob", t.part.requests("Bob").length + 1);
  expect((await serve.stop()).code).toBe(0);
  isDown = false;
  await serve.restart();
  await t.closing();
  await t.card("Finished");
  expect(t.speeches()).toEqual(["Alice: Alice, take 1", "Bob: Checked"]);
  expect(serve.output.match(/A run waits for a service/g)).toHaveLength(1);
  expect(serve.output).not.toMatch(/"level":"(error|fatal)"/);
});

test("the terminal says what it waits for, and gives up after two minutes", async () => {
  const model = await startScriptedModel();
  onTestFinished(() => model.close());
  const { marker } = model.cast({ Alice: () => OVERLOADED });
  const setting = { servers: [model], files: teamFiles(), env: { TROUPE_TIME_SCALE: "0.01" } };
  const { code, stdout } = await runCli(["run", marker], setting);
  expect(stdout).toMatch(/Waiting for .*Overloaded.*I waited two minutes for/s);
  expect(code).toBe(1);
});
