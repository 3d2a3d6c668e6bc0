import { expect, test } from "vitest";
import { splitPost } from "../../src/adapters/markdown/split-post.ts";
import { storeFile } from "../../src/team/workbench.ts";
import { ANA, LONG, pass, rig } from "./rig.ts";

/** One file to a message, which carries the text too unless `chat.joins` is off, as in version 0.1. */
async function start() {
  const { chat, start } = await rig();
  const limits = { length: 2000, maxParts: 3, filesPerPart: 1, canCarryFiles: () => chat.joins };
  Object.assign(chat, { joins: true, split: (post) => splitPost(post, limits) });
  const thread = await start();
  const files = [];
  for (const name of ["a.txt", "b.txt"])
    files.push(await storeFile(thread.held.blobs, { name, bytes: Buffer.from(name) }));
  const shown = () =>
    thread
      .shown()
      .slice(1)
      .map(({ text, files = [] }) => [text, ...files.map(({ name }) => name)].join(" ").trim());
  return { chat, thread, files, shown };
}

test.each([
  ["before the text", ({ text }) => text === "Done.", ["Done. a.txt", "b.txt"]],
  ["after the text", ({ files }) => files, ["Done.", "a.txt", "b.txt"]],
  ["after one file", ({ files }) => files?.[0].name === "b.txt", ["Done.", "a.txt", "b.txt"]],
  ["after all", () => false, ["Done.", "a.txt", "b.txt"]],
])("an upgrade %s of a post loses and repeats nothing", async (_when, stopsAt, expected) => {
  const { chat, thread, files, shown } = await start();
  chat.joins = false;
  chat.mishap = (_write, _text, post) => (stopsAt(post) ? "gone" : undefined);
  const message = { id: "m", from: "Wendy", causeBy: "Draft", text: "Done.", files };
  await thread.write({ type: "message", message });
  await pass(LONG);
  Object.assign(chat, { joins: true, mishap: () => undefined });
  await thread.crash();
  await pass(LONG);
  expect(shown()).toEqual(expected);
});

test("a closing message whose file is refused is posted without it, and loses its spent buttons", async () => {
  const { chat, thread, files } = await start();
  chat.mishap = (_write, _text, post) => (post.files ? "rejected" : undefined);
  await thread.finish();
  await thread.write({ type: "run.closed", files: [files[0]], changed: [], publishable: false });
  await pass(LONG);
  const closing = thread.shown().at(-1);
  expect(closing).toMatchObject({ text: expect.stringContaining("Finished"), buttons: [{}] });
  // A thumb finds its event by a key of this form.
  expect(closing.key).toMatch(/^\d+#0$/);
  const [, { team }] = await thread.log();
  await thread.write({ type: "run.started", team, starter: ANA, task: "t", capUsd: 3 });
  await pass(LONG);
  expect(closing.buttons).toEqual([]);
});
