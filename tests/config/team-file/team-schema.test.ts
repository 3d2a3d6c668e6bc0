import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { PLATFORMS } from "../../../src/app/platforms.ts";
import { loadSettings } from "../../../src/app/settings.ts";
import { ConfigError } from "../../../src/config/config-error.ts";
import { loadTeamFile } from "../../../src/config/team-file/load-teams.ts";
import { teamJsonSchema } from "../../../src/config/team-file/team-schema.ts";
import {
  DEFAULT_DEBATE_ROUNDS,
  DEFAULT_MAX_TURNS,
  SUPERVISOR_MODES,
  THINK_MODES,
} from "../../../src/team/definitions.ts";
import { TOOL_GROUPS } from "../../../src/team/tool.ts";
import { folderWith, smallDev } from "../folder.ts";

const config = new URL("../../../config/", import.meta.url);
const read = (path: string) => readFileSync(new URL(path, config), "utf8");
const schema = JSON.parse(read("team.schema.json"));
const fitsSchema = new Ajv({ allowUnionTypes: true }).compile(schema);

async function loads(yaml: string) {
  const cwd = folderWith({ "team.yaml": yaml, "troupe.yaml": "mcp: { a: { command: a } }" });
  const options = { ...loadSettings({ cwd, env: {} }), known: new Map([["dev", smallDev]]) };
  const outcome = await loadTeamFile(join(cwd, "team.yaml"), options).catch((error) => error);
  if (outcome instanceof Error) expect(outcome).toBeInstanceOf(ConfigError);
  return !(outcome instanceof Error);
}

test("it is up to date: otherwise run `npm run schema`", () => {
  expect(schema).toEqual(teamJsonSchema(PLATFORMS));
});

test("it has the loader's choices and defaults", () => {
  const [mode] = schema.properties.supervisor.anyOf;
  const [, role] = schema.properties.roles.items.anyOf;
  const [, action] = role.properties.actions.items.anyOf;
  const [toolGroup] = action.properties.tools.items.anyOf;
  expect(mode.enum).toEqual(SUPERVISOR_MODES);
  expect(role.properties.think.enum).toEqual(THINK_MODES);
  expect(toolGroup.enum.toSorted()).toEqual(TOOL_GROUPS.toSorted());
  expect(schema.properties.maxTurns.default).toBe(DEFAULT_MAX_TURNS);
  expect(schema.properties.debate.properties.rounds.default).toBe(DEFAULT_DEBATE_ROUNDS);
});

test.each(readdirSync(new URL("teams", config)).filter((name) => name.endsWith(".yaml")))(
  "it accepts %s",
  (name) => {
    fitsSchema(parse(read(`teams/${name}`)));
    expect(fitsSchema.errors).toBeNull();
  },
);

const team = (keys: string) =>
  `{ name: t, roles: [{ name: A, watch: UserRequirement, actions: [Act] }], ${keys} }`;
const role = (keys: string) => `{ name: t, roles: [{ name: A, actions: Act, ${keys} }] }`;
const action = (keys: string) => `{ name: t, roles: [{ name: A, actions: [{ ${keys} }] }] }`;

test.each([
  [team("supervisor: sop, maxTurns: 1, description: d"), true],
  [team("supervisor: { mode: llm, model: default, prompt: p }"), true],
  [role("watch: UserRequirement, human: [U1, 123], think: byOrder, independent: true"), true],
  [role("watch: [Act], account: { slack: xoxb-1, discord: d }, avatar: ':pencil:'"), true],
  [action("name: Act, prompt: p, inputs: { n: 5, s: x }, tools: [files, 'mcp:a']"), true],
  ["{ name: t, extends: dev }", true],
  ["{ name: t, extends: dev, roles: [{ name: Ada, replaces: Alice }, { name: Bob }] }", true],
  ["{ name: t, extends: dev, debate: { roles: [Alice, Bob], rounds: 1 } }", true],
  ["{ name: t, extends: dev, debate: { roles: [Alice] } }", false],
  ["{ name: t, extends: dev, debate: { roles: [Alice, Bob], rounds: 0 } }", false],
  [team("debate: { rounds: 1 }"), false],
  ["{ name: t }", false],
  ["{ name: t, roles: [] }", false],
  ["{ name: t, roles: [{ name: A }] }", false],
  ["{ roles: [{ name: A, actions: Act }] }", false],
  [team("supervisor: boss"), false],
  [team("supervisor: { mood: sop }"), false],
  [team("maxTurns: 0"), false],
  [team("rols: []"), false],
  [role("think: hard"), false],
  [role("human: ture"), false],
  [role("replaces: Alice"), false],
  [role("account: { teams: x }"), false],
  [action("prompt: p"), false],
  [action("name: Act, tools: [hammer]"), false],
  [action("name: Act, inputs: { context: x }"), false],
  [action("name: Act, inputs: { n: [1] }"), false],
  [action("name: Act, run: code"), false],
])("it agrees with the loader on %s", async (yaml, isValid) => {
  expect([fitsSchema(parse(yaml)), await loads(yaml)]).toEqual([isValid, isValid]);
});
