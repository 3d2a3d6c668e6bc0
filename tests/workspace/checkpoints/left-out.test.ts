import { expect, test } from "vitest";
import { hostedShop, sh, Thread } from "../harness.ts";

const make = (paths: string) =>
  `for f in ${paths}; do mkdir -p "$(dirname "$f")"; echo x > "$f"; done`;

async function inShop() {
  const { settings } = await hostedShop({
    "cart.py": "x\n",
    "crate/Cargo.toml": "",
    ".gitignore": "dist/\n*.log\n",
  });
  return new Thread(settings, "shop");
}

test("each file is in the patch or named, whatever its folder is called, and caches are neither", async () => {
  const thread = await inShop();
  await thread.sh(`
    ${make("target/schema.py build/make.py env/prod.py .github/ci.yml nested/a.py")}
    ${make("dist/a.js dist/lib/b.js run.log node_modules/m/i.js crate/target/out venv/pyvenv.cfg")}
    ${make("__pycache__/cart.pyc .pytest_cache/CACHEDIR.TAG .coverage .troupe-attachments/mine.txt")}
    git init -q nested; mkfifo pipe; echo x > "$(printf 'caf\\351')"`);
  await thread.call("write_file", { path: "__pycache__/notes.md", content: "x" });
  await thread.loseDisk();
  const { changed, leftOut } = await thread.handOver();
  expect(changed).toEqual([
    ".github/ci.yml",
    "build/make.py",
    "env/prod.py",
    "nested/a.py",
    "target/schema.py",
  ]);
  expect(leftOut).toEqual([
    ".troupe-attachments/mine.txt",
    "__pycache__/notes.md",
    "caf\ufffd",
    "crate/target/",
    "dist/",
    "nested/.git/",
    "node_modules/",
    "pipe",
    "run.log",
    "venv/",
  ]);
});

test("source code that a command puts in a cache's folder is named", async () => {
  const thread = await inShop();
  await thread.sh(make("__pycache__/schema.py __pycache__/cart.pyc .gradle/init.gradle"));
  expect((await thread.handOver()).leftOut).toEqual([
    ".gradle/init.gradle",
    "__pycache__/schema.py",
  ]);
});

test("a file is no longer named once it is deleted, or no longer ignored", async () => {
  const thread = await inShop();
  await thread.sh(make("a.log dist/b.js"));
  expect((await thread.handOver()).leftOut).toEqual(["a.log", "dist/b.js"]);
  await thread.sh("rm a.log; echo '*.log' > .gitignore");
  expect(await thread.handOver()).toMatchObject({
    changed: [".gitignore", "dist/b.js"],
    leftOut: undefined,
  });
});

test("a file is named though the call that made it was interrupted, and made again", async () => {
  const thread = await inShop();
  await thread.sh("true");
  sh(thread.workspace().root, make("a.log"));
  await thread.sh(make("a.log"));
  expect((await thread.handOver()).leftOut).toEqual(["a.log"]);
});

test("a link that a zip cannot hold is named", async () => {
  const thread = new Thread();
  await thread.sh("echo x > a; ln -s a copy; ln -s /etc/hosts outside; ln -s . folder");
  expect(await thread.handOver()).toMatchObject({
    changed: ["a", "copy"],
    leftOut: ["folder", "outside"],
  });
});
