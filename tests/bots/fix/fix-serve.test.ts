import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startGitHub } from "../../servers/github/index.ts";
import { startModelServer } from "../../servers/model/index.ts";
import { startSlack } from "../../servers/slack/index.ts";
import { hasSandbox, isFullSuite } from "../../support/needs.ts";
import { startServe } from "../../support/serve.ts";
import { held } from "../../threads/support.ts";
import {
  ADDS_TEST,
  APPROVES,
  applied,
  CLAMP,
  GUARD,
  REPORT,
  REPRODUCES,
  SHOP,
  submit,
} from "./fix-script.ts";

// Each trial starts the test runner several times.
vi.setConfig({ testTimeout: 300_000 });

describe.runIf(isFullSuite && hasSandbox)("the fix team through troupe serve", () => {
  test("goes from a mention to a pull request, though killed with a candidate half done", async () => {
    const [slack, github] = [await startSlack(), await startGitHub()];
    const shop = github.seed("acme/shop", SHOP);
    const pending = held("Lost.");
    const ballot = ({ text }) =>
      submit({ best: text.indexOf("max(len") < text.indexOf("Patch B") ? "A" : "B" });
    const script = {
      Reproducer: [...REPRODUCES],
      Coder: [GUARD, "I added a guard.", CLAMP, pending.step, "I clamped the count."],
      Verifier: [...ADDS_TEST, APPROVES],
      Selector: [ballot, ballot, ballot],
    };
    const model = await startModelServer((request) => {
      const step = script[/^You are (\w+)/.exec(request.system)[1]].shift();
      return typeof step === "function" ? step(request) : step;
    });
    const channel = slack.addChannel();
    const repos = { shop: { url: shop.url, token: github.token, channels: [channel.channel] } };
    const files = { "troupe.yaml": JSON.stringify({ repos }) };
    const serve = await startServe({ servers: [slack, model], files });
    onTestFinished(async () => {
      pending.release();
      await serve.close();
      await Promise.all([slack.close(), model.close(), github.close()]);
    });

    const user = slack.addUser("Ana");
    const task = `${slack.mention()} team=fix repo=shop candidates=2 ${REPORT}`;
    const { thread } = await slack.say(channel, user, task);
    await pending.reached;
    await serve.kill();
    rmSync(join(serve.cwd, ".troupe", "workspaces"), { recursive: true });
    await serve.restart();

    const patch = () =>
      slack
        .messages(thread)
        .flatMap((shown) => shown.files)
        .find(({ name }) => name === "changes.patch");
    await expect.poll(patch).toBeDefined();
    const closing = slack.messages(thread).find(({ text }) => text.includes("Finished."));
    expect(closing.text).toMatch(/Verified[\s\S]*votes 3–0/);
    expect(Buffer.from(patch().bytes).toString()).toContain("max(len");
    const { cwd, paths } = applied(shop, patch().bytes);
    expect(paths).toEqual(["cart.py", "test_cart.py"]);
    execFileSync("python3", ["-c", "import test_cart; test_cart.test_empty()"], { cwd });

    await slack.click(closing, "Open pull request", user);
    await expect.poll(() => shop.pulls).toHaveLength(1);
    expect(shop.pulls[0].body).toMatch(/Verified[\s\S]*votes 3–0/);
    expect([...slack.violations, ...model.violations]).toEqual([]);
  });
});
