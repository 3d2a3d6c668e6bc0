import { describe, expect, onTestFinished, test } from "vitest";
import {
  APPROVES,
  body,
  COMMAND,
  FIXES,
  REPORT,
  REPRODUCES,
  SHOP,
  submit,
} from "../bots/fix/fix-script.ts";
import { startGitHub } from "../servers/github/index.ts";
import { startModelServer } from "../servers/model/index.ts";
import { startSlack } from "../servers/slack/index.ts";
import { hasSandbox, isFullSuite } from "../support/needs.ts";
import { startServe } from "../support/serve.ts";
import { held } from "../threads/support.ts";

const MERGED =
  "    if not prices:\n        return 0\n    return round(sum(prices) / len(prices), 2)";
const THEIRS = "def average(prices):\n    return round(sum(prices) / (len(prices) or 1), 2)\n";
const SCRIPT_STANDS = submit({ command: COMMAND });

describe.runIf(isFullSuite && hasSandbox)("a pull request through troupe serve", () => {
  test("goes from a bug report to the merge, with a kill at each step", {
    timeout: 900_000,
  }, async () => {
    const [slack, github] = [await startSlack(), await startGitHub()];
    const shop = github.seed("acme/shop", SHOP);
    const [fixing, reading] = [held("Lost."), held("Lost.")];
    const script = {
      Reproducer: [...REPRODUCES, SCRIPT_STANDS, reading.step, SCRIPT_STANDS],
      Coder: [
        ...[fixing.step, ...FIXES],
        ...[body(`    """The mean price."""\n${MERGED}`), "Reply to comment 1: It has one now."],
        ...[body(`    """Give the mean price."""\n${MERGED}`), "The linter wants the imperative."],
      ],
      Verifier: [APPROVES, APPROVES, APPROVES],
    };
    const seen = [];
    const model = await startModelServer((request) => {
      seen.push(JSON.stringify(request));
      const step = script[/^You are (\w+)/.exec(request.system)[1]].shift();
      return typeof step === "function" ? step(request) : step;
    });
    const channel = slack.addChannel();
    const repo = { url: shop.url, token: github.token, channels: [channel.channel], poll: "1s" };
    const files = { "troupe.yaml": JSON.stringify({ repos: { shop: repo } }) };
    const serve = await startServe({ servers: [slack, model], files });
    onTestFinished(async () => {
      for (const step of [fixing, reading]) step.release();
      await serve.close();
      await Promise.all([slack.close(), model.close(), github.close()]);
    });
    const killAt = (reached) => reached.then(serve.kill).then(() => serve.restart());
    /** The write takes effect, and the process dies before it hears so. */
    const killAfter = (write) =>
      killAt(new Promise((resolve) => github.loseAnswer(write, () => serve.kill().then(resolve))));

    const user = slack.addUser("Ana");
    const { thread } = await slack.say(channel, user, `${slack.mention()} team=fix ${REPORT}`);
    const posts = (pattern) => slack.messages(thread).filter(({ text }) => pattern.test(text));
    await killAt(fixing.reached);
    await expect.poll(() => posts(/later pushes will follow/)).toHaveLength(1);
    const opening = killAfter("pull");
    await slack.click(posts(/later pushes will follow/)[0], "Open pull request", user);
    await opening;
    await expect.poll(() => posts(/\/pull\/1/)).toHaveLength(1);

    const [pull] = shop.pulls;
    const theirs = shop.commit({ "cart.py": THEIRS }, { branch: pull.head, message: "Round it" });
    const [pushing, answering] = [killAfter("push"), killAfter("comment")];
    const comments = [{ path: "cart.py", line: 2, body: "This needs a docstring." }];
    shop.remarks.review(1, "carol", { state: "CHANGES_REQUESTED", comments });
    await pushing;
    await answering;
    expect(shop.file("cart.py", pull.head)).toMatch(/The mean price.*round/s);

    const log =
      "##[group]Run ruff check\ncart.py:2: D401 not in the imperative\n##[error]Exit code 1.";
    shop.ci.check(shop.tip(pull.head), "lint", "failure", { log });
    await killAt(reading.reached);
    await expect.poll(() => posts(/up to date.*\/pull\/1/)).toHaveLength(3);
    expect(shop.file("cart.py", pull.head)).toContain("Give the mean price.");
    expect(seen.at(-1)).toContain("D401");
    expect(shop.commits(pull.head)).toHaveLength(4);
    expect(shop.commits(theirs, pull.head)).toEqual([]);

    await serve.kill();
    shop.closePull(1, { merge: true });
    await serve.restart();
    await expect.poll(() => posts(/was merged/)).toHaveLength(1);
    for (const once of [/This needs a docstring/, /CI failed/]) expect(posts(once)).toHaveLength(1);
    expect(posts(/Finished\./)).toHaveLength(3);
    const answers = shop.remarks.all.filter(({ body }) => body.includes("It has one now."));
    expect(answers).toHaveLength(1);
    expect(shop.pulls).toHaveLength(1);
    expect(Object.values(script).flat()).toEqual([]);
    expect([...slack.violations, ...model.violations]).toEqual([]);
  });
});
