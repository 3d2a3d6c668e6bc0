import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git } from "../../servers/github/repository.ts";
import { isFullSuite } from "../../support/needs.ts";
import { describeSandboxed, sandboxSettings } from "../../support/sandbox.ts";
import { callTool, hostedShop, signal, Thread, temporaryFolder } from "../harness.ts";
import { shell } from "./shell.ts";

async function shopWithHistory() {
  const hosted = await hostedShop({ a: "one\n", b: "b\n" });
  const { shop, settings } = hosted;
  git(shop.directory, ["tag", "-a", "-m", "First", "v1.0"]);
  shop.commit({ a: "one\ntwo\n" }, { message: "Add two" });
  settings.sandbox = sandboxSettings();
  return hosted;
}

describeSandboxed("git in the sandbox", () => {
  test("shows the history and the team's changes, and nothing done to it lasts", async () => {
    const { github, shop, settings } = await shopWithHistory();
    const bench = new Thread(settings, "shop").bench();
    const reading =
      "git log --format=%s; git describe --abbrev=0; git blame -s a | cut -c1; git status -sb";
    expect(await shell(bench, `${reading}; git remote get-url origin`)).toMatch(
      new RegExp(`^Add two\nStart\nv1.0\n\\^\n\\w\n## main\n${shop.url}$`),
    );
    await shell(bench, "echo owt >> a; rm b; echo new > c");
    const changes = "git status -s -uno; git diff | grep '^[-+][a-z]'";
    const shown = " M a\n D b\n A c\n+owt\n-b\n+new";
    expect(await shell(bench, changes)).toBe(shown);

    expect(await shell(bench, "git add -A; git stash; git commit -qm Mine; cat c")).toMatch(
      /for reading.*for reading.*new$/s,
    );
    const ran = join(temporaryFolder(), "ran");
    const meddling = `grep -rl ${github.token} .git "$(cat .git/objects/info/alternates)/.."
      touch "$(cat .git/objects/info/alternates)/x" 2>/dev/null && echo written; ls ../git 2>/dev/null
      git init -q inner; for r in . inner; do
        git -C $r config core.fsmonitor 'touch ${ran}'; git -C $r config filter.x.clean 'touch ${ran}'
        echo '* filter=x' > $r/.git/info/attributes
      done; rm -r .git/refs; echo done`;
    expect(await shell(bench, meddling)).toBe("done");
    expect(await shell(bench, changes)).toBe(shown);
    expect(await bench.handOver(signal)).toMatchObject({
      changed: ["a", "b", "c"],
      leftOut: ["inner/.git/"],
    });
    expect(existsSync(ran)).toBe(false);
  });

  test.runIf(isFullSuite)(
    "a worktree has no object of a later commit, another branch or another worktree",
    async () => {
      const { shop, settings } = await shopWithHistory();
      const early = new Thread(settings, "shop");
      await early.read("a");
      shop.commit({ later: "SECRET later" }, { message: "Later" });
      git(shop.directory, ["tag", "v2.0"]);
      const other = new Thread(settings, "shop", "t2");
      await other.sh("echo SECRET other > other");
      await other.publish("Other");
      await other.publish("Other");
      await shell(other.bench(), "git log");
      await early.sh("echo SECRET own > own");

      const fork = early.bench().fork?.("candidate", undefined) as ReturnType<Thread["bench"]>;
      const look = `echo x > b; git status -s; git for-each-ref --format='%(refname:short)'; git stash list
      git cat-file --batch-all-objects --batch | grep -ac 'SECRET\\|Later'; git fsck 2>&1; git log --format=%s`;
      expect(await shell(fork, look)).toBe(
        " M b\nmain\norigin/HEAD\norigin/main\nv1.0\n0\nAdd two\nStart",
      );
    },
  );

  test("a discarded command leaves ignored files as they were, and scratch is no part of the checkout", async () => {
    const { settings } = await hostedShop({ ".gitignore": "*.db\nout/\n" });
    const bench = new Thread({ ...settings, sandbox: sandboxSettings() }, "shop").bench();
    await shell(bench, "echo kept | tee old.db > gone.db");
    const command =
      "echo x | tee old.db new.db; rm gone.db; mkdir -p out/a node_modules/b; touch out/a/c";
    await callTool(bench, "shell", "shell", { command, discard: true });
    const look =
      "ls; cat *.db; git status -s; cd $(mktemp -d) && ! git status 2>/dev/null && echo outside";
    expect(await shell(bench, look)).toBe("gone.db\nold.db\nkept\nkept\noutside");
  });

  test("work starts before the history has arrived, and only git waits for it", async () => {
    const { github, settings } = await shopWithHistory();
    const release = github.holdFetches({ letsShallowPass: true });
    const thread = new Thread(settings, "shop");
    const onCard: string[] = [];
    thread.request.report = {
      during: (activity, work) => work().finally(() => onCard.push(activity)),
      notice: async () => {},
    };
    const bench = thread.bench();
    expect(await bench.briefing(signal)).toContain("git is for reading");
    expect(onCard).toEqual(["Fetching the repository"]);
    expect((await callTool(bench, "files", "read_file", { path: "b" })).text).toContain("b");
    expect(await bench.fork?.("candidate", undefined).readFile("b", signal)).toBeDefined();
    expect(await shell(bench, "echo x >> b; wc -l < .git/shallow")).toBe("1");
    const log = shell(bench, "git log --format=%s; git describe --abbrev=0; git status -s");
    setTimeout(release, 300);
    expect(await log).toBe("Add two\nStart\nv1.0\n M b");
  });
});
