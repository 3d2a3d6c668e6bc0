import { imageDimensionsFromData } from "image-dimensions";
import { expect, onTestFinished, test } from "vitest";
import { scriptedModel, startThread } from "../../src/app/testing.ts";
import { createModel } from "../../src/models/served/index.ts";
import { ModelError } from "../../src/team/model.ts";
import { serve } from "../models/harness.ts";
import { calls, solo, TASK, textOf } from "../team/harness.ts";
import { serve as serveWeb } from "../tools/web/setup.ts";
import { paragraph, pdfOf, pdfSaying, pngOf, wordOf } from "./samples.ts";

const SECRET = "a-key-that-nobody-may-see";

async function open(model, tools = [], settings = {}) {
  const team = { name: "t", supervisor: "sop", roles: [solo({ tools })] };
  const models = { other: { model: "m", baseUrl: "http://127.0.0.1:9/v1", apiKey: SECRET } };
  const thread = await startThread({
    team,
    model,
    settings: { sandbox: "host", models, ...settings },
  });
  onTestFinished(() => thread.close());
  const said = () =>
    thread
      .posts()
      .map(({ text }) => text)
      .join("\n");
  return { thread, said };
}

const imagesOf = ({ messages }) =>
  messages.flatMap(({ images = [] }) => images.map(({ base64 }) => Buffer.from(base64, "base64")));

test("an attached PDF is text in the prompt and for read_file, and a scan is named", async () => {
  const model = scriptedModel({ Alice: [calls("read_file", { path: "terms.pdf" }), "30 days."] });
  const { thread, said } = await open(model, ["repo"]);
  await thread.say("ann", TASK, [
    { name: "terms.pdf", mediaType: "application/pdf", bytes: pdfSaying("Refunds take 30 days") },
    { name: "scan.pdf", bytes: pdfOf([[]]) },
  ]);
  expect(textOf(model.requests[0])).toMatch(
    /Refunds take 30 days.*scan.pdf. It could not be read/s,
  );
  expect(model.requests[1].messages.at(-1).text).toBe("[Page 1]\nRefunds take 30 days");
  expect(said()).toContain("The team cannot read scan.pdf: it has no text, and may be a scan.");
});

test("a long document is read on, and is erased with its message", async () => {
  const lines = Array.from({ length: 1500 }, (_, index) => paragraph(`Clause number ${index}.`));
  const more = calls("read_attachment", { name: "long.docx", offset: 25_000 });
  const model = scriptedModel({ Alice: [more, "Read."] });
  const { thread } = await open(model);
  const id = await thread.send("ann", TASK, [{ name: "long.docx", bytes: wordOf(lines.join("")) }]);
  await thread.settled();
  expect(textOf(model.requests[0])).not.toContain("Clause number 1499.");
  expect(textOf(model.requests[1])).toContain("Clause number 1499.");
  await thread.delete(id);
  await thread.settled();
  expect(JSON.stringify(await thread.events())).not.toContain("Clause number");
});

test("a secret in a document reaches neither the model nor the workspace, and is not attached", async () => {
  const bytes = wordOf(paragraph(`The key is ${SECRET}.`));
  const model = scriptedModel({
    Alice: [
      calls("shell", { command: `ls; echo ${bytes.toString("base64")} | base64 -d > own.docx` }),
      calls("read_file", { path: "own.docx" }),
      calls("attach_file", { path: "own.docx" }),
      "Done.",
    ],
  });
  const { thread, said } = await open(model, ["repo", "shell"]);
  await thread.say("ann", TASK, [{ name: "keys.docx", bytes }]);
  const all = textOf(model.requests.at(-1));
  expect(all.match(/The key is \[redacted/g)).toHaveLength(2);
  expect(all).not.toContain(SECRET);
  expect(model.requests[1].messages.at(-1).text).toMatch(/^keys.docx.txt$/m);
  expect(said()).toContain("keys.docx holds a secret, so the team gets only its text");
  expect(said()).toContain("`own.docx` was not attached");
});

test("a Windows-1252 file reads as written", async () => {
  const model = scriptedModel({ Alice: ["Fine."] });
  const { thread } = await open(model);
  const bytes = Buffer.from("\x805,\x93ok\x94,\x963", "latin1");
  await thread.say("ann", TASK, [{ name: "a.csv", bytes }]);
  expect(textOf(model.requests[0])).toContain("€5,“ok”,–3");
});

test("a 4 MB PNG is scaled, attached or read, and is the same after a restart", async () => {
  const bytes = await pngOf(2800, 500);
  expect(bytes.length).toBeGreaterThan(4_000_000);
  let hasHung = false;
  const hang = () => new Promise(() => (hasHung = true));
  const read = calls("read_file", { path: "chart.png" });
  const model = scriptedModel({ Alice: [read, hang, "Noise."] }, { vision: true });
  const { thread } = await open(model, ["repo"]);
  await thread.send("ann", TASK, [{ name: "chart.png", bytes }]);
  await expect.poll(() => hasHung).toBe(true);
  await thread.restart();
  await thread.settled();
  const images = imagesOf(model.requests[2]);
  expect(images.map((image) => imageDimensionsFromData(image).width)).toEqual([2000, 2000]);
  expect(images[0].length).toBeLessThanOrEqual(1_000_000);
  expect(model.requests[2].messages).toEqual(model.requests[1].messages);
});

test("a fetched image is seen, and a fetched PDF is read", async () => {
  const png = await pngOf(4, 4);
  const web = await serveWeb({
    "/a": { type: "image/png", body: png },
    "/b": { type: "application/pdf", body: pdfSaying("Tides at noon") },
  });
  const fetches = ["a", "b"].map((path) => calls("fetch_page", { url: `${web.url}/${path}` }));
  const model = scriptedModel({ Alice: [...fetches, "Seen."] }, { vision: true });
  const { thread } = await open(model, ["fetch"], { web: { hosts: [web.host] } });
  await thread.say("ann", TASK);
  expect(imagesOf(model.requests[2])).toEqual([png]);
  expect(textOf(model.requests[2])).toContain("Tides at noon");
});

test("the thread is told once that a model has no vision", async () => {
  const read = calls("read_file", { path: "a.png" });
  const model = scriptedModel({ Alice: [read, read, "Unseen."] });
  const { thread, said } = await open(model, ["repo"]);
  const result = await thread.say("ann", TASK, [{ name: "a.png", bytes: await pngOf(4, 4) }]);
  expect(result.status).toBe("finished");
  expect(said().match(/has no vision.*/g)).toEqual([
    "has no vision, so it goes on without seeing `a.png`.",
    "has no vision, so it goes on without seeing an image from a tool.",
  ]);
});

test("a refused image is named and left out, and later ones are still seen", async () => {
  const [bad, good] = [await pngOf(4, 4), await pngOf(5, 5)];
  const look = { name: "look", description: "Looks.", parameters: { type: "object" } };
  const run = async () => ({ text: "There.", images: [{ name: "good.png", bytes: good }] });
  const refusal = new ModelError("refused", "Could not process image");
  const model = scriptedModel({ Alice: [refusal, calls("look"), "Seen."] }, { vision: true });
  const { thread, said } = await open(model, [{ ...look, run }]);
  const result = await thread.say("ann", TASK, [{ name: "bad.png", bytes: bad }]);
  expect(result.status).toBe("finished");
  expect(model.requests.map(imagesOf)).toEqual([[bad], [], [good]]);
  expect(said()).toContain("refused a request with `bad.png`");
});

test.each([
  ["chat", "gpt-4o", "openai"],
  ["responses", "gpt-5", "openai"],
  ["anthropic", "claude-sonnet-5-5", "anthropic"],
])("on the %s wire, a refusal is told and read_file shows a chart", async (api, name, dialect) => {
  const [bad, chart] = [await pngOf(4, 4), await pngOf(5, 5)];
  const command = `echo ${chart.toString("base64")} | base64 -d > chart.png`;
  const refusal = { status: 400, body: { error: { message: "Could not process image" } } };
  const replies = [
    refusal,
    calls("shell", { command }),
    calls("read_file", { path: "chart.png" }),
    "Seen.",
  ];
  const { server } = await serve(replies, { model: name, api }, { dialect });
  const settings = { model: name, api, baseUrl: server.url, apiKey: server.env.OPENAI_API_KEY };
  const { thread, said } = await open(createModel("default", settings), ["repo", "shell"]);
  const result = await thread.say("ann", TASK, [{ name: "bad.png", bytes: bad }]);
  expect(result.status).toBe("finished");
  expect(said()).toContain("refused a request with `bad.png`");
  const sent = JSON.stringify(server.requests.at(-1).body);
  expect(sent).not.toContain(bad.toString("base64"));
  expect(sent.split(chart.toString("base64"))).toHaveLength(3);
  expect(server.refused).toEqual([]);
});
