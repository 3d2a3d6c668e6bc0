import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/app/settings.ts";
import { watchTeams } from "../../src/app/watch-teams.ts";
import { builtInTeams } from "../../src/bots/index.ts";
import { loadTeams } from "../../src/config/team-file/load-teams.ts";
import { folderWith } from "../config/folder.ts";
import { startServe } from "../support/serve.ts";

const team = (name: string, description: string, role = "") =>
  `name: ${name}\ndescription: ${description}\nroles:\n  - name: A\n    actions: Act\n${role}`;

async function watch(files: Record<string, string>, yaml = "", env = {}) {
  const cwd = folderWith({ ...files, "troupe.yaml": `teams: [${Object.keys(files)}]\n${yaml}` });
  const read = loadSettings({ cwd, env });
  const teams = await loadTeams({ ...read, builtIn: builtInTeams });
  const before = [...teams.values()].at(-1);
  const log: string[] = [];
  const write = (_fields: object, line: string) => void log.push(line);
  const logger = { debug: write, info: write, warn: write, error: write };
  onTestFinished(watchTeams({ ...read, teams }, logger));
  await expect.poll(() => [...teams.values()].at(-1) !== before).toBe(true);
  return {
    cwd,
    teams,
    settings: read.settings,
    log: () => log.join("\n"),
    save: (name: string, text: string) => writeFileSync(join(cwd, name), text),
    described: (name: string) => expect.poll(() => teams.get(name)?.description),
  };
}

test("saves by writing, renaming and linking all apply, and reach the teams that extend", async () => {
  const { cwd, save, described } = await watch({
    "a.yaml": team("a", "first"),
    "b.yaml": "name: b\nextends: a",
  });
  save("a.yaml", team("a", "written"));
  await described("b").toBe("written");

  save("a.yaml~", team("a", "renamed"));
  renameSync(join(cwd, "a.yaml~"), join(cwd, "a.yaml"));
  await described("a").toBe("renamed");

  mkdirSync(join(cwd, "v2"));
  save("v2/a.yaml", team("a", "linked"));
  rmSync(join(cwd, "a.yaml"));
  symlinkSync("v2/a.yaml", join(cwd, "a.yaml"));
  await described("a").toBe("linked");
});

test("a broken file keeps its last good team, and holds up no other", async () => {
  const { save, log, described } = await watch({
    "a.yaml": team("a", "good"),
    "b.yaml": team("b", "old"),
  });
  save("a.yaml", team("a", "bad", "    think: hard"));
  await expect.poll(log).toMatch(/a\.yaml:6: .*"hard".*\nThe last good team stays/);
  save("b.yaml", team("b", "new"));
  await described("b").toBe("new");
  await described("a").toBe("good");
  save("a.yaml", team("a", "mended"));
  await described("a").toBe("mended");
});

test("a rename brings back the built-in team, but cannot take away the default one", async () => {
  const { teams, save, log, described } = await watch(
    { "dev.yaml": team("dev", "mine"), "a.yaml": team("a", "default") },
    "defaultTeam: a",
  );
  save("dev.yaml", team("other", "mine"));
  await described("other").toBe("mine");
  expect(teams.get("dev")).toBe(builtInTeams.find(({ name }) => name === "dev"));
  save("dev.yaml", team("third", "mine"));
  await described("third").toBe("mine");
  expect(teams.has("other")).toBe(false);

  save("a.yaml", team("b", "default"));
  await expect.poll(log).toMatch(/troupe\.yaml:2: defaultTeam is "a"/);
  expect([teams.has("a"), teams.has("b")]).toEqual([true, false]);
});

test("a new account's token joins the secrets", async () => {
  const { save, settings } = await watch({ "a.yaml": team("a", "x") }, "", { OWN: "own-token" });
  save("a.yaml", team("a", "x", '    account: { discord: "${OWN}" }'));
  await expect.poll(() => settings.secrets).toEqual(["own-token"]);
});

// Through the built command, because the test runner has a module cache of its own.
test("troupe serve reloads modules of both kinds, and names a syntax error's line", async () => {
  const value = (name: string) => `{ name: "${name}", roles: [{ name: "A", actions: ["Act"] }] }`;
  const serve = await startServe({
    files: {
      "troupe.yaml": "teams: [a.mjs, b.cjs]",
      "a.mjs": `export default ${value("a1")};`,
      "b.cjs": `module.exports = ${value("b1")};`,
    },
  });
  onTestFinished(() => serve.close());
  const save = (name: string, text: string) => writeFileSync(join(serve.cwd, name), text);
  save("a.mjs", `export default ${value("a2")};`);
  save("b.cjs", `module.exports = ${value("b2")};`);
  await expect.poll(() => serve.output).toMatch(/"team":"a2".*"team":"b2"/s);
  save("a.mjs", "\n\nexport default {{;");
  await expect.poll(() => serve.output).toContain("a.mjs:3: The module failed to load");
});
