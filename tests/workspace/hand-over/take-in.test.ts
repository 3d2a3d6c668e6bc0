import { expect, test } from "vitest";
import { asksForBase } from "../../../src/workspace/hand-over/asks-for-base.ts";
import { git } from "../../servers/github/repository.ts";
import { callTool, hostedShop, signal, Thread } from "../harness.ts";

const BRANCH = "troupe/t1";
const APP = "1\n2\n3\n4\n5\n6\n7\n";

async function openShop(others = {}) {
  const hosted = await hostedShop({ "app.py": APP, ...others });
  const { shop } = hosted;
  const thread = new Thread(hosted.settings, "shop");
  return {
    ...hosted,
    thread,
    async takeIn(text = "Go on", onlyIfUnchanged = false) {
      const update = await thread.bench().takeIn?.({ text, onlyIfUnchanged }, signal);
      thread.request.checkpoint = update?.checkpoint ?? thread.request.checkpoint;
      return update;
    },
    theirs: (files, message = "Theirs") => shop.commit(files, { branch: BRANCH, message }),
    branch: () => thread.bench().branch(signal),
  };
}

async function pushedShop(others = {}) {
  const opened = await openShop(others);
  await opened.thread.sh("sed -i s/1/one/ app.py");
  await opened.thread.publish("First");
  return opened;
}

test("a colleague's commit comes in, is no change of the team's, and a quiet base stays out", async () => {
  const { shop, thread, takeIn, theirs, branch } = await pushedShop();
  expect(await takeIn()).toBeUndefined();
  theirs({ "test_app.py": "test\n" }, "Add a test");
  shop.commit({ "other.py": "x\n" });
  expect(await takeIn()).toMatchObject({
    commits: [{ author: "Test", subject: "Add a test" }],
    conflicts: [],
  });
  await thread.loseDisk();
  expect(await takeIn()).toBeUndefined();
  expect(await thread.paths()).toEqual(["app.py", "test_app.py"]);
  await thread.sh("echo b > b.py");
  expect(await branch()).toMatchObject({ files: ["app.py", "test_app.py"], changed: ["b.py"] });
  await thread.publish("Second");
  expect(shop.commits(BRANCH)).toEqual(["First", "Add a test", "Second"]);
  expect(await branch()).toMatchObject({
    changed: [],
    ours: [expect.any(String), shop.tip(BRANCH)],
  });
});

test("a conflicting push during the round is refused, and the next round resolves it", async () => {
  const { shop, thread, takeIn, theirs } = await pushedShop();
  await thread.sh("sed -i s/one/eins/ app.py");
  theirs({ "app.py": APP.replace("1", "uno") });
  await expect(thread.publish("Second")).rejects.toThrow(/Nothing was pushed.*app\.py/);
  expect((await takeIn())?.conflicts).toEqual([{ path: "app.py", kind: "text" }]);
  expect(await thread.read("app.py")).toMatch(/^<+ ours.*\neins\n=+\nuno\n>+ theirs/);
  for (const halfway of ["true", "sed -i '/^[<>]/d' app.py"]) {
    await thread.sh(halfway);
    expect(await thread.handOver()).toMatchObject({ publishable: false, files: [] });
    await expect(thread.publish("Second")).rejects.toThrow("conflict is unresolved in `app.py`");
  }
  await thread.sh("sed -i /=/d app.py");
  await thread.publish("Second");
  expect(shop.commits(BRANCH)).toEqual(["First", "Theirs", "Second"]);
  expect(shop.file("app.py", BRANCH)).toBe(APP.replace("1", "eins\nuno"));
});

test("a base that conflicts is merged once, through a kill, and stays out of the patch", async () => {
  const { github, shop, thread, takeIn, branch } = await pushedShop();
  const main = shop.commit({ "app.py": APP.replace("1", "uno"), "other.py": "x\n" });
  expect(await takeIn()).toMatchObject({ baseMerged: "conflict" });
  await thread.sh(`printf '${APP.replace("1", "one uno")}' > app.py; echo b > b.py`);
  await thread.loseDisk();
  const { changed, files } = await thread.handOver();
  expect(changed).toEqual(["app.py", "b.py"]);
  expect(Buffer.from(files[0].bytes).toString()).toContain("-uno\n+one uno\n");
  expect((await branch())?.changed).toEqual(["app.py", "b.py"]);

  const crash = new AbortController();
  github.loseAnswer("push", () => crash.abort(new Error("killed")));
  await expect(thread.bench().publish({ title: "Second", body: "" }, crash.signal)).rejects.toThrow(
    "killed",
  );
  await thread.loseDisk();
  await thread.publish("Second");
  expect(shop.commits(BRANCH)).toEqual(["First", `Merge branch 'main' into ${BRANCH}`, "Second"]);
  expect(git(shop.directory, ["rev-parse", `${BRANCH}^^2`]).trim()).toBe(main);
  expect(shop.file("app.py", `${BRANCH}^`)).toMatch(/^one uno\n2/);
  expect(shop.paths(`${BRANCH}^`)).toEqual(["app.py", "other.py"]);
  expect(await takeIn()).toBeUndefined();
  expect(await branch()).toMatchObject({ files: ["app.py", "b.py"], changed: [] });
});

test("a base that is asked for is pushed as a merge alone, on top of a late commit", async () => {
  const { github, shop, thread, takeIn, theirs, branch } = await pushedShop();
  shop.commit({ "other.py": "x\n" });
  expect(await takeIn("Please merge main")).toMatchObject({ baseMerged: "asked" });
  expect((await branch())?.changed).toEqual([]);
  github.before("push", () => theirs({ late: "x" }));
  await thread.publish("Second");
  expect(shop.commits(BRANCH)).toEqual(["First", "Theirs", `Merge branch 'main' into ${BRANCH}`]);
  expect(shop.paths(BRANCH)).toEqual(["app.py", "late", "other.py"]);
  expect(shop.pulls[0].body).toContain("commits that came after the team's checks");
});

test("a branch that a person has rebased and amended is followed, and not put back", async () => {
  const { shop, thread, takeIn } = await pushedShop();
  await thread.sh("echo b > b.py");
  shop.commit({ "other.py": "x\n" });
  const rewritten = shop.commit(
    { "app.py": APP.replace("1", "ONE") },
    { branch: "new", message: "Mine" },
  );
  git(shop.directory, ["update-ref", `refs/heads/${BRANCH}`, rewritten]);
  expect(await takeIn()).toMatchObject({ isRewritten: true, conflicts: [] });
  expect((await thread.handOver()).changed).toEqual(["app.py", "b.py"]);
  await thread.publish("Second");
  expect(shop.commits(BRANCH)).toEqual(["Mine", "Second"]);
  expect(shop.file("app.py", BRANCH)).toMatch(/^ONE\n/);
});

test("work follows a rename, and a conflict that markers cannot show holds the push back", async () => {
  const { shop, thread, takeIn, theirs } = await pushedShop({ logo: "\0a", "old.py": "old\n" });
  await thread.sh("sed -i s/7/seven/ app.py; printf '\\0b' > logo; echo more >> old.py");
  theirs({ "app.py": null, "main.py": APP.replace("1", "one"), logo: "\0c", "old.py": null });
  expect((await takeIn())?.conflicts).toEqual([
    { path: "logo", kind: "binary", copy: "logo.conflict-theirs" },
    { path: "old.py", kind: "onlyOurs", copy: "old.py.conflict-ours" },
  ]);
  await expect(thread.publish("Second")).rejects.toThrow("unresolved");
  await thread.sh("mv logo.conflict-theirs logo; rm old.py.conflict-ours");
  await thread.publish("Second");
  expect(shop.paths(BRANCH)).toEqual(["logo", "main.py"]);
  expect(shop.file("main.py", BRANCH)).toBe("one\n2\n3\n4\n5\n6\nseven\n");
});

test("after the merge, work starts from the base and goes to a new pull request", async () => {
  const { shop, thread, takeIn, theirs, branch } = await pushedShop();
  theirs({ "app.py": APP.replace("1", "uno") });
  shop.closePull(1, { merge: true });
  expect(await takeIn()).toMatchObject({ baseMerged: "merged", conflicts: [] });
  expect([(await thread.handOver()).changed, await branch()]).toEqual([[], undefined]);
  await thread.sh("echo b > b.py");
  await thread.publish("Second");
  expect(shop.commits(`${BRANCH}-2`)).toEqual(["Second"]);
  expect(shop.file("app.py", `${BRANCH}-2`)).toMatch(/^uno\n/);
});

test("a thread with no changes moves to the newest commit, with its briefing and its forks", async () => {
  const { shop, thread, takeIn } = await openShop();
  await thread.attach([["report.txt", "private"]]);
  shop.commit({ "new.py": "x\n", "package.json": "{}" });
  const bench = thread.bench();
  expect(await bench.briefing(signal)).not.toContain("new.py");
  const update = await bench.takeIn?.({ text: "Why?", onlyIfUnchanged: true }, signal);
  expect(await bench.briefing(signal)).toContain("new.py");
  const fork = bench.fork?.("candidate", undefined);
  expect((await callTool(fork, "files", "list_files", {})).data).toContain("new.py");
  expect((await callTool(fork, "files", "show_changes", {})).text).toBe("Nothing has changed.");

  thread.request.checkpoint = update?.checkpoint;
  await thread.sh("sed -i s/1/one/ app.py");
  expect((await thread.handOver()).changed).toEqual(["app.py"]);
  shop.commit({ "app.py": APP.replace("1", "uno") });
  expect(await takeIn("Why?", true)).toBeUndefined();
});

test.each([
  ["Merge main into the branch", true],
  ["can you pull in the latest changes from `origin/main`?", true],
  ["rebase onto main", true],
  ["Rebase, please.", true],
  ["Bring the PR up to date with the base branch", true],
  ["It's behind main", true],
  ["Don't merge main yet", false],
  ["merge main.py and util.py", false],
  ["I will merge it into main later", false],
  ["Explain what the rebase helper does", false],
])("%j asks for the base: %s", (text, asks) => {
  expect(asksForBase(text, "main")).toBe(asks);
});
