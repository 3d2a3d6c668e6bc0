import { expect, test } from "vitest";
import { pullRequestTarget } from "../../../src/workspace/github/target.ts";
import { hostedShop, signal, Thread } from "../harness.ts";

const BRANCH = "troupe/t1";

async function changedShop(others = {}) {
  const hosted = await hostedShop({ "app.py": "1\n2\n3\n4\n5\n6\n7\n", ...others });
  const thread = new Thread(hosted.settings, "shop");
  const edit = (old: string, replacement: string) =>
    thread.call("edit_file", { path: "app.py", old, new: replacement });
  await edit("1", "one");
  return { ...hosted, thread, edit };
}

test("many steps become one commit and one draft, and a follow-up elsewhere adds to both", async () => {
  const { shop, thread, edit } = await changedShop();
  await thread.attach([["report.txt", "private"]]);
  await thread.sh("echo b > b.py");
  const opened = await thread.publish("Spell one");
  expect(opened).toEqual({ url: shop.pulls[0]?.url, created: true });
  expect(await thread.publish("Spell one")).toEqual({ ...opened, created: false });

  await thread.loseDisk();
  await edit("one", "ONE");
  expect(await thread.publish("Shout it")).toEqual({ ...opened, created: false });
  expect(shop.pulls).toMatchObject([
    {
      title: "Shout it",
      body: expect.stringContaining("\nThe body.\n"),
      head: BRANCH,
      base: "main",
      draft: true,
    },
  ]);
  expect(shop.commits(BRANCH)).toEqual(["Spell one", "Shout it"]);
  expect(shop.paths(BRANCH)).toEqual(["app.py", "b.py"]);
  expect(shop.file("app.py", BRANCH)).toMatch(/^ONE\n/);
});

test("a follow-up rewrites our part of the description, and keeps what people wrote", async () => {
  const { shop, thread, edit } = await changedShop();
  const publish = (body: string) => thread.bench().publish({ title: "T", body }, signal);
  const visible = () => shop.pulls[0].body.replace(/<!--.*?-->/g, "").match(/\S+/g);
  await publish("Verified. <!-- /troupe --> Quoted.");
  shop.pulls[0].body = `Above.\r\n${shop.pulls[0].body}\r\nBelow.`;
  await edit("7", "seven");
  await publish("Unverified.");
  expect(visible()).toEqual(["Above.", "Unverified.", "Below."]);
  shop.pulls[0].body = "Rewritten.";
  await publish("Again.");
  expect(visible()).toEqual(["Rewritten.", "Again."]);
});

test("what people add to the branch is kept, even in the same file or during the push", async () => {
  const { github, shop, thread, edit } = await changedShop();
  await thread.publish("First");
  shop.commit({ "app.py": "one\n2\n3\n4\n5\n6\nseven\n" }, { branch: BRANCH, message: "Theirs" });
  github.before("push", () => shop.commit({ late: "x" }, { branch: BRANCH, message: "Late" }));
  await edit("2", "two");
  await thread.publish("Second");
  expect(shop.commits(BRANCH)).toEqual(["First", "Theirs", "Late", "Second"]);
  expect(shop.file("app.py", BRANCH)).toBe("one\ntwo\n3\n4\n5\n6\nseven\n");
});

test("a conflict pushes nothing and names the file, until the team matches the change", async () => {
  const { shop, thread, edit } = await changedShop();
  await thread.publish("First");
  shop.commit({ "app.py": "uno\n2\n3\n4\n5\n6\n7\n" }, { branch: BRANCH, message: "Theirs" });
  await edit("one", "eins");
  await expect(thread.publish("Second")).rejects.toThrow(/Nothing was pushed.*app\.py/);
  await edit("eins", "uno");
  await edit("7", "seven");
  await thread.publish("Third");
  expect(shop.commits(BRANCH)).toEqual(["First", "Theirs", "Third"]);
});

test.each(["push", "pull"] as const)("a lost answer to the %s doubles nothing", async (write) => {
  const { github, shop, thread } = await changedShop();
  github.loseAnswer(write);
  expect(await thread.publish("First")).toEqual({ url: shop.pulls[0]?.url, created: true });
  expect(shop.pulls).toHaveLength(1);
  expect(shop.commits(BRANCH)).toEqual(["First"]);
});

test.each(["push", "pull"] as const)("a crash after the %s doubles nothing", async (write) => {
  const { github, shop, thread, edit } = await changedShop();
  const crash = new AbortController();
  github.loseAnswer(write, () => crash.abort(new Error("killed")));
  await expect(thread.bench().publish({ title: "First", body: "" }, crash.signal)).rejects.toThrow(
    "killed",
  );
  await thread.loseDisk();
  await thread.publish("First");
  await edit("one", "ONE");
  await thread.publish("Second");
  expect(shop.pulls).toHaveLength(1);
  expect(shop.commits(BRANCH)).toEqual(["First", "Second"]);
});

test("after a merge, only new work opens a new pull request", async () => {
  const { shop, thread, edit } = await changedShop();
  const { url } = await thread.publish("First");
  shop.closePull(1, { merge: true });
  expect(await thread.publish("First")).toEqual({ url, created: false });
  await edit("one", "ONE");
  expect(await thread.publish("Second")).toEqual({ url: shop.pulls[1]?.url, created: true });
  expect(shop.commits(`${BRANCH}-2`)).toEqual(["Second"]);
  expect(shop.commits("main", `${BRANCH}-2`)).toEqual([]);
});

test("after a pull request is closed unmerged, the next one holds all the work", async () => {
  const { shop, thread, edit } = await changedShop();
  await thread.publish("First");
  shop.closePull(1);
  await edit("7", "seven");
  await thread.publish("Again");
  expect(shop.file("app.py", `${BRANCH}-2`)).toBe("one\n2\n3\n4\n5\n6\nseven\n");
});

test("long texts are cut, and a plan without drafts gets an ordinary pull request", async () => {
  const { shop, thread } = await changedShop();
  shop.allowsDrafts = false;
  const request = { title: `--amend\n$(x) ${"y".repeat(400)}`, body: "z".repeat(70_000) };
  await thread.bench().publish(request, new AbortController().signal);
  expect(shop.pulls).toMatchObject([
    { draft: false, title: expect.stringMatching(/^--amend \$\(x\) y+…$/) },
  ]);
});

test("tokens that cannot publish are explained", async () => {
  const { github, repo, thread } = await changedShop();
  repo.token = github.readOnlyToken;
  await expect(thread.publish("x")).rejects.toThrow(
    /Could not push.*not granted.*repos\.shop\.token/,
  );
  repo.token = "ghp_expired";
  await expect(thread.publish("x")).rejects.toThrow(
    /401, Bad credentials.*Replace repos\.shop\.token/,
  );
  repo.token = "";
  expect((await thread.handOver()).publishable).toBe(false);
  await expect(thread.publish("x")).rejects.toThrow("needs repos.shop.token");
});

const CI = ".github/workflows/ci.yml";

/** A thread that began before main's workflow changed. */
async function behindMain(others = {}) {
  const hosted = await changedShop({ [CI]: "on: push\n" });
  hosted.shop.commit({ [CI]: "on: pull_request\n", ...others });
  return hosted;
}

test("work that is behind main's workflows opens from the newest base, and keeps up", async () => {
  const { shop, thread, edit } = await behindMain({ "app.py": "1\n2\n3\n4\n5\n6\nseven\n" });
  expect(await thread.publish("First")).toEqual({ url: shop.pulls[0]?.url, created: true });
  expect(shop.commits("main", BRANCH)).toEqual([]);
  expect(shop.file("app.py", BRANCH)).toBe("one\n2\n3\n4\n5\n6\nseven\n");

  shop.commit({ [CI]: "on: schedule\n" });
  await edit("3", "three");
  await thread.publish("Second");
  expect(shop.commits(BRANCH)).toEqual(["First", "Second"]);
  expect(shop.file("app.py", BRANCH)).toBe("one\n2\nthree\n4\n5\n6\nseven\n");
  expect(shop.file(CI, BRANCH)).toBe("on: schedule\n");
});

test("such work that no longer applies says so, and goes as it is with the permission", async () => {
  const { github, repo, shop, thread } = await behindMain({ "app.py": "uno\n2\n3\n4\n5\n6\n7\n" });
  await expect(thread.publish("First")).rejects.toThrow(
    /no longer applies to main.*app\.py.*Workflows: write/,
  );
  expect(shop.branches()).toEqual(["main"]);
  repo.token = github.workflowToken;
  await thread.publish("First");
  expect(shop.file("app.py", BRANCH)).toMatch(/^one\n/);
});

test("a change to a workflow names the permission, and opens once it is given", async () => {
  const { github, repo, shop, thread } = await changedShop({ [CI]: "on: push\n" });
  await thread.call("edit_file", { path: CI, old: "push", new: "schedule" });
  await expect(thread.publish("x")).rejects.toThrow(
    /changes \.github\/workflows\/ci\.yml.*repos\.shop\.token the permission "Workflows: write"/,
  );
  repo.token = github.workflowToken;
  await thread.publish("x");
  expect(shop.file(CI, BRANCH)).toBe("on: schedule\n");
});

test("no change opens nothing", async () => {
  const { shop, thread, edit } = await changedShop();
  await edit("one", "1");
  await expect(thread.publish("x")).rejects.toThrow("no change");
  expect(shop.branches()).toEqual(["main"]);
});

test.each([
  ["https://github.com/acme/shop.git", undefined, "https://api.github.com"],
  ["git@github.com:acme/shop.git", undefined, "https://api.github.com"],
  ["https://git.example.com:8443/acme/shop/", undefined, "https://git.example.com:8443/api/v3"],
  ["ssh://git@git.example.com:22/acme/shop.git", undefined, "https://git.example.com/api/v3"],
  ["https://acme.ghe.com/acme/shop", undefined, "https://api.acme.ghe.com"],
  ["/srv/git/acme/shop.git", "https://api.example.com/", "https://api.example.com"],
])("the API of %s is found", (url, given, apiUrl) => {
  const repo = { url, apiUrl: given, token: "t", channels: [], setupEnv: {}, env: {} };
  expect(pullRequestTarget(repo)).toEqual({ apiUrl, owner: "acme", name: "shop", token: "t" });
});
