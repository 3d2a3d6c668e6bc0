import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { describe, expect, onTestFinished, test } from "vitest";
import { startDiscord } from "../../servers/discord/index.ts";
import { startGitHub } from "../../servers/github/index.ts";
import { startModelServer } from "../../servers/model/index.ts";
import { startSlack } from "../../servers/slack/index.ts";
import { isFullSuite } from "../../support/needs.ts";
import { describeSandboxed } from "../../support/sandbox.ts";
import { startServe } from "../../support/serve.ts";
import { APPROVAL, call, RIGHT, TESTS, WRONG } from "./dev-script.ts";

async function setUp(start, script, settings = (_channel: string) => ({})) {
  const platform = await start();
  const model = await startModelServer(({ system }) =>
    script[/^You are (\w+)/.exec(system)[1]].shift(),
  );
  const channel = platform.addChannel();
  const files = {
    "troupe.yaml": JSON.stringify({ defaultTeam: "dev", ...settings(channel.channel) }),
  };
  const serve = await startServe({ servers: [platform, model], files });
  onTestFinished(async () => {
    await serve.close();
    await Promise.all([platform.close(), model.close()]);
  });
  const user = platform.addUser("Ana");
  const mention = (place, text) => platform.say(place, user, `${platform.mention()} ${text}`);
  const waitFor = async (thread, text, count = 1) => {
    const found = () => platform.messages(thread).filter((shown) => shown.text.includes(text));
    await expect.poll(() => found().length).toBe(count);
    return found().at(-1);
  };
  const uploads = async (thread, count) => {
    const files = () => platform.messages(thread).flatMap((shown) => shown.files);
    await expect.poll(() => files().length).toBe(count);
    return files().at(-1);
  };
  return { platform, model, serve, channel, user, mention, waitFor, uploads };
}

describeSandboxed("the dev team through troupe serve", () => {
  describe.runIf(isFullSuite).each([
    ["Slack", startSlack],
    ["Discord", startDiscord],
  ])("on %s", (_name, start) => {
    test("repairs a wrong draft that real pytest fails, whatever the model claims", async () => {
      const { platform, model, channel, mention, waitFor, uploads } = await setUp(start, {
        Alice: [WRONG[0], "It works.", ...RIGHT],
        Bob: [TESTS[0], "They are all green."],
        Charlie: [APPROVAL, APPROVAL],
      });
      const { thread } = await mention(channel, "write a function that multiplies a list");
      expect((await waitFor(thread, "Finished.")).text).toContain("5 passed (pytest, exit code 0)");
      const bobs = platform.messages(thread).filter(({ author }) => author === "Bob");
      expect(bobs.flatMap(({ text }) => text.match(/tests (passed|failed)/gi) ?? [])).toEqual([
        "Tests failed",
        "Tests passed",
      ]);
      const files = unzipSync((await uploads(thread, 2)).bytes);
      expect(Buffer.from(files["solution.py"]).toString()).toContain("total = 1");
      expect([...platform.violations, ...model.violations]).toEqual([]);
    });

    test("opens one pull request across a crash, and a follow-up after a restart adds to it", async () => {
      const github = await startGitHub();
      onTestFinished(() => github.close());
      const shop = github.seed("acme/shop", {
        ".github/workflows/ci.yml": "on: push\n",
        "AGENTS.md": "Prices are in cents.",
        "cart.py": "def total(prices):\n    return sum(prices)\n",
      });
      const feature = (name: string, body: string, check: string) => ({
        Alice: [
          call("edit_file", {
            path: "cart.py",
            old: "def total",
            new: `def ${name}(prices):\n    return ${body}\n\ndef total`,
          }),
          `I added ${name}.`,
        ],
        Bob: [
          call("write_file", {
            path: `test_${name}.py`,
            content: `from cart import *\ndef test_it():\n    assert ${check}\n`,
          }),
          "It is covered.",
        ],
        Charlie: [APPROVAL],
      });
      const script = feature("dearest", "max(prices)", "dearest([1, 2]) == 2");
      const { platform, model, serve, channel, user, mention, waitFor, uploads } = await setUp(
        start,
        script,
        (id) => ({
          repos: { shop: { url: shop.url, token: github.token, channels: [id] } },
        }),
      );

      const elsewhere = await mention(platform.addChannel(), "repo=shop add dearest");
      const { thread } = await mention(channel, "repo=shop add dearest");
      const closing = await waitFor(thread, "Finished.");
      expect(closing.text).toContain("1 passed");
      expect(platform.messages(elsewhere.thread).map(({ author }) => author)).not.toContain(
        "Alice",
      );
      expect(model.requests[0].system).toContain("Prices are in cents.");
      expect(
        model.requests.find(({ system }) => system.startsWith("You are Charlie")).last,
      ).toContain("+def dearest");
      execFileSync("git", ["apply", "--check"], {
        cwd: shop.clone(),
        input: (await uploads(thread, 1)).bytes,
      });
      expect(shop.branches()).toEqual(["main"]);

      // GitHub now refuses the base that the thread began from.
      shop.commit({ ".github/workflows/ci.yml": "on: pull_request\n" });
      const crashed = new Promise((resolve) =>
        github.loseAnswer("pull", () => serve.kill().then(resolve)),
      );
      await platform.click(closing, "Open pull request", user);
      await crashed;
      await serve.restart();
      await waitFor(thread, "/pull/1");

      await serve.stop();
      rmSync(join(serve.cwd, ".troupe", "workspaces"), { recursive: true });
      await serve.restart();
      Object.assign(script, feature("cheapest", "min(prices)", "cheapest([1, 2]) == 1"));
      await mention(thread, "add cheapest too");
      expect((await waitFor(thread, "Finished.", 2)).text).toContain("2 passed");
      await mention(thread, "approve");
      await waitFor(thread, "/pull/1", 2);

      expect(shop.pulls).toMatchObject([
        { draft: true, title: "Update cart.py, test_cheapest.py and test_dearest.py" },
      ]);
      const branch = shop.branches().find((name) => name !== "main");
      expect(shop.commits(branch)).toHaveLength(2);
      expect(String(shop.file("cart.py", branch))).toMatch(/dearest[\s\S]*cheapest/);
      expect(JSON.stringify(model.requests.map(({ body }) => body)) + serve.output).not.toContain(
        github.token,
      );
      expect([...platform.violations, ...model.violations]).toEqual([]);
    });
  });
});
