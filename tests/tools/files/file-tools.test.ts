import { describe, expect, test } from "vitest";
import { writeFiles } from "../../servers/github/repository.ts";
import { callTool, contentsOf, signal, Thread, temporaryFolder } from "../../workspace/harness.ts";

const failure = (pattern: RegExp) => ({ failed: true, text: expect.stringMatching(pattern) });

test("files are written, moved, listed, read and deleted, each change with a checkpoint", async () => {
  const thread = new Thread();
  expect(await thread.paths()).toEqual([]);
  const written = await thread.call("write_file", { path: "a.py", content: "x = 1\n" });
  const moved = await thread.call("move_file", { from: "a.py", to: "src/deep/b.py" });
  expect((await thread.call("list_files", { path: "src" })).data).toEqual(["src/deep/b.py"]);
  expect(await thread.call("read_file", { path: "src/deep/b.py", from: null })).toEqual({
    text: "x = 1\n",
    data: { text: "x = 1\n" },
  });
  const deleted = await thread.call("delete_file", { path: "src" });
  expect(await thread.paths()).toEqual([]);
  expect(new Set([undefined, written.checkpoint, moved.checkpoint, deleted.checkpoint]).size).toBe(
    4,
  );
});

test.each([
  ["read_file", { path: "a.py" }, /Did you mean src\/a\.py\?/],
  ["read_file", { path: "src" }, /is a folder/],
  ["read_file", { path: "src/a.py", from: 9 }, /has 3 lines/],
  [
    "read_file",
    { file: "src/a.py" },
    /"path" is missing.*path, from \(optional\), to \(optional\)/,
  ],
  ["write_file", { path: "src/a.py/b", content: "" }, /is a file, not a folder/],
  ["write_file", { path: "x".repeat(300), content: "" }, /too long/],
  ["write_file", { path: "a\0b", content: "" }, /NUL/],
  ["edit_file", { path: "src/a.py", old: "go()", new: "x" }, /more than one place.*lines 2, 3/],
  [
    "edit_file",
    { path: "src/a.py", old: "def f():\n\tgo( )", new: "x" },
    /only in spacing.*\n1\|def f\(\):\n2\| {2}go\(\)$/,
  ],
  ["edit_file", { path: "src/a.py", old: "def g():", new: "def f():" }, /may have been made/],
  ["edit_file", { path: "src/a.py", old: "", new: "x" }, /use write_file/],
  ["delete_file", { path: "." }, /whole workspace/],
  ["move_file", { from: "src/a.py", to: "src" }, /already exists/],
  ["move_file", { from: "src", to: "src/in" }, /into itself/],
])("%s %j says what to try", async (name, args, message) => {
  const thread = new Thread();
  await thread.call("write_file", { path: "src/a.py", content: "def f():\n  go()\n  go()\n" });
  expect(await thread.call(name, args)).toEqual(failure(message));
});

test("a long file is read in bounded parts that add up to it", async () => {
  const thread = new Thread();
  const { value } = await thread.sh("seq 1 15000 | tee long.txt");
  let whole = "";
  for (let from: string | undefined = "1"; from; ) {
    const { text, data } = await thread.call("read_file", { path: "long.txt", from });
    expect([data, text.length < 81_000]).toEqual([undefined, true]);
    whole += text.replace(/\[Lines .*$/, "").replace(/^(\d+)\|\1$/gm, "$1");
    from = /"from": (\d+)/.exec(text)?.[1];
  }
  expect(whole).toBe(value);
});

test("binary files, one huge line and the scratch folder's logs can be looked at", async () => {
  const thread = new Thread();
  await thread.sh(
    "printf 'a\\0' > bin; seq 1 20000 | tr -d '\\n' > line; mkdir -p .troupe-scratch/logs; echo boom > .troupe-scratch/logs/1.log",
  );
  expect((await thread.call("read_file", { path: "bin" })).text).toMatch(/binary file of 2 bytes/);
  expect((await thread.call("read_file", { path: "line" })).text).toMatch(
    /^1\|\d{80000}… \[the line has/,
  );
  expect((await thread.call("read_file", { path: ".troupe-scratch/logs/1.log" })).text).toBe(
    "boom\n",
  );
  expect((await thread.call("list_files", { path: ".troupe-scratch" })).data).toEqual([
    ".troupe-scratch/logs/",
  ]);
  const found = await thread.call("search_files", { pattern: "bo+m", path: ".troupe-scratch" });
  expect(found.text).toBe(".troupe-scratch/logs/1.log\n1>boom");
});

test("search takes regular expressions, falls back to text, and is bounded", async () => {
  const thread = new Thread();
  await thread.sh(
    "mkdir src node_modules; echo 'Call(42) --all' | tee src/a.py > node_modules/m; seq 1000 2000 > n",
  );
  const search = async (pattern: string, path?: string) =>
    (await thread.call("search_files", { pattern, path })).text;
  expect(await search("(?i)call\\(\\d+")).toBe("src/a.py\n1>Call(42) --all");
  expect(await search("--all", "src")).toBe("src/a.py\n1>Call(42) --all");
  expect(await search("Call(")).toMatch(/^src\/a\.py\n1>.*\n.*plain text/);
  expect(await search("1000", "src")).toBe("Nothing matches.");
  expect(await search("\\d")).toMatch(/\n50>1049\n\[Matches 1 to 50 of 1002, most in n \(1001\)/);
});

test("writes and edits keep line ends, modes and foreign bytes", async () => {
  const thread = new Thread();
  await thread.sh(
    "printf 'a\\r\\nb\\r\\n' | tee written > edited; chmod +x written; printf 'caf\\351 x' > latin",
  );
  await thread.call("write_file", { path: "written", content: "c\nd\n" });
  await thread.call("edit_file", { path: "edited", old: "a\nb", new: "$&\n$1\nz" });
  await thread.call("edit_file", { path: "latin", old: "x", new: "y" });
  expect(await thread.call("edit_file", { path: "latin", old: "y", new: "→" })).toEqual(
    failure(/not UTF-8/),
  );
  await thread.sh("test -x written");
  expect(contentsOf(thread.workspace().root)).toEqual({
    written: "c\r\nd\r\n",
    edited: "$&\r\n$1\r\nz\r\n",
    latin: "café y",
  });
});

test("a write to an ignored path warns that it will not be delivered", async () => {
  const thread = new Thread();
  const write = async (path: string) =>
    (await thread.call("write_file", { path, content: "x" })).text;
  expect(await write("node_modules/x.js")).toContain("will not be kept or delivered");
  await write("a");
  expect(await write("a")).toBe("Wrote a (1 line).");
});

describe("the workspace's edge", () => {
  async function surrounded() {
    const thread = new Thread();
    const outside = temporaryFolder();
    writeFiles(outside, { secret: "classified" });
    await thread.sh(`
      ln -s ${outside}/secret file; ln -s ${outside} folder; ln -s ${outside}/new dangling
      ln -s ../git up; ln -s folder hop; ln -s loop loop; mkfifo pipe
      mkdir .git src; echo classified > .git/config; ln -s .git/config sneaky
      echo inside > src/a; ln -s ../src/a src/relative; ln -s "$PWD/src" absolute`);
    return { thread, outside };
  }

  test("no path or link leads out", async () => {
    const { thread, outside } = await surrounded();
    const bench = thread.bench();
    const through = [
      "../git/HEAD",
      `${outside}/secret`,
      "folder/secret",
      "hop/new",
      "up/HEAD",
      ".git/config",
      "src/.GIT/x",
    ];
    const refused = async (name: string, args: object) =>
      expect(await callTool(bench, "files", name, args), `${name} ${JSON.stringify(args)}`).toEqual(
        failure(/outside the workspace|off limits|loop of links/),
      );
    for (const path of [...through, "file", "dangling", "sneaky", "loop"]) {
      await refused("read_file", { path });
      await refused("list_files", { path });
      await refused("outline", { path });
      await refused("find_symbol", { path, name: "c" });
      await refused("undo_edit", { path });
      await refused("search_files", { path, pattern: "c" });
      await refused("write_file", { path, content: "x" });
      await refused("edit_file", { path, old: "classified", new: "x" });
      await expect(bench.readFile(path, signal)).rejects.toThrow(path);
    }
    for (const path of through) {
      await refused("delete_file", { path });
      await refused("move_file", { from: path, to: "taken" });
      await refused("move_file", { from: "src/a", to: path });
    }
    expect((await thread.call("search_files", { pattern: "classified" })).text).toBe(
      "Nothing matches.",
    );
    await thread.call("delete_file", { path: "folder" });
    expect(await thread.paths()).not.toContain("folder");
    expect(contentsOf(outside)).toEqual({ secret: "classified" });
  });

  test("a search of an ignored folder follows no link and opens no pipe", async () => {
    const { thread, outside } = await surrounded();
    await thread.sh(
      `mkdir node_modules; cd node_modules; ln -s ${outside} a; ln -s ${outside}/secret b; mkfifo c .gitattributes; echo class > d`,
    );
    const { text } = await thread.call("search_files", { pattern: "class", path: "node_modules" });
    expect(text).toBe("node_modules/d\n1>class");
  });

  test("a pipe is refused without waiting, and links within the workspace work", async () => {
    const { thread } = await surrounded();
    expect(await thread.call("read_file", { path: "pipe" })).toEqual(failure(/not a file/));
    expect(await thread.call("write_file", { path: "pipe", content: "x" })).toEqual(
      failure(/not a file/),
    );
    expect(await thread.read("pipe")).toBeUndefined();
    expect(await thread.read("absolute/relative")).toBe("inside\n");
  });
});
