import { expect, test } from "vitest";
import { inert, issueToClose } from "../../../src/workspace/github/github-text.ts";
import { git } from "../../servers/github/repository.ts";
import { hostedShop, signal, Thread } from "../harness.ts";

async function changedShop() {
  const hosted = await hostedShop({ "app.py": "1\n" });
  const thread = new Thread(hosted.settings, "shop");
  await thread.sh("echo 2 > app.py");
  const publish = (text) => thread.bench().publish({ title: "T", body: "", ...text }, signal);
  const visible = () =>
    hosted.shop.pulls[0].body
      .replace(/<!--.*?-->/g, "")
      .match(/\S+/g)
      .join(" ");
  return { ...hosted, thread, publish, visible };
}

test("a push rewrites only the words that nobody has edited, and always the evidence", async () => {
  const { github, shop, publish, visible } = await changedShop();
  github.loseAnswer("pull");
  await publish({ title: "One", summary: "- [ ] Docs", body: "Verified. <!-- /troupe --> Once." });
  const [pull] = shop.pulls;
  pull.body = `Above.\n${pull.body}\nBelow.`.replaceAll("\n", "\r\n");
  await publish({ title: "Two", summary: "- [ ] Tests", body: "Unverified." });
  expect([pull.title, visible()]).toEqual(["Two", "Above. - [ ] Tests Unverified. Below."]);

  pull.title = "Mine";
  pull.body = pull.body.replace("[ ]", "[x]").replace("Unverified.", "$&\r\nChecked by hand.");
  await publish({ title: "Three", summary: "Other.", body: "Verified." });
  await publish({ title: "Three", summary: "Other.", body: "Verified." });
  expect([pull.title, visible()]).toEqual([
    "Mine",
    "Above. - [x] Tests Verified. Checked by hand. Below.",
  ]);

  pull.body = "Rewritten.";
  await publish({ summary: "Other.", body: "Again." });
  expect(visible()).toBe("Rewritten. Again.");
});

test("a pull request of the release gets a summary in place of its quotations", async () => {
  const { shop, thread, publish, visible } = await changedShop();
  await publish({});
  for (const key of thread.stored.keys()) if (key.endsWith("/written")) thread.stored.delete(key);
  Object.assign(shop.pulls[0], {
    title: "Old",
    body: "Hi.\n<!-- troupe -->\n> fix it\n<!-- /troupe -->",
  });
  await publish({ summary: "Why.", body: "Verified." });
  expect([shop.pulls[0].title, visible()]).toEqual(["Old", "Hi. Why. Verified."]);
});

test("no text mentions anyone or closes another issue, and files name what has no title", async () => {
  const { shop, publish } = await changedShop();
  const said = "Fixes #3 for @carol";
  await publish({
    title: "",
    summary: said,
    body: said,
    commit: `${said}\n${said}`,
    origin: "fix #7",
  });
  const safe = "Fixes issue #3 for @\u200bcarol";
  expect(shop.pulls[0].title).toBe("Update app.py");
  expect(shop.pulls[0].body.match(/^[^<\n].*/gm)).toEqual([safe, "Closes #7", safe]);
  expect(git(shop.directory, ["log", "-1", "--format=%B", "troupe/t1"]).trim()).toBe(
    `${safe}\n\n${safe}`,
  );
});

test.each([
  ["**Closes:** acme/api#4", "**Closes:** issue acme/api#4"],
  ["resolved https://github.com/a/b/issues/4", "resolved issue https://github.com/a/b/issues/4"],
  ["fix GH-4, (&#64;acme/all)", "fix issue GH-4, (&#64;\u200bacme/all)"],
  ["fix(cart): mail ann@example.com a prefix #4", "fix(cart): mail ann@example.com a prefix #4"],
])("%j goes to GitHub as %j", (text, safe) => {
  expect(inert(text)).toBe(safe);
});

const issue = (number: number, repo = "acme/shop") => `https://github.com/${repo}/issues/${number}`;

test.each([
  [issue(7), undefined, 7],
  ["Please fix issue 7", undefined, 7],
  [issue(7, "acme/api"), 7, undefined],
  [`Fix ${issue(7)}, which is like #3`, undefined, undefined],
  [`Fix ${issue(7)}, which is like #3`, 7, 7],
  ["It broke in #3", undefined, undefined],
  [issue(7), 0, undefined],
  [issue(7), 8, undefined],
])("%j, with the writer's choice %s, closes %s", (request, chosen, closed) => {
  const repo = { hostname: "github.com", owner: "acme", name: "shop", apiUrl: "" };
  expect(issueToClose(request, chosen, repo)).toBe(closed);
});
