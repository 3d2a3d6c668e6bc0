import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/app/settings.ts";
import { builtInTeams } from "../../src/bots/index.ts";
import { termsOf } from "../../src/eval/terms.ts";
import { defineTeam } from "../../src/team/teams/team-faults.ts";
import { makeFolder, removeFolder } from "../support/serve.ts";
import { solo } from "../team/harness.ts";

function terms(name, { prompt = "Work.", temperature = 0 } = {}) {
  const model = { model: "m", baseUrl: "http://127.0.0.1:9/v1" };
  const described = { models: { default: model, big: { ...model, temperature } } };
  const cwd = makeFolder({ "troupe.yaml": JSON.stringify(described) });
  onTestFinished(() => removeFolder(cwd));
  const { settings } = loadSettings({ cwd, env: {} });
  const own = defineTeam({ name: "own", roles: [solo({ prompt })] });
  const teams = new Map([...builtInTeams, own].map((team) => [team.name, team]));
  return termsOf({
    file: "a.jsonl",
    tasks: [],
    team: teams.get(name),
    teams,
    models: {},
    settings,
  });
}

test("a change in another team or model matters to `any`, whose planner may pick it", () => {
  const changes = { prompt: "Work harder.", temperature: 1 };
  expect(terms("dev", changes)).toEqual(terms("dev"));
  expect(terms("any")).toEqual(terms("any"));
  expect(terms("any", changes).team).not.toEqual(terms("any").team);
  expect(terms("any", changes).model).not.toEqual(terms("any").model);
});

test("a change in another model matters to `fix`, whose candidates it writes", () => {
  expect(terms("fix", { prompt: "Work harder." })).toEqual(terms("fix"));
  expect(terms("fix", { temperature: 1 }).model).not.toEqual(terms("fix").model);
});
