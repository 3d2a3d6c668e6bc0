import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../../src/app/settings.ts";
import { loadTeamFile } from "../../../src/config/team-file/load-teams.ts";
import { makeFolder, removeFolder, runCli } from "../../support/serve.ts";

function load(yaml: string) {
  const cwd = makeFolder({ "team.yaml": `name: big\n${yaml}` });
  onTestFinished(() => removeFolder(cwd));
  const loaded = loadSettings({ cwd, env: {} });
  return loadTeamFile(join(cwd, "team.yaml"), { ...loaded, known: new Map() });
}

const times = (count: number, item: (index: number) => string, between = "\n") =>
  Array.from({ length: count }, (_, index) => item(index)).join(between);
const role = (i: number) =>
  `- name: R${i}\n  watch: [${i === 0 ? "UserRequirement" : `a${i - 1}`}]\n  actions: [A${i}]`;
const chain = (count: number) => `roles:\n${times(count, role)}`;

test("a team at the limit is read", async () => {
  const { roles } = await load(chain(200));
  expect([roles.length, roles[199].watch]).toEqual([200, ["A198"]]);
});

test.each([
  ["4,000 roles", chain(4000), /more than 30,000 keys, values and signs.*at most 200 roles/],
  ["201 roles", chain(201), /team.yaml:2: roles has 201. Use at most 200.$/],
  [
    "21 actions",
    `roles: [{ name: R, actions: [${times(21, (i) => `A${i}`, ",")}] }]`,
    /actions has 21. Use at most 20/,
  ],
  [
    "201 watches",
    `roles:\n- name: R\n  actions: A\n  watch: ${"A,".repeat(201)}`,
    /watch has 201. Use at most 200/,
  ],
  [
    "merges that double",
    `a0: &a0 {x: 1}\n${times(60, (i) => `a${i + 1}: &a${i + 1} {<<: [*a${i}, *a${i}]}`)}`,
    /aliases cannot be expanded/,
  ],
  ["an alias in its own anchor", "roles: &all [*all]", /aliases cannot be expanded/],
])("a file with %s is refused", async (_name, yaml, expected) => {
  await expect(load(yaml)).rejects.toThrow(expected);
});

test("check holds a team file to the limit before it parses it", async () => {
  // Only a parse would come upon the tab.
  const files = { "team.yaml": `${chain(4000)}\n\tname: big` };
  const { stderr } = await runCli(["check", "team.yaml"], { files });
  expect(stderr).toMatch(/more than 30,000 keys, values and signs.*at most 200 roles/);
});

test("a settings file may list 10,000 people, and one of 1 MB is refused", () => {
  const read = (count: number) => {
    const users = times(count, (i) => `U${10_000_000 + i}`, ",");
    const cwd = makeFolder({ "troupe.yaml": `access: { slack: { users: [${users}] } }` });
    onTestFinished(() => removeFolder(cwd));
    return loadSettings({ cwd, env: {} }).settings;
  };
  expect(read(10_000).access.slack.users).toHaveLength(10_000);
  expect(() => read(100_000)).toThrow(/troupe.yaml has more than 30,000 keys, values and signs/);
});
