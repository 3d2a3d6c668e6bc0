import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSettings } from "../../../src/app/settings.ts";
import { panel } from "../../../src/bots/panel/index.ts";
import { describeTeam } from "../../../src/config/team-file/describe-team.ts";
import { loadTeamFile } from "../../../src/config/team-file/load-teams.ts";
import { readDesign } from "../../../src/config/team-file/read-design.ts";
import { teamFile } from "../../../src/config/team-file/write-team.ts";
import { pinTeam, restoreTeam } from "../../../src/team/teams/pinned-team.ts";
import { describeDesign } from "../../../src/threads/planning/describe-plan.ts";
import { folderWith } from "../folder.ts";

function load(yaml: string) {
  const cwd = folderWith({ "t.yaml": yaml, "troupe.yaml": "models: { other: m }" });
  const known = new Map([["panel", panel]]);
  return loadTeamFile(join(cwd, "t.yaml"), { ...loadSettings({ cwd, env: {} }), known });
}

const TEAM = `name: t
supervisor: sop
roles:
  - { name: Pro, watch: [UserRequirement, Against], actions: For }
  - { name: Con, watch: For, actions: Against }
  - { name: Judge, watch: For, actions: Rule }
`;

test("a debate has two rounds, takes names in any case, and is no endless loop", async () => {
  const team = await load(`${TEAM}debate: { roles: "pro, CON" }`);
  expect(team.debate).toEqual({ roles: ["Pro", "Con"], rounds: 2 });
  expect(describeTeam(team)).toContain("reacts to  For (from Pro), the debate");
  expect(describeTeam(team)).toMatch(/Debate: Pro and Con, with at most 2 rounds of answers$/);
});

test("the check warns of a debate that maxTurns would cut short", async () => {
  const team = await load(`${TEAM}maxTurns: 6\ndebate: { roles: [Pro, Con] }`);
  expect(describeTeam(team)).toContain("Warning: the debate can take 6 turns");
});

test.each([
  ["debate:\n  roles:\n    - Pro\n    - Tom", /t\.yaml:10: .*"Tom". Choose one of Pro, Con, Judge/],
  ["debate: { roles: [Pro, Con], rounds: many }", /t\.yaml:7: debate.rounds is "many"/],
  ["debate: { roles: [Pro, Con], round: 1 }", /unknown key "round"/],
  ["debate: [Pro, Con]", /List their names under debate.roles/],
  ["debate: true", /List their names under debate.roles/],
])("refuses %j", async (yaml, fault) => {
  await expect(load(TEAM + yaml)).rejects.toThrow(fault);
});

test("a team that extends panel can rename a member, give it a model and set the rounds", async () => {
  const team = await load(`name: panel
extends: panel
debate: { rounds: 1 }
roles: [{ name: Ada, replaces: Sam, model: other }]`);
  expect(team.debate).toEqual({ roles: ["Priya", "Ada", "Rex"], rounds: 1 });
  expect(team.roles.map(({ model }) => model)).toEqual(["default", "other", "default", "default"]);
});

const design = (debate: string) =>
  readDesign(`${TEAM}result: Rule\ndebate: ${debate}`, {
    tools: [],
    settings: { models: {}, mcp: {} },
  });

test("a design keeps its debate when it is pinned, shown and written as a file", async () => {
  const { team, removed } = design("{ roles: [Pro, Con], rounds: 3 }");
  const debate = { roles: ["Pro", "Con"], rounds: 3 };
  expect(removed).toEqual([]);
  expect(restoreTeam(pinTeam(team), undefined).debate).toEqual(debate);
  expect((await load(teamFile(pinTeam(team)))).debate).toEqual(debate);
  expect(describeDesign(team, { opening: "", removed, canSave: false })).toMatch(
    /1\. At the same time:.*Pro.*Con.*2\. \*\*Judge.*Pro and Con debate.*3 rounds/s,
  );
});

test("a design's rounds are few", () => {
  expect(() => design("{ roles: [Pro, Con], rounds: 9 }")).toThrow("from 1 to 3");
});
