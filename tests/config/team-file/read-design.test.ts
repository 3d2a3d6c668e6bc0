import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { loadSettings } from "../../../src/app/settings.ts";
import { describeTeam } from "../../../src/config/team-file/describe-team.ts";
import { loadTeamFile } from "../../../src/config/team-file/load-teams.ts";
import { readDesign } from "../../../src/config/team-file/read-design.ts";
import { stagesOf } from "../../../src/config/team-file/team-graph.ts";
import { teamFile } from "../../../src/config/team-file/write-team.ts";
import { pinTeam } from "../../../src/team/teams/pinned-team.ts";
import { defineTeam } from "../../../src/team/teams/team-faults.ts";
import { folderWith } from "../folder.ts";

const TASK = "UserRequirement";
const settings = { models: { cheap: { model: "m" } }, mcp: { tracker: {}, payroll: {} } };
const allowed = { tools: ["repo", "files", "delegate", "mcp:tracker"], settings };

const role = (name, action, watch, tools = undefined, rest = {}) => ({
  name,
  watch,
  actions: [{ name: action, tools }],
  ...rest,
});
const writer = role("Writer", "Draft", [TASK]);
const read = (roles, rest = {}) => readDesign(stringify({ name: "crew", ...rest, roles }), allowed);
const names = (parts) => parts.map(({ name }) => name);

describe("the graph check", () => {
  test.each([
    ["a role that watches nothing", [writer, role("Editor", "Edit", [])], /Nothing wakes Editor/],
    [
      "a role that only people wake",
      [writer, role("Editor", "Edit", ["HumanMessage"])],
      /Nothing wakes Editor/,
    ],
    [
      "roles that only wake each other",
      [writer, role("Ann", "Ping", ["Pong"]), role("Bob", "Pong", ["Ping.rejected"])],
      /Nothing wakes Ann.*\n.*Nothing wakes Bob/,
    ],
    ["no role that starts", [role("Writer", "Draft", ["Draft"])], /nobody would start/],
    [
      "an unknown cause",
      [writer, role("Editor", "Edit", ["Drafting"])],
      /team\.yaml:\d+: Editor watches "Drafting", which nobody on this team does/,
    ],
    [
      "a loop",
      [role("Writer", "Draft", [TASK, "Review"]), role("Critic", "Review", ["Draft"])],
      /Writer and Critic wake one another for ever.*Review\.rejected/,
    ],
    [
      "a loop through an approval",
      [role("Writer", "Draft", [TASK, "Review.approved"]), role("Critic", "Review", ["Draft"])],
      /cannot end/,
    ],
    [
      "a rejection that would end the run with no result",
      [writer, role("Critic", "Review", ["Draft"]), role("Printer", "Print", ["Review.approved"])],
      /If Review rejects the work.*watch Review\.rejected/,
    ],
    [
      "a tool that is off",
      [role("Writer", "Draft", [TASK], ["shell"])],
      /"shell".*Choose one of repo, files/,
    ],
    ["a tool for code alone", [role("Writer", "Draft", [TASK], ["evidence"])], /"evidence"/],
    ["an unknown model", [{ ...writer, model: "huge" }], /"huge".*Choose one of default, cheap\./],
    ["no roles", [], /at least one role/],
    [
      "nine roles",
      Array.from({ length: 9 }, (_, n) => role(`R${n}`, `A${n}`, [TASK])),
      /at most 8/,
    ],
    ["four actions", [{ ...writer, actions: ["A", "B", "C", "D"] }], /at most 3/],
    ["a long file", [{ ...writer, goal: "long ".repeat(3000) }], /under 12000/],
    ["markup as a name", [{ ...writer, name: "<!channel>" }], /letters, digits and spaces/],
  ])("refuses %s", (_what, roles, fault) => {
    expect(() => read(roles)).toThrow(fault);
  });

  test("refuses another channel's server, and names it only where the design did", () => {
    const using = (tool) => () => read([role("Writer", "Draft", [TASK], [tool])]);
    expect(using("mcp:payroll")).toThrow(
      /"mcp:payroll".*Choose one of repo, files, delegate, mcp:tracker\.$/,
    );
    expect(using("mcp:other")).toThrow(/^(?!.*payroll)/s);
    expect(using("mcp:tracker")().team.roles[0].actions[0].tools).toEqual(["mcp:tracker"]);
  });

  test("tells faults of several kinds at once", () => {
    const roles = [role("Writer", "Draft", [TASK], ["shell"]), role("Editor", "Edit", ["Nope"])];
    expect(() => read(roles)).toThrow(/^(?=.*"shell")(?=.*watches "Nope")(?=.*Nothing wakes)/s);
  });

  test("accepts rework, and a helper that is only given sub-tasks", () => {
    const { team, removed } = read(
      [
        role("Writer", "Draft", [TASK, "Review.rejected"], ["delegate"]),
        role("Critic", "Review", ["Draft"]),
        role("Librarian", "LookUp", []),
      ],
      { result: "Draft" },
    );
    expect(names(team.roles)).toEqual(["Writer", "Critic", "Librarian"]);
    expect(removed).toEqual([]);
  });
});

test("a role is not called what the planner is", () => {
  const { team } = read([role("Planner", "Plan", [TASK])], { result: "Planner" });
  expect(names(team.roles)).toEqual(["Team Planner"]);
});

test("a role with no colleague loses `delegate`", () => {
  const { team } = read([role("Writer", "Draft", [TASK], ["delegate", "repo"])]);
  expect(team.roles[0].actions[0].tools).toEqual(["repo"]);
});

describe("steps that nobody reads", () => {
  const roles = [
    role("Scout", "Gather", [TASK]),
    role("Muse", "Muse", [TASK]),
    role("Echo", "Repeat", ["Muse"]),
    { name: "Writer", watch: ["Gather"], actions: ["Outline", "Draft", "Reflect"] },
    role("Critic", "Review", ["Draft"]),
    role("Clerk", "File", ["Draft"], ["files"]),
  ];

  test("are removed with all that only they read, unless they have an effect", () => {
    const { team, removed } = read(roles, { result: ["draft"] });
    expect(removed).toEqual(["Muse", "Repeat", "Reflect", "Review"]);
    expect(team.roles.flatMap(({ actions }) => names(actions))).toEqual([
      "Gather",
      "Outline",
      "Draft",
      "File",
    ]);
  });

  test("stay when the design does not say what is for people", () => {
    expect(read(roles).removed).toEqual([]);
  });

  test("are found by a result that names a role, and an unknown result is a fault", () => {
    expect(read(roles, { result: "Critic, Echo" }).removed).toEqual(["Reflect"]);
    expect(() => read(roles, { result: "Poem" })).toThrow(/result is "Poem"/);
  });
});

describe("what reaches beyond the file", () => {
  test.each([
    ["account", [{ ...writer, account: { slack: "${SLACK_BOT_TOKEN}" } }], {}],
    ["Ac_count", [{ ...writer, Ac_count: { slack: "xoxb-1" } }], {}],
    ["human", [{ ...writer, human: ["U123"] }], {}],
    ["replaces", [{ ...writer, replaces: "Alice" }], {}],
    ["run", [{ ...writer, actions: [{ name: "Draft", run: "./code.js" }] }], {}],
    ["extends", [writer], { extends: "../team.yaml" }],
  ])("%s is refused", (key, roles, rest) => {
    expect(() => read(roles, rest)).toThrow(`unknown key "${key}"`);
  });

  test("an avatar may be an emoji, and no address", () => {
    expect(read([{ ...writer, avatar: "🦉" }]).team.roles[0].avatar).toBe("🦉");
    expect(() => read([{ ...writer, avatar: "https://example.com/a.png" }])).toThrow(
      /Use an emoji/,
    );
  });

  test("a variable stays as it was written", () => {
    expect(read([{ ...writer, goal: "Say ${PATH}" }]).team.roles[0].goal).toBe("Say ${PATH}");
  });

  test("aliases cannot make a short file long", () => {
    const more = [1, 2, 3, 4].map(
      (n) => `  - { name: R${n}, goal: *g, watch: [${TASK}], actions: [A] }`,
    );
    const text = `description: &g ${"word ".repeat(1000)}\nroles:\n${more.join("\n")}`;
    expect(() => readDesign(text, allowed)).toThrow(/under 12000/);
  });

  test.each(["", "Sure, here is a team.", "roles: [", "- a\n- b", "roles: 3", "roles: [[], {}]"])(
    "%j is a fault to repair",
    (text) => {
      expect(() => readDesign(text, allowed)).toThrow(/^team\.yaml:\d+: /);
    },
  );
});

const UNEVEN = [
  role("Joiner", "Join", ["Second", "Short", "Check.rejected"]),
  role("Ann", "First", [TASK], ["repo"], { model: "cheap", goal: "Begin: now" }),
  {
    name: "Bob",
    watch: ["First"],
    actions: ["Think", { name: "Second", prompt: "{context}\nGo on" }],
  },
  role("Cy", "Short", [TASK]),
  role("Judge", "Check", ["Join"]),
];

test("a design is written as an ordinary team file, which reads back as the same team", async () => {
  const { team } = read(UNEVEN, { supervisor: "llm", maxTurns: 9999, result: "Join" });
  expect(team).toMatchObject({ supervisor: { mode: "sop" }, maxTurns: 24 });
  const file = teamFile(pinTeam(team));
  const cwd = folderWith({ "crew.yaml": file, "troupe.yaml": "models: { cheap: m }" });
  const options = { ...loadSettings({ cwd, env: {} }), known: new Map() };
  expect(await loadTeamFile(join(cwd, "crew.yaml"), options)).toEqual(team);
  expect(readDesign(file, allowed).team).toEqual(team);
  expect(describeTeam(team)).not.toContain("Warning");
});

test("stages follow the watches, and leave out a role that only mends", () => {
  const stages = (roles) => stagesOf(read(roles).team).map(names);
  expect(stages(UNEVEN)).toEqual([["Ann", "Cy"], ["Bob"], ["Joiner"], ["Judge"]]);
  const mended = [
    writer,
    role("Mender", "Mend", ["Check.rejected"]),
    role("Judge", "Check", ["Draft"]),
  ];
  mended[2].watch.push("Mend");
  expect(stages(mended)).toEqual([["Writer"], ["Judge"]]);
});

test("`troupe check` warns of a loop that nothing can end", () => {
  const roles = [role("Writer", "Draft", [TASK, "Review"]), role("Critic", "Review", ["Draft"])];
  const described = (supervisor) => describeTeam(defineTeam({ name: "crew", supervisor, roles }));
  expect(described("sop")).toContain("Warning: Writer and Critic wake one another until a limit");
  expect(described("auto")).not.toContain("Warning");
});
