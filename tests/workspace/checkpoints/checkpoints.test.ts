import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { FolderReader } from "../../../src/workspace/files/folder-reader.ts";
import { writeFiles } from "../../servers/github/repository.ts";
import { contentsOf, sh, signal, Thread, temporaryFolder } from "../harness.ts";

afterEach(() => vi.unstubAllEnvs());

test("a change reports its paths, and no change keeps the checkpoint", async () => {
  const thread = new Thread();
  const first = await thread.sh("mkdir src; echo a > src/a.py; echo b > ':(odd) *é.txt'");
  expect(first.changed).toEqual([":(odd) *é.txt", "src/a.py"]);
  expect(await thread.sh("ls -A")).toEqual({
    value: ":(odd) *é.txt\nsrc\n",
    checkpoint: first.checkpoint,
    changed: [],
  });
});

test("opening returns to the logged checkpoint, and ignored files survive", async () => {
  const thread = new Thread();
  const { checkpoint } = await thread.sh(
    "mkdir src; : > src/b; echo one > a; echo '*.log' > .gitignore",
  );
  await thread.sh(
    "echo two > a; echo b > b; echo kept > run.log; mkdir node_modules; echo m > node_modules/m",
  );
  const { root } = thread.workspace();
  sh(
    root,
    "rm .gitignore; echo '*' > src/.gitignore; echo x > src/half-done; touch ../git/index.lock",
  );
  thread.request.checkpoint = checkpoint;
  await thread.paths();
  expect(contentsOf(root)).toEqual({
    a: "one\n",
    "src/b": "",
    ".gitignore": "*.log\n",
    "run.log": "kept\n",
    "node_modules/m": "m\n",
  });
  thread.request.checkpoint = undefined;
  expect(await thread.read("a")).toBeUndefined();
});

test("a lost folder is rebuilt from the blob store, with modes, links and deletions", async () => {
  const thread = new Thread();
  await thread.sh(
    "echo old > gone; printf 'a\\r\\nb\\0' > raw; echo 'echo ran' > run; chmod +x run",
  );
  await thread.sh("rm gone; ln -s run link; mkdir gone; echo new > gone/file");
  await thread.loseDisk();
  expect((await thread.sh("./link; cat raw gone/file")).value).toBe("ran\na\r\nb\0new\n");
});

test("each checkpoint stores only what it adds", async () => {
  const thread = new Thread();
  await thread.sh("head -c 200000 /dev/urandom > big");
  await thread.sh("echo a > small");
  expect([...thread.stored.values()].map((bytes) => bytes.length > 1000)).toEqual([true, false]);
});

test("a checkpoint that the blob store lacks is an error, not an empty folder", async () => {
  const thread = new Thread();
  await thread.sh("echo a > a");
  thread.stored.clear();
  await thread.loseDisk();
  await expect(thread.read("a")).rejects.toThrow(/cannot be restored.*start a new thread/);
});

test("work that throws is undone, even when it swapped a folder for a link", async () => {
  const thread = new Thread();
  const outside = temporaryFolder();
  writeFiles(outside, { a: "outside" });
  await thread.sh("mkdir src lib; echo a > src/a; echo b > lib/b");
  const workspace = thread.workspace();
  const work = async () => {
    sh(
      workspace.root,
      `rm -r src; ln -s ${outside} src; mv lib moved; ln -s moved lib; echo c > c`,
    );
    throw new Error("stopped");
  };
  await expect(workspace.change("sh", work)).rejects.toThrow("stopped");
  expect(contentsOf(workspace.root)).toEqual({ "src/a": "a\n", "lib/b": "b\n" });
  expect(contentsOf(outside)).toEqual({ a: "outside" });
});

test("a change that cannot be stored is undone", async () => {
  const thread = new Thread();
  thread.request.blobs.put = () => Promise.reject(new Error("database is down"));
  await expect(thread.sh("echo a > a")).rejects.toThrow("database is down");
  expect(contentsOf(thread.workspace().root)).toEqual({});
});

test("too much new data is refused by name, and undone", async () => {
  const thread = new Thread();
  const script = "dd if=/dev/null of=huge.bin bs=1048576 seek=101";
  await expect(thread.sh(script)).rejects.toThrow(/limit is 100 MB.*huge\.bin.*\.gitignore/);
  expect(contentsOf(thread.workspace().root)).toEqual({});
});

test("what tools generate is never recorded, but a source folder called target is", async () => {
  const thread = new Thread();
  const { changed } = await thread.sh(`
    for d in .troupe-scratch a/__pycache__ node_modules .pytest_cache target crate/target env src/target; do
      mkdir -p $d; echo x > $d/file
    done
    touch crate/Cargo.toml env/pyvenv.cfg`);
  expect(changed).toEqual(["crate/Cargo.toml", "src/target/file", "target/file"]);
});

test("a nested repository's files are kept, and none of its settings run", async () => {
  const thread = new Thread();
  const marker = join(temporaryFolder(), "ran");
  await thread.sh(`
    for d in . nested; do
      git init -q $d
      echo one > $d/file
      git -C $d add file
      git -C $d -c user.name=t -c user.email=t@t commit -qm one
      git -C $d config core.fsmonitor 'touch ${marker}'
      git -C $d config filter.x.clean 'touch ${marker}'
      git -C $d config filter.x.smudge 'touch ${marker}'
      echo '* filter=x text eol=crlf ident' > $d/.gitattributes
      mkdir -p $d/.git/hooks
      printf '#!/bin/sh\\ntouch ${marker}' > $d/.git/hooks/post-index-change
      chmod +x $d/.git/hooks/*
    done
    printf '[submodule "n"]\\npath = nested\\nurl = ./nested\\nupdate = !touch ${marker}' > .gitmodules`);
  expect((await thread.sh("echo '$Id$' > nested/file")).changed).toEqual(["nested/file"]);
  await thread.handOver();
  await thread.loseDisk();
  expect(await thread.read("nested/file")).toBe("$Id$\n");
  expect(existsSync(marker)).toBe(false);
});

test("the user's git configuration and git variables have no effect", async () => {
  const home = temporaryFolder();
  const marker = join(home, "ran");
  writeFileSync(
    join(home, ".gitconfig"),
    `[core]\nautocrlf = true\n[trace2]\nnormalTarget = ${marker}\n`,
  );
  writeFiles(home, { ".config/git/ignore": "*.py\n" });
  vi.stubEnv("HOME", home);
  vi.stubEnv("GIT_INDEX_FILE", marker);
  expect((await new Thread().sh("echo a > a.py")).changed).toEqual(["a.py"]);
  expect(existsSync(marker)).toBe(false);
});

test("pipes under git's names and unreadable files do not block a checkpoint", async () => {
  const thread = new Thread();
  const script = "mkfifo .gitignore .gitattributes pipe; mkdir d; echo a > d/a; chmod 0 d/a d";
  expect((await thread.sh(script)).changed).toEqual(["d/a"]);
});

test("a read waits for a running change, and an abort ends the wait", async () => {
  const workspace = new Thread().workspace();
  const order: string[] = [];
  let finish: (() => void) | undefined;
  const change = workspace.change("slow", async () => {
    await new Promise<void>((resolve) => {
      finish = resolve;
    });
    order.push("change");
  });
  await expect.poll(() => finish).toBeDefined();
  const stop = new AbortController();
  const aborted = workspace.read(stop.signal, async () => order.push("aborted read"));
  const read = workspace.read(signal, async () => order.push("read"));
  stop.abort(new Error("stop"));
  await expect(aborted).rejects.toThrow("stop");
  finish?.();
  await Promise.all([change, read]);
  expect(order).toEqual(["change", "read"]);
});

test("without git, the error says how to install it", async () => {
  vi.stubEnv("PATH", temporaryFolder());
  await expect(new Thread().read("a")).rejects.toThrow(/git is not installed.*apt-get install git/);
});

test("an edit stages what it names and nothing else, and leaves a full scan nothing to find", async () => {
  const workspace = new Thread().workspace();
  const run = (script: string) => workspace.change("sh", async () => sh(workspace.cwd, script));
  const edit = async (script: string, ...paths: string[]) => {
    const work = async (touch: (place: string) => void) => {
      for (const path of paths) touch(`${workspace.root}/${path}`);
      sh(workspace.cwd, script);
    };
    return (await workspace.edit("edit", work, new AbortController().signal)).changed;
  };
  await run("mkdir src; echo '*.log' >.gitignore; echo 1 | tee src/a one x.log; ln one two");
  expect(await edit("echo 2 >>src/a; echo 1 >unnamed", "src/a")).toEqual(["src/a"]);
  expect(await edit("rm unnamed; mv src lib", "src", "lib")).toEqual(["lib/a", "src/a"]);
  expect(await edit("mkdir node_modules; : >node_modules/b", "node_modules/b")).toEqual([]);
  expect(workspace.tree.leftOut.toSorted()).toEqual(["node_modules/", "x.log"]);
  expect(await edit("echo 2 >>one", "one")).toEqual(["one", "two"]);
  expect(await edit(": >.gitignore", ".gitignore")).toEqual([".gitignore", "x.log"]);
  expect((await run("true")).changed).toEqual([]);
});

test("views run together, and a change waits for them", async () => {
  const workspace = new Thread().workspace();
  await workspace.read(undefined, async () => {});
  const log: string[] = [];
  let release = () => {};
  const second = new Promise<void>((resolve) => {
    release = resolve;
  });
  await Promise.all([
    workspace.view(undefined, () => second.then(() => sleep(50)).then(() => log.push("first"))),
    workspace.view(undefined, async () => release()),
    workspace.change("sh", async () => log.push("change")),
  ]);
  expect(log).toEqual(["first", "change"]);
});

test("a folder that was listed long ago is listed again once it changes, whatever its date", () => {
  const folder = temporaryFolder();
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
  const reader = new FolderReader();
  const before = reader.entriesOf(folder);
  clock.mockRestore();
  expect(reader.entriesOf(folder)).toBe(before);
  sh(folder, "sleep 0.05; touch -r . new; touch -r new .");
  expect(reader.entriesOf(folder)?.map(({ name }) => name)).toEqual(["new"]);
});
