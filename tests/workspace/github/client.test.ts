import { afterAll, beforeAll, expect, test } from "vitest";
import type { RepoSettings } from "../../../src/config/settings.ts";
import { Unavailable } from "../../../src/team/outage.ts";
import { readCi } from "../../../src/workspace/github/checks.ts";
import { GitHubClient } from "../../../src/workspace/github/client.ts";
import { failingPart, readFailure } from "../../../src/workspace/github/logs.ts";
import { PullRequests } from "../../../src/workspace/github/pull-requests.ts";
import { mayWrite, postComment, readRemarks } from "../../../src/workspace/github/remarks.ts";
import { startGitHub } from "../../servers/github/index.ts";
import type { Repository } from "../../servers/github/repository.ts";

let server: Awaited<ReturnType<typeof startGitHub>>;
let shop: Repository;

beforeAll(async () => {
  server = await startGitHub();
  shop = server.seed("acme/shop", { "cart.py": "one\n" });
  shop.commit({ "cart.py": "two\n" }, { branch: "change" });
});
afterAll(() => server.close());

/** Each has a token of its own, and so its own ETags and waits. */
function clientWithout(...lacking: string[]) {
  const settings = { url: shop.url, token: server.tokenWithout(...lacking) } as RepoSettings;
  return GitHubClient.for({ name: "shop", settings }, new AbortController().signal) as GitHubClient;
}

test("remarks come whole from every page, and cost nothing while they do not change", async () => {
  const github = clientWithout();
  const { number } = shop.openPull({ head: "change" });
  for (let count = 0; count < 100; count++) shop.remarks.comment(number, null, `No. ${count}`);
  const [, inline] = shop.remarks.review(number, "carol", {
    comments: [{ path: "cart.py", line: 1, body: "Why?" }],
  });
  await postComment(github, number, "Because.", inline.id);
  const first = await readRemarks(github, number);
  expect(first.filter(({ place }) => place?.thread === inline.id)).toMatchObject([
    { body: "Why?", author: { login: "carol" } },
    { body: "Because.", place: { path: "cart.py", line: 1 } },
  ]);

  const { used } = server.rate;
  expect(await readRemarks(github, number)).toEqual(first);
  expect(server.rate.used).toBe(used);
  shop.remarks.comment(number, "carol", "On a new page");
  expect((await readRemarks(github, number)).at(-1)?.body).toBe("On a new page");
});

test("a pull request says whether it can be merged, and whether it comes from a fork", async () => {
  const pulls = new PullRequests(clientWithout());
  const fork = server.fork(shop, "mallory/shop");
  const head = fork.commit({ "cart.py": "three\n" });
  const own = await pulls.get(shop.openPull({ head: "change" }).number);
  const forked = await pulls.get(shop.openPull({ head: "main", base: "change", fork }).number);
  expect(own).toMatchObject({ isFork: false, mergeable: true, open: true });
  expect(forked).toMatchObject({ isFork: true, mergeable: false, head });
});

test("only people with write access may write", async () => {
  const github = clientWithout();
  shop.access.set("lint[bot]", "write");
  const may = (login: string) => mayWrite(github, { login, isBot: login.endsWith("]") });
  const answers = await Promise.all(["olive", "carol", "rita", "mallory", "lint[bot]"].map(may));
  expect(answers).toEqual([true, true, false, false, false]);
});

test("after a limit, nothing is sent until the time that GitHub named", async () => {
  const github = clientWithout();
  server.rate.retryAfter = 30;
  const sent = server.requests.length;
  const errors = await Promise.all(
    [1, 2].map(() => readCi(github, "main").catch((error) => error)),
  );
  for (const error of errors) {
    expect(error).toBeInstanceOf(Unavailable);
    expect(error.retryAfterMs).toBeGreaterThan(20_000);
  }
  expect(server.requests.length).toBe(sent + 1);
});

test("CI is green only when all of it was read and passed", async () => {
  const commit = "a".repeat(40);
  const state = async (...lacking: string[]) =>
    (await readCi(clientWithout(...lacking), commit)).state;
  expect(await state()).toBe("none");
  shop.ci.check(commit, "test", null);
  shop.ci.status(commit, "deploy", "success");
  expect(await state()).toBe("pending");
  shop.ci.check(commit, "test", "cancelled");
  expect(await state()).toBe("unknown");
  shop.ci.check(commit, "test", "success");
  expect([await state(), await state("Checks: read")]).toEqual(["passed", "passed"]);
  expect(await state("Checks: read", "Actions: read")).toBe("unknown");
  expect(await state("Commit statuses: read")).toBe("unknown");
  shop.ci.status(commit, "deploy", "error");
  expect(await state("Checks: read", "Actions: read")).toBe("failed");
});

test("a token that cannot read checks finds the failing step, and stays off the log's host", async () => {
  const github = clientWithout("Checks: read");
  const commit = "b".repeat(40);
  const step = ["##[group]Run pytest", "FAILED test_total", "##[error]Exit code 1."];
  const lines = ["##[group]Run pip install", "Installed", ...step, "Post job cleanup."];
  const log = lines.map((line) => `2026-01-01T00:00:00.1234567Z \x1b[31m${line}\r\n`).join("");
  shop.ci.check(commit, "test", "failure", { log });
  const { checks } = await readCi(github, commit);
  expect(await readFailure(github, checks[0])).toBe(step.join("\n"));
  expect(server.logRequests).toEqual([undefined]);

  const { used } = server.rate;
  await readCi(github, commit);
  expect(server.rate.used).toBe(used);
  expect(await readFailure(clientWithout("Actions: read"), checks[0])).toContain('"Actions: read"');
});

test("a failure in the middle of a long step is kept", () => {
  const noise = "ok one more test\n".repeat(20_000);
  const part = failingPart(`npm test\n${noise}not ok 7 total\n  got: 1\n${noise}# fail 1\n`, 1000);
  expect(part).toMatch(/^npm test\n[\s\S]*not ok 7 total\n {2}got: 1[\s\S]*# fail 1$/);
  expect(part.length).toBeLessThan(3200);
});
