import { join } from "node:path";
import { expect, test } from "vitest";
import { describeCopy } from "../../../src/workspace/checkout/local-folder.ts";
import { git, writeFiles } from "../../servers/github/repository.ts";
import { hasSandbox, isFullSuite } from "../../support/needs.ts";
import { sandboxSettings } from "../../support/sandbox.ts";
import { contentsOf, settingsWith, sh, signal, Thread, temporaryFolder } from "../harness.ts";
import { pointerTo, shell } from "./shell.ts";

function dirtyCheckout() {
  const folder = temporaryFolder();
  writeFiles(folder, {
    "app/a": "committed\n",
    "app/gone": "x",
    "app/test.pem": "a fixture",
    "app/data.csv": pointerTo("1,2\n").text,
    ".gitattributes": "*.csv filter=lfs\n",
    ".gitignore": "*.log\n",
  });
  git(folder, ["init", "--initial-branch=work"]);
  git(folder, ["add", "."]);
  git(folder, ["commit", "-m", "Start"]);
  writeFiles(folder, { "app/a": "stashed" });
  git(folder, ["stash"]);
  git(folder, ["remote", "add", "origin", "https://me:hunter2@example.com/shop.git"]);
  writeFiles(folder, {
    "app/a": "uncommitted\r\n",
    "app/gone": null,
    "app/data.csv": "1,2\n",
    "app/credentials.py": "new\n",
    "app/x.log": "ignored",
    "app/notes": "ignored",
    ".git/info/exclude": "notes\n",
    "app/.env.local": "KEY=1",
    "app/.env.example": "KEY=",
    "app/credentials.json": "{}",
    "app/deploy": "-----BEGIN OPENSSH PRIVATE KEY-----\n",
    "app/state/troupe.db": "db",
    "app/.troupe/troupe.db": "from a run that started in app",
  });
  git(folder, ["init", "app/.troupe/workspaces/files"]);
  git(folder, ["config", "core.fsmonitor", `touch ${folder}/ran`]);
  git(folder, ["config", "filter.lfs.clean", `touch ${folder}/ran`]);
  return folder;
}

test("a checkout gives what is in the folder, is never changed, and takes the patch", async () => {
  const folder = dirtyCheckout();
  const app = join(folder, "app");
  const before = contentsOf(folder);
  expect((await describeCopy(app, [join(app, "state")])).slice(1)).toEqual([
    "Untracked files that go in: app/.env.example, app/credentials.py",
    "Left out: app/.env.local, app/credentials.json, app/deploy",
  ]);
  expect(contentsOf(folder)).toEqual(before);

  const settings = settingsWith({ dataDir: join(app, "state"), sandbox: sandboxSettings() });
  const thread = new Thread(settings, app);
  expect(
    (await thread.sh("ls -A; cat a data.csv; echo more | tee -a a >> credentials.py")).value,
  ).toBe(".env.example\na\ncredentials.py\ndata.csv\ntest.pem\nuncommitted\r\n1,2\n");
  if (hasSandbox) {
    const look =
      "git log --all --format=%s; git status -sb; git remote get-url origin; git show --format= --name-only";
    expect(await shell(thread.bench(), look)).toBe(
      "Uncommitted work\nStart\n## work\n M a\n M credentials.py\nhttps://example.com/shop.git\n" +
        "app/.env.example\napp/a\napp/credentials.py\napp/gone",
    );
  }
  await thread.loseDisk();
  const { files, changed } = await thread.handOver();
  expect(changed).toEqual(["app/a", "app/credentials.py"]);
  await thread.loseDisk();
  expect({ ...contentsOf(folder), "app/state/troupe.db": "db" }).toEqual(before);
  git(app, ["apply"], files[0]?.bytes);
  expect(sh(app, "cat a credentials.py")).toBe("uncommitted\r\nmore\nnew\nmore\n");
});

test("a new folder of a checkout obeys the checkout's ignore rules, and its files are named", async () => {
  const folder = dirtyCheckout();
  writeFiles(folder, {
    "tool/a": "",
    "tool/x.log": "",
    "tool/notes": "",
    "tool/.env": "",
    "tool/.troupe/troupe.db": "",
  });
  writeFiles(folder, { "own.log/a.log": "", "own.log/b": "", "own.log/.gitignore": "b" });
  const tool = join(folder, "tool");
  expect((await describeCopy(tool, [])).slice(1)).toEqual([
    "Untracked files that go in: a",
    "Left out: .env",
  ]);
  expect((await new Thread(settingsWith(), tool).sh("ls -A")).value).toBe("a\n");
  // The checkout ignores this folder whole, so only its own rules count.
  expect((await describeCopy(join(folder, "own.log"), []))[1]).toMatch(/: \.gitignore, a\.log$/);
});

test.runIf(isFullSuite)(
  "a folder that its checkout does not track is copied alone, and takes the patch",
  async () => {
    const folder = dirtyCheckout();
    writeFiles(folder, { "tool/main.py": "one\n", "tool/id_rsa": "key" });
    const thread = new Thread(settingsWith(), join(folder, "tool"));
    expect(await thread.bench().briefing(signal)).toContain("Left out of the copy: tool/id_rsa.");
    expect((await thread.sh("ls . ..; echo two >> main.py")).value).toBe(
      ".:\nmain.py\n\n..:\ntool\n",
    );
    git(join(folder, "tool"), ["apply"], (await thread.handOver()).files[0]?.bytes);
    expect(sh(folder, "cat tool/main.py")).toBe("one\ntwo\n");
  },
);
