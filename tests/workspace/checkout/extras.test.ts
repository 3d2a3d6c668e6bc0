import { expect, test } from "vitest";
import { git } from "../../servers/github/repository.ts";
import { hasSandbox } from "../../support/needs.ts";
import { sandboxSettings } from "../../support/sandbox.ts";
import { hostedShop, signal, Thread } from "../harness.ts";
import { pointerTo, shell } from "./shell.ts";

test("LFS files have their content, stay out of the patch, and are named when missing", async () => {
  const [prices, lost, wrong] = [pointerTo("tea,3\n"), pointerTo("lost"), pointerTo("right")];
  const { shop, settings } = await hostedShop({
    ".gitattributes": "*.csv filter=lfs diff=lfs merge=lfs -text\n",
    "data/price list [1].csv": prices.text,
    "copy.csv": prices.text,
    "lost.csv": lost.text,
    "wrong.csv": wrong.text,
    "huge.csv": pointerTo("huge").text.replace("size 4", "size 9000000000"),
  });
  shop.lfs.set(prices.oid, Buffer.from("tea,3\n")).set(wrong.oid, Buffer.from("wrong"));
  settings.sandbox = sandboxSettings();
  const thread = new Thread(settings, "shop");
  expect(await thread.bench().briefing(signal)).toMatch(
    /- lost\.csv: .*does not have it\n- wrong\.csv: .*not what was committed\n- huge\.csv: .*sandbox\.disk/,
  );
  expect((await thread.call("read_file", { path: "lost.csv" })).text).toContain("only its pointer");
  expect(await thread.read("data/price list [1].csv")).toBe("tea,3\n");
  expect((await thread.sh("touch data/*; echo jam,4 >> copy.csv")).changed).toEqual(["copy.csv"]);
  await thread.loseDisk();
  expect((await thread.sh("cat data/* copy.csv")).value).toBe("tea,3\ntea,3\njam,4\n");
  if (hasSandbox)
    expect(await shell(thread.bench(), "touch data/*; git status -s")).toBe(" M copy.csv");
  expect((await thread.handOver()).changed).toEqual(["copy.csv"]);
});

test("the token fetches only the submodules that are open to the channel", async () => {
  const { github, shop, repo, settings } = await hostedShop({ a: "one" });
  const seed = (name: string) => github.seed(`acme/${name}`, { "lib.py": name });
  const [open, closed, unlisted, common] = [
    seed("open"),
    seed("closed"),
    seed("unlisted"),
    seed("common"),
  ];
  common.isPublic = true;
  const modules = {
    open: ["../open.git", open.tip()],
    closed: [closed.url, closed.tip()],
    unlisted: ["../unlisted.git", unlisted.tip()],
    common: [common.url, common.tip()],
    elsewhere: ["https://example.invalid/acme/open.git", open.tip()],
    local: [closed.directory, closed.tip()],
  };
  const folder = shop.clone();
  for (const [name, [url = "", commit]] of Object.entries(modules)) {
    git(folder, ["update-index", "--add", "--cacheinfo", `160000,${commit},vendor/${name}`]);
    git(folder, ["config", "-f", ".gitmodules", `submodule.${name}.path`, `vendor/${name}`]);
    git(folder, ["config", "-f", ".gitmodules", `submodule.${name}.url`, url]);
  }
  git(folder, ["add", ".gitmodules"]);
  git(folder, ["commit", "-m", "Add submodules"]);
  git(folder, ["push"]);
  Object.assign(settings.repos, {
    open: { ...repo, url: open.url },
    closed: { ...repo, url: closed.url },
  });
  // Another channel has brought the closed one into a mirror.
  await new Thread(settings, "closed", "t2").read("lib.py");
  github.withToken.clear();

  settings.sandbox = sandboxSettings();
  const thread = new Thread(settings, "shop");
  thread.request.openRepos = ["shop", "open"];
  const briefing = await thread.bench().briefing(signal);
  expect(briefing).toMatch(/- vendor\/closed: .*without a token: access was refused/);
  expect(briefing).toMatch(/- vendor\/elsewhere, vendor\/local: .*own host\n- vendor\/unlisted: /);
  expect([...github.withToken].sort()).toEqual(["acme/open", "acme/shop"]);
  expect((await thread.sh("cat vendor/*/lib.py; echo two > a")).value).toBe("commonopen");
  expect(await thread.handOver()).toMatchObject({ changed: ["a"], leftOut: undefined });
  if (hasSandbox) {
    const look = "git submodule -q update --init vendor/open 2>/dev/null && git status -s";
    expect(await shell(thread.bench(), look)).toBe(" M a");
  }
  await thread.sh("echo mine >> vendor/open/lib.py");
  expect((await thread.handOver()).leftOut).toEqual(["vendor/open/"]);
});
