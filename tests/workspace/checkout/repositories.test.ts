import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { type Files, git, writeFiles } from "../../servers/github/repository.ts";
import {
  contentsOf,
  hostedShop,
  settingsWith,
  sh,
  signal,
  Thread,
  temporaryFolder,
} from "../harness.ts";

afterEach(() => vi.unstubAllEnvs());

function checkoutWith(files: Files) {
  const folder = temporaryFolder();
  writeFiles(folder, files);
  git(folder, ["init"]);
  git(folder, ["add", "."]);
  git(folder, ["commit", "-m", "Start"]);
  return folder;
}

test("a thread stays on its base, and is rebuilt from the remote and the blob store", async () => {
  const { shop, settings } = await hostedShop({ a: "one", b: "one" });
  const thread = new Thread(settings, "shop");
  await thread.sh("printf mine > a");
  shop.commit({ b: "two" });
  await thread.loseDisk();
  expect([await thread.read("a"), await thread.read("b")]).toEqual(["mine", "one"]);
  expect(await new Thread(settings, "shop", "t2").read("b")).toBe("two");
});

test("threads share one download, and outlive a deleted mirror", async () => {
  const { github, settings } = await hostedShop({ a: "one" });
  const threads = ["t1", "t2"].map((id) => new Thread(settings, "shop", id));
  await threads[0]?.sh("echo b > b");
  const posts = () => github.requests.filter((line) => line.startsWith("POST")).length;
  const first = posts();
  await threads[1]?.read("a");
  expect(posts() - first).toBeLessThan(first);
  sh(settings.dataDir, "rm -r mirrors");
  expect((await threads[0]?.handOver())?.changed).toEqual(["b"]);
});

test("the token is in no file and no command line", async () => {
  const { github, settings } = await hostedShop({ a: "one" });
  const bin = temporaryFolder();
  const real = sh(bin, "command -v git").trim();
  writeFiles(bin, {
    git: { executable: `#!/bin/sh\necho "$@" >> ${bin}/calls\nexec ${real} "$@"` },
  });
  vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);
  const thread = new Thread(settings, "shop");
  await thread.sh("echo b > b");
  await thread.publish("Add b");
  const written = JSON.stringify([contentsOf(settings.dataDir), contentsOf(bin)]);
  expect(written).toContain(" push ");
  expect(written).not.toContain(github.token);
  expect(written).not.toContain(btoa(`x-access-token:${github.token}`));
});

test.each([
  [
    { token: "ghp_wrongWrong" },
    /^Could not read the repository "shop": access was refused\. .*repos\.shop\.token/,
  ],
  [{ token: undefined }, /A private repository needs repos\.shop\.token/],
  [{ branch: "trunk" }, /no branch "trunk".*repos\.shop\.branch/],
  [{ path: "a" }, /no folder "a".*repos\.shop\.path/],
  [{ path: "../x" }, /repos\.shop\.path is "\.\.\/x"/],
])("the setting %o is explained", async (overrides, message) => {
  const { settings } = await hostedShop({ a: "one" }, overrides);
  await expect(new Thread(settings, "shop").bench().briefing(signal)).rejects.toThrow(message);
});

test("credentials in the url work, and stay out of errors", async () => {
  const { github, shop, repo, settings } = await hostedShop({ a: "one" }, { token: undefined });
  repo.url = shop.url.replace("//", `//bot:${github.token}@`);
  expect(await new Thread(settings, "shop").read("a")).toBe("one");
  repo.url = repo.url.replace("shop.git", "other.git");
  const error = await new Thread(settings, "shop", "t2").read("a").catch(String);
  expect(error).toContain("not found");
  expect(error).not.toContain(github.token);
});

test("an unknown repository lists the known ones", async () => {
  const { settings } = await hostedShop({ a: "one" });
  await expect(new Thread(settings, "constructor").read("a")).rejects.toThrow("Choose one of shop");
});

test("a monorepo part is the working folder, and is briefed once", async () => {
  const { settings } = await hostedShop(
    {
      "AGENTS.md": { link: "docs/guide.md" },
      "docs/guide.md": "Use tabs.",
      "services/pay/AGENTS.md": "Never round.",
      "services/pay/pay.py": "pay",
    },
    { path: "./services/pay/", test: "pytest -q", lint: "ruff check" },
  );
  const thread = new Thread(settings, "shop");
  const bench = thread.bench();
  const briefing = await bench.briefing(signal);
  expect(briefing).toMatch(
    /services\/pay\/.*pytest -q.*ruff check.*Use tabs\..*Never round\..*\nAGENTS\.md\npay\.py$/s,
  );
  expect((await thread.sh("echo new > new.py")).changed).toEqual(["new.py"]);
  expect(await thread.bench().briefing(signal)).toBe(briefing);
  expect(await thread.read("../../docs/guide.md")).toBe("Use tabs.");
  expect((await thread.handOver()).changed).toEqual(["services/pay/new.py"]);
});

test("a briefing stays short for a long guide and many files", async () => {
  const many = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`src/f${n}.py`, ""]));
  const { settings } = await hostedShop({ ...many, "AGENTS.md": "Rule.\n".repeat(50_000) });
  const briefing = await new Thread(settings, "shop").bench().briefing(signal);
  expect(briefing).toMatch(/Read AGENTS\.md for the rest, from line 3334.*src\/ \(200 files\)/s);
  expect(briefing.length).toBeLessThan(21_000);
});

test("a later run may name another repository", async () => {
  const { settings } = await hostedShop({ a: "one" });
  const thread = new Thread(settings);
  await thread.sh("echo own > own");
  Object.assign(thread.request, { repo: "shop", checkpoint: undefined });
  expect(await thread.paths()).toEqual(["a"]);
});

test("a submodule is left as the repository has it", async () => {
  const checkout = checkoutWith({ a: "one" });
  git(checkout, ["update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},vendor`]);
  git(checkout, ["commit", "-m", "Add a submodule"]);
  const thread = new Thread(settingsWith(), checkout);
  await thread.sh("echo x > vendor/x; echo two > a");
  expect((await thread.handOver()).changed).toEqual(["a"]);
});

test("a shallow clone and a linked work tree both serve", async () => {
  const origin = checkoutWith({ a: "one" });
  git(origin, ["commit", "--allow-empty", "-m", "Second"]);
  const folder = temporaryFolder();
  git(folder, ["clone", "--depth=1", `file://${origin}`, "shallow"]);
  git(origin, ["worktree", "add", "--detach", join(folder, "linked")]);
  for (const name of ["shallow", "linked"]) {
    const thread = new Thread(settingsWith(), join(folder, name));
    await thread.sh("echo two >> a");
    expect((await thread.handOver()).changed).toEqual(["a"]);
  }
});

test("a plain folder is copied without its secrets or Troupe's own data", async () => {
  const folder = temporaryFolder();
  writeFiles(folder, {
    a: "one\n",
    ".env": "KEY=1",
    ".env.example": "KEY=",
    "state/troupe.db": "db",
  });
  const thread = new Thread(settingsWith({ dataDir: join(folder, "state") }), folder);
  expect(await thread.paths()).toEqual([".env.example", "a"]);
  await thread.sh("echo two >> a; echo b > b");
  expect(existsSync(join(folder, "b"))).toBe(false);
  await thread.loseDisk();
  git(folder, ["apply"], (await thread.handOver()).files[0]?.bytes);
  expect(sh(folder, "cat a b")).toBe("one\ntwo\nb\n");
});

test("a path that is no folder is refused", async () => {
  const thread = new Thread(settingsWith(), join(temporaryFolder(), "missing"));
  await expect(thread.read("a")).rejects.toThrow(/missing is not a folder/);
});
