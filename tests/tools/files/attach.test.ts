import { expect, onTestFinished, test } from "vitest";
import { scriptedModel, startThread } from "../../../src/app/testing.ts";
import { calls, solo } from "../../team/harness.ts";
import { ANSWER } from "../../threads/planning/designs.ts";

const CSV = "fruit,tonnes\napples,120\n";
const SECRET = "a-key-that-nobody-may-see";

async function open(team, script, settings = {}) {
  const model = scriptedModel(script);
  const thread = await startThread({ team, model, settings: { sandbox: "host", ...settings } });
  onTestFinished(() => thread.close());
  const postBy = (role) => thread.posts().findLast(({ from }) => from === role);
  const filesBy = (role) => postBy(role).files.map(({ name, bytes }) => [name, String(bytes)]);
  return { model, thread, postBy, filesBy };
}

test('"Give me that as a CSV" is attached to the answer, in a follow-up too', async () => {
  const { thread, model, postBy, filesBy } = await open("any", {
    Planner: [ANSWER],
    Guide: [
      calls("shell", { command: "echo 1,2 > first.csv" }),
      calls("attach_file", { path: "first.csv" }),
      "Apples: 120 tonnes.",
      calls("attach_file", { path: "harvest.csv", text: "a draft" }),
      calls("attach_file", { path: "harvest.csv", text: CSV }),
      "Here it is.",
    ],
  });
  await thread.say("ann", "@Troupe how was the harvest?");
  expect(filesBy("Guide")).toEqual([["first.csv", "1,2\n"]]);
  await thread.say("ann", "@Troupe Give me that as a CSV");
  expect(postBy("Guide")).toMatchObject({
    text: "Here it is.",
    files: [{ mediaType: "text/csv" }],
  });
  expect(filesBy("Guide")).toEqual([["harvest.csv", CSV]]);
  model.assertDone();
});

test("a secret, a path outside and a file that is too large are refused, and it is said", async () => {
  const command = `printf %s%s ${SECRET.slice(0, 5)} ${SECRET.slice(5)} > key; truncate -s 11M big.bin; ln -s .. up`;
  const paths = ["key", "big.bin", "../x", "up/x", ".git/config", "missing.csv"];
  const attach = { toolCalls: paths.map((path) => ({ name: "attach_file", arguments: { path } })) };
  const { thread, model, filesBy } = await open(
    { name: "t", supervisor: "sop", roles: [solo({ tools: ["repo", "shell"], throwaway: true })] },
    { Alice: [calls("shell", { command }), attach, "None."] },
    { models: { other: { model: "m", baseUrl: "http://127.0.0.1:9/v1", apiKey: SECRET } } },
  );
  await thread.say("ann", "@Troupe send them");
  const results = model.requests.at(-1).messages.slice(-paths.length);
  const why = ["a secret", "11.0 MiB", "outside", "outside", "off limits", "not exist"];
  expect(results.map(({ text }) => text)).toEqual(why.map((each) => expect.stringContaining(each)));
  expect(filesBy("Alice")).toEqual([]);
  const said = thread.posts().map(({ text }) => text);
  expect(said).toContain(
    "`big.bin` was not attached: it is 11.0 MiB, and a post takes files of up to 10 MiB.",
  );
  expect(said.join()).toContain("`key` was not attached, because it would show a secret");
});
