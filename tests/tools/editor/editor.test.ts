import { expect, test } from "vitest";
import { describeSandboxed } from "../../support/sandbox.ts";
import { callTool, hostedShop, signal, Thread } from "../../workspace/harness.ts";

const path = "a.py";
const SOURCE = "def f():\n    a = 1\n    return a\n";

async function started(content = SOURCE) {
  const thread = new Thread();
  const bench = thread.bench();
  const call = (name: string, args: object = {}) => callTool(bench, "files", name, args);
  const written = await call("write_file", { path, content });
  return { call, written, edit: (args: object) => call("edit_file", { path, ...args }) };
}

test("an edit answers with numbered context, and a wrong indent is put right", async () => {
  const { edit } = await started();
  expect((await edit({ from: 2, new: "if x:\n    a = 2" })).text).toBe(
    "Edited a.py at line 2. The new text was indented to fit.\n" +
      "1|def f():\n2|    if x:\n3|        a = 2\n4|    return a",
  );
  expect((await edit({ old: "return a", new: "b = a\nreturn b" })).text).toMatch(
    /\n4\| {4}b = a\n5\| {4}return b$/,
  );
});

test("a broken draft is saved with a warning, and can be mended in steps", async () => {
  const { written, edit } = await started("a = (1\nb = 2\ndef f(:\n    pass\n");
  expect(written).toEqual({
    text: expect.stringMatching(/^Wrote a\.py.*looks broken:\nLine \d/s),
    checkpoint: expect.any(String),
  });
  expect((await edit({ old: "(1", new: "1" })).text).toMatch(/^Edited.*still does:\nLine 3/s);
  expect((await edit({ old: "(:", new: "():" })).text).not.toContain("broken");
});

test("the third failure in a row shows the region and asks for reflection", async () => {
  const { edit, call } = await started();
  const fail = async () => (await edit({ old: "a = 1", new: "a = = 1" })).text;
  expect((await fail()) + (await edit({ old: "nope", new: "x" })).text).not.toContain("reflect");
  expect(await fail()).toMatch(/3 edits.*now reads:\n1\|def f\(\):\n2\| {4}a = 1\n.*reflect/s);
  expect((await call("read_file", { path })).text).toBe(SOURCE);
  await edit({ old: "f()", new: "g()" });
  expect(await fail()).not.toContain("reflect");
});

test("undo goes back edit by edit on another machine, and keeps what commands did", async () => {
  const thread = new Thread();
  await thread.sh("seq 1 9 > n");
  await thread.call("edit_file", { path: "n", old: "1", new: "one" });
  await thread.call("edit_file", { path: "n", old: "3", new: "three" });
  await thread.call("write_file", { path: "other", content: "x" });
  await thread.sh("echo ten >> n");
  await thread.loseDisk();
  expect((await thread.call("undo_edit", { path: "n" })).text).toBe("Undid edit_file of n.");
  expect(await thread.read("n")).toMatch(/^one\n2\n3\n.*ten\n$/s);
  expect((await thread.call("undo_edit")).text).toBe("Undid write_file of other.");
  await thread.call("undo_edit");
  expect(await thread.paths()).toEqual(["n"]);
  expect(await thread.read("n")).toMatch(/^1\n2\n3\n.*ten\n$/s);
  expect((await thread.call("undo_edit")).text).toMatch(/no edit to undo/);
});

test("undo refuses to overwrite a later change to the same lines", async () => {
  const thread = new Thread();
  await thread.call("write_file", { path: "n", content: "1\n" });
  await thread.sh("echo 2 > n");
  expect(await thread.call("undo_edit")).toEqual({
    failed: true,
    text: expect.stringContaining("has changed since"),
  });
  expect(await thread.read("n")).toBe("2\n");
});

describeSandboxed("lint", () => {
  async function linted(approval: string[]) {
    const lint =
      "! grep -Hn TODO a.py; status=$?; echo '# fixed' >> a.py; touch litter; exit $status";
    const { settings } = await hostedShop({ [path]: "a = 1\nb = 2  # TODO\n" }, { lint });
    settings.sandbox.kind = "auto";
    const bench = new Thread({ ...settings, approval }, "shop").bench();
    const edit = async (args: object) =>
      (await callTool(bench, "files", "edit_file", { path, ...args })).text;
    return { bench, edit };
  }

  test("only new findings are reported, and the linter's own changes are dropped", async () => {
    const { bench, edit } = await linted([]);
    expect(await edit({ old: "a = 1", new: "a = 1\n" })).toMatch(/\nLint finds nothing new\.$/);
    expect(await edit({ from: 1, new: "b = 2  # TODO" })).toMatch(
      /\nNew lint findings:\na\.py:1:b = 2 # TODO$/,
    );
    expect((await bench.handOver(signal)).changed).toEqual([path]);
    expect((await callTool(bench, "repo", "read_file", { path })).text).not.toContain("fixed");
  });

  test("it is not run where commands need approval", async () => {
    const { edit } = await linted(["shell"]);
    expect(await edit({ old: "1", new: "1  # TODO" })).toMatch(/^Edited(?!.*lint)/is);
  });
});
