import { describe, expect, onTestFinished, test } from "vitest";
import { ConsoleClient } from "../servers/console/client.ts";
import { startServe } from "../support/serve.ts";
import { REAL_PLATFORMS } from "./platforms.ts";
import { startScriptedModel } from "./script.ts";
import { sharedStage } from "./stage.ts";
import { teamFiles } from "./teams.ts";

test("in the console a thumb is given and taken back, on the team's work alone", async () => {
  const model = await startScriptedModel();
  onTestFinished(() => model.close());
  const serve = await startServe({ servers: [model], files: teamFiles() });
  onTestFinished(() => serve.close());
  const client = ConsoleClient.of(serve.output);
  const root = await client.say({ channel: "general" }, `@Troupe write ${model.cast().marker}`);
  const rated = async () => {
    const { replies } = await client.ask(`/api/channels/general/${root}`);
    return replies.filter(({ thumbs }) => thumbs);
  };
  // Alice's, Bob's and the closing message, but not the card.
  await expect.poll(rated).toHaveLength(3);
  const { id, text } = (await rated())[2];
  expect(text).toContain("Finished.");
  const ups = async () => (await rated())[2].thumbs.up.map(({ name }) => name);
  await client.as("Kim").ask(`/api/messages/${id}/thumbs`, { value: "up" });
  await expect.poll(ups).toEqual(["Kim"]);
  await client.as("Kim").ask(`/api/messages/${id}/thumbs`, { value: "up", removed: true });
  await expect.poll(ups).toEqual([]);
  expect((await client.request(`/api/messages/${id}/thumbs`, { value: "meh" })).status).toBe(400);
});

describe.each(REAL_PLATFORMS)("learning on $name", ({ start }) => {
  const scenario = sharedStage(start);

  scenario("a thumb and an instruction outlast a crash", async ({ chat, serve, talk }) => {
    const first = talk().asAdmin();
    await first.start();
    const closing = await first.closing();
    // Once this is answered, the closing message is known by its id.
    await first.status();
    await chat.react(closing, first.user, "👍");
    await first.mention("remember: Sign with a haiku.");
    await first.sees("instruction 1");
    await serve.kill();
    await serve.restart();

    const client = ConsoleClient.of(serve.output);
    const [{ thread, id }] = (await client.ask("/api/runs")).runs;
    const outcome = async () => (await client.ask(`/api/runs/${thread}/${id}`)).outcome;
    expect(await outcome()).toMatchObject({ rating: "good", thumbsUp: 1 });
    const second = talk();
    second.thread = first.channel;
    await second.start();
    expect((await second.request("Alice")).system).toContain("Sign with a haiku.");
  });
});
