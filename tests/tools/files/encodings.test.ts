import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeText, encodeText } from "../../../src/team/text/encoding.ts";
import { withEachLineEndOf } from "../../../src/tools/files/text.ts";
import { callTool, Thread } from "../../workspace/harness.ts";

const WINDOWS = { "€": "\x80", "“": "\x93", "”": "\x94", "–": "\x96" };
const SPELLINGS: Record<string, (text: string) => Buffer> = {
  marked: (text) => Buffer.from(`\uFEFF${text}`),
  windows: (text) =>
    Buffer.from(
      text.replace(/[€“”–]/g, (sign) => WINDOWS[sign]),
      "latin1",
    ),
  little: (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
  big: (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
  unmarked: (text) => Buffer.from(text, "utf16le"),
};
const START = "café\r\n€5,“ok”,–3\r\n\r\nend\r\n";

/** One workspace that stays open, with a file in each encoding as people attached it. */
async function withFiles(files: Record<string, Buffer>, countHidden?: (text: string) => number) {
  const thread = new Thread();
  thread.request.countHidden = countHidden;
  const bench = thread.bench();
  const attached = Object.entries(files).map(([name, bytes]) => ({ name, bytes }));
  await bench.attach(attached, new AbortController().signal);
  return {
    call: (name: string, args: object = {}) => callTool(bench, "files", name, args),
    bytesOf: (path: string) => readFileSync(join(thread.workspace().root, path)),
  };
}

test("a file is read, searched, rewritten and shown in its own encoding", async () => {
  const spelt = Object.entries(SPELLINGS);
  const files = Object.fromEntries(spelt.map(([path, spell]) => [path, spell(START)]));
  const { call, bytesOf } = await withFiles(files);
  const count = async (name: string, args: object, part: string) =>
    (await call(name, args)).text.split(part).length - 1;
  expect(await count("search_files", { pattern: "^€5,“ok" }, "2>€5,“ok”,–3")).toBe(spelt.length);
  for (const [path, spell] of spelt) {
    expect((await call("read_file", { path })).text).toBe(START);
    await call("write_file", { path, content: "thé noir\n€6\n" });
    await call("edit_file", { path, from: 1, new: "thé vert" });
    expect(bytesOf(path)).toEqual(spell("thé vert\r\n€6\r\n"));
  }
  expect(await count("search_files", { pattern: "vert|café" }, "1>")).toBe(spelt.length);
  expect(await count("show_changes", {}, "thé vert")).toBe(spelt.length);
});

test("undo keeps a later edit of a UTF-16 file", async () => {
  const { little } = SPELLINGS;
  const thread = new Thread();
  const put = (text: string) => thread.sh(`echo ${little(text).toString("base64")} | base64 -d >a`);
  await put(START);
  await thread.call("edit_file", { path: "a", old: "café", new: "thé" });
  await put(START.replace("café", "thé").replace("end", "fin"));
  await thread.call("undo_edit");
  expect(readFileSync(join(thread.workspace().root, "a"))).toEqual(
    little(START.replace("end", "fin")),
  );
});

test("a write that would lose text is refused, and says why", async () => {
  const files = {
    windows: SPELLINGS.windows(START),
    damaged: Buffer.concat([SPELLINGS.marked(START), Buffer.of(0xff)]),
    secret: SPELLINGS.little("key = hunter2\n"),
  };
  const { call, bytesOf } = await withFiles(files, (text) => Number(text.includes("hunter2")));
  for (const [tool, args, reason] of [
    ["write_file", { path: "windows", content: "a → 日" }, "windows-1252 it cannot hold → 日"],
    ["edit_file", { path: "damaged", old: "end", new: "fin" }, "bytes that are not utf-8"],
    ["write_file", { path: "secret", content: "key = [redacted]\n" }, "hidden from you"],
  ] as const) {
    expect(await call(tool, args)).toEqual({ failed: true, text: expect.stringContaining(reason) });
    expect(bytesOf(args.path)).toEqual(files[args.path]);
  }
});

test.each([
  ["a\rb\r", "a\nc\n", "a\rc\r"],
  ["a\r\nb\nc\r\n", "a\nb\nnew\nc\n", "a\r\nb\nnew\r\nc\r\n"],
])("%j rewritten as %j keeps its line ends", (before, written, after) => {
  expect(withEachLineEndOf(before, written)).toBe(after);
});

test("any bytes that are not Unicode are written back as they were", () => {
  const keeps = (rest: Uint8Array) => {
    const bytes = Buffer.concat([Buffer.from("caf\xe9 ", "latin1"), rest]);
    const { text, encoding } = decodeText(bytes);
    expect(encodeText(text, encoding)).toEqual(bytes);
  };
  fc.assert(fc.property(fc.uint8Array({ size: "medium" }), keeps), { seed: 1 });
});
