import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { defineAction } from "../../src/team/definitions.ts";
import { applied, call, openFix, shown, write } from "../bots/fix/fix-script.ts";
import { startEmbeddings } from "../code/locate/projects.ts";
import { folderWith } from "../config/folder.ts";
import { describeSandboxed } from "../support/sandbox.ts";
import { held, open, solo, writer } from "../threads/support.ts";

const FIXTURE = `ghp_${"aB".repeat(18)}`;
const OTHER = `ghp_${"cD".repeat(18)}`;
const SECRET = 'hub"7f3\\kQ9zLp2';
const SOURCE = `A = "${FIXTURE}"\nB = "${OTHER}"\nMARK = "[redacted]"\nlimit = 1\n`;
const CHANGED = SOURCE.replace("limit = 1", "limit = 2");
const settings = { mcp: { hub: { command: "never-started", env: { API_TOKEN: SECRET } } } };

const teamWith = (...tools: string[]) => ({
  ...solo,
  roles: [{ ...writer, actions: [{ name: "Draft", tools }] }],
});
const team = teamWith("files");
const read = call("read_file", { path: "auth.py" });
const lastResult = (request) => request.messages.findLast(({ role }) => role === "tool").text;
const changed = (request) => lastResult(request).replace("limit = 1", "limit = 2");
const fileIn = (shop, { files }, path = "auth.py") =>
  readFileSync(join(applied(shop, files[0].bytes).cwd, path), "utf8");
const openShop = (script, options = {}) =>
  openFix(script, { team, files: { "auth.py": SOURCE }, ...options });

test.for([
  [
    "an edit three lines from it",
    () => call("edit_file", { path: "auth.py", old: "limit = 1", new: "limit = 2" }),
  ],
  ["a rewrite of what was read", (request) => write("auth.py", changed(request))],
  [
    "an edit whose old and new text hold it",
    (request) =>
      call("edit_file", { path: "auth.py", old: lastResult(request), new: changed(request) }),
  ],
])("a fixture in the shape of a token survives %s", async ([, change]) => {
  const { shop, model, thread, report, github } = await openShop({
    Wendy: [read, change, "Done."],
  });
  expect(fileIn(shop, await report())).toBe(CHANGED);
  await thread.press("Ana", "Open pull request");
  expect(shop.file("auth.py", shop.pulls[0].head)).toBe(CHANGED);
  const outputs = JSON.stringify([model.requests, await thread.events()]);
  for (const hidden of [FIXTURE, OTHER, github.token]) expect(outputs).not.toContain(hidden);
});

test("a change that drops a placeholder's tag is refused, and the plain word can be written elsewhere", async () => {
  const untagged = (request) => write("auth.py", changed(request).replace(/:\w{8}\]/, "]"));
  const lines = (from: number, text: string) =>
    call("edit_file", { path: "auth.py", from, to: from, new: text });
  const literal = 'limit = "[redacted] [redacted:0123abcd]"';
  const { shop, model, report } = await openShop({
    Wendy: [read, untagged, lines(2, 'B = "[redacted:0123abcd]"'), lines(4, literal), "Done."],
  });
  expect(fileIn(shop, await report())).toBe(SOURCE.replace("limit = 1", literal));
  for (const request of model.requests.slice(2, 4)) {
    expect(lastResult(request)).toContain("in place of text in auth.py that is hidden from you");
  }
});

test("a file that is quoted too is saved exactly, and posted with plain marks", async () => {
  let content = "";
  const save = (request) => {
    content = changed(request);
    return write("auth.py", content);
  };
  const { shop, report, postsOf } = await openShop(
    { Wendy: [read, save, () => content] },
    { team },
  );
  expect(fileIn(shop, await report())).toBe(CHANGED);
  expect(postsOf("Wendy")[0]).toContain('A = "[redacted]"\nB = "[redacted]"');
});

test("a new fixture is saved exactly by a fork's call that is replayed after a restart", async () => {
  const pause = held("Never seen");
  const draft = defineAction({
    name: "Draft",
    tools: ["files", "evidence"],
    async run(context) {
      const fork = await context.fork();
      const content = await fork.ask("Write the fixture.");
      await fork.ask("Anything else?");
      await fork.tool("write_file", { path: "new.py", content });
      const { data } = await fork.tool("describe_patch");
      await context.tool("adopt", { checkpoint: data.checkpoint });
      return "Done.";
    },
  });
  const content = `KEY = "xoxb-1234-${"e".repeat(24)}"`;
  const { shop, thread } = await openShop(
    { Wendy: [content, pause.step, "No."] },
    { team: { ...solo, roles: [{ ...writer, actions: [draft] }] } },
  );
  await thread.send("Ana", "@Troupe repo=shop add a fixture");
  await pause.reached;
  await thread.restart();
  expect(fileIn(shop, await thread.settled(), "new.py")).toBe(content);
  expect(JSON.stringify(await thread.events())).not.toContain("xoxb-1234");
});

test("a secret that a person pasted cannot be had through a file", async () => {
  const copy = (request) => write("a.txt", /use (\S+)/.exec(shown(request))[1]);
  const { thread } = await open(team, { Wendy: [copy, "Done."] }, { settings });
  const { files } = await thread.say("Ana", `@Troupe use ${SECRET} now`);
  expect(Buffer.from(files[0].bytes).toString()).toBe("[redacted]");
});

test("work that shows a secret goes back to the team, and is delivered once it is out", async () => {
  const takeOut = (request) =>
    call("edit_file", { path: "auth.py", old: lastResult(request), new: "key = None\n" });
  const { thread, model, asked } = await open(
    team,
    { Wendy: [write("auth.py", `# ${SECRET}\n`), "Done.", read, takeOut, "It is out."] },
    { settings },
  );
  const { files } = await thread.say("Ana", "@Troupe connect");
  expect(asked(2)).toContain("withheld, because `auth.py` would show a secret");
  expect(Buffer.from(files[0].bytes).toString()).toBe("key = None\n");
  expect(JSON.stringify([model.requests, await thread.events()])).not.toContain("kQ9zLp2");
});

test("the repository's guide reaches roles with its secrets hidden", async () => {
  const files = { "AGENTS.md": `Log in with ${SECRET} or ${FIXTURE}.\n` };
  const { model, thread, report } = await openShop({ Wendy: ["Done."] }, { files, settings });
  await report();
  const outputs = JSON.stringify([model.requests, await thread.events()]);
  expect(outputs).toMatch(/Log in with \[redacted:\w{8}\] or \[redacted:\w{8}\]\./);
  for (const hidden of ["kQ9zLp2", FIXTURE]) expect(outputs).not.toContain(hidden);
});

test("an embedding model is not sent a secret that the repository holds", async () => {
  const { embeddings, requests } = await startEmbeddings();
  const { report } = await openShop(
    { Wendy: [call("search_by_meaning", { query: "limit" }), "Done."] },
    { files: { "auth.py": `# ${SECRET}\nlimit = 1\n` }, settings: { ...settings, embeddings } },
  );
  await report();
  const sent = requests.flatMap(({ input }) => input).join("\n");
  expect(sent).toContain("# [redacted] limit = 1");
  expect(sent).not.toContain("kQ9zLp2");
});

const edit = (path: string) => call("edit_file", { path, old: "limit = 1", new: "limit = 2" });

test.for([
  ["a new line", write("new.py", `# ${SECRET}\n`), "new.py"],
  ["a line near the change", edit("near.py"), "near.py"],
  ["a deleted binary file", call("delete_file", { path: "wide.txt" }), "wide.txt"],
  ["no line of the patch", edit("far.py"), undefined],
])("a patch is withheld by whether it shows the secret: in %s", async ([, change, path]) => {
  const files = {
    "near.py": `# ${SECRET}\nlimit = 1\n`,
    "far.py": `# ${SECRET}\n\n\n\n\nlimit = 1\n`,
    "wide.txt": Buffer.from(SECRET, "utf16le"),
  };
  const { report, closing, thread } = await openShop(
    { Wendy: [change, "Done.", "I will not."] },
    { files, settings },
  );
  const result = await report();
  expect(result.withheld).toEqual(path && [path]);
  expect(result.files).toHaveLength(path ? 0 : 1);
  expect(closing()).toContain(path ? `withheld, because \`${path}\` would show` : "changes.patch");
  expect(thread.posts().at(-1).buttons.includes("Open pull request")).toBe(!path);
});

test("a paused run's files and a post's file are withheld too", async () => {
  const draft = defineAction({
    name: "Draft",
    tools: ["files"],
    async run(context) {
      await context.ask("Write.");
      await context.post({ text: "Here.", files: [{ path: "a.txt" }] });
      return context.ask("More.");
    },
  });
  const { thread } = await open(
    { ...solo, roles: [{ ...writer, actions: [draft] }] },
    { Wendy: [write("a.txt", SECRET), "Done."] },
    { settings },
  );
  expect(await thread.say("Ana", "@Troupe go")).toMatchObject({ files: [], withheld: ["a.txt"] });
  const posted = thread.posts().flatMap(({ files }) => files);
  expect(posted.map(({ name }) => name)).toEqual(["a.txt.withheld.txt"]);
});

describeSandboxed("with commands", () => {
  const shell = (command: string) => call("shell", { command });

  test("a heredoc keeps the fixture, and the closing and the pull request name what is left out", async () => {
    const heredoc = (request) =>
      shell(`cat > auth.py <<'END'\n${changed(request)}END
        mkdir target dist __pycache__; echo 1 | tee target/schema.py dist/a.js __pycache__/a.pyc`);
    const { shop, report, closing, thread } = await openShop(
      { Wendy: [read, heredoc, "Done."] },
      { team: teamWith("files", "shell"), files: { "auth.py": SOURCE, ".gitignore": "dist/\n" } },
    );
    const result = await report();
    expect(fileIn(shop, result)).toBe(CHANGED);
    expect(fileIn(shop, result, "target/schema.py")).toBe("1\n");
    await thread.press("Ana", "Open pull request");
    for (const text of [closing(), shop.pulls[0].body]) {
      expect(text).toContain("**Left out:** `dist/a.js` (");
    }
  });

  test("a zip keeps a fixture's bytes and a script's executable bit", async () => {
    const script = shell(`echo 'echo ${FIXTURE}' > run.sh; chmod +x run.sh`);
    const { thread } = await open(teamWith("files", "shell"), {
      Wendy: [write("auth.py", SOURCE), script, "Done."],
    });
    const { files } = await thread.say("Ana", "@Troupe build");
    const cwd = folderWith({ "project.zip": files[0].bytes });
    const mode =
      "import zipfile; print(zipfile.ZipFile('project.zip').getinfo('run.sh').external_attr >> 16)";
    expect(Number(execFileSync("python3", ["-c", mode], { cwd }))).toBe(0o100755);
    const members = unzipSync(files[0].bytes);
    expect(Buffer.from(members["auth.py"]).toString()).toBe(SOURCE);
    expect(Buffer.from(members["run.sh"]).toString()).toBe(`echo ${FIXTURE}\n`);
  });
});
