import { describe, expect, test } from "vitest";
import { loadSettings } from "../../../src/app/settings.ts";
import { dev } from "../../../src/bots/dev/index.ts";
import { loadTeams } from "../../../src/config/team-file/load-teams.ts";
import { faultsOf, folderWith, smallDev } from "../folder.ts";

async function load(files: Record<string, string>, more = "", env = {}, base = smallDev) {
  const yaml = `teams: [${Object.keys(files)}]\nmodels: { fast: m }\nmcp: { tracker: { command: t } }\n`;
  const loaded = loadSettings({ cwd: folderWith({ ...files, "troupe.yaml": yaml + more }), env });
  return { ...loaded, teams: await loadTeams({ ...loaded, builtIn: [base] }) };
}

async function loadOne(yaml: string) {
  return (await load({ "t.yaml": yaml })).teams.get("t");
}

describe("a YAML team", () => {
  test("needs only names", async () => {
    expect(await loadOne("name: t\nroles:\n  - name: A\n    actions: Do")).toEqual({
      name: "t",
      description: "",
      supervisor: { mode: "auto", model: "default" },
      maxTurns: 30,
      roles: [
        {
          name: "A",
          profile: "A",
          goal: "",
          model: "default",
          think: "react",
          watch: [],
          actions: [{ name: "Do" }],
          human: false,
          independent: false,
        },
      ],
    });
  });

  test("takes every key in any case, and fills variables in accounts alone", async () => {
    const yaml = `
      Name: t
      supervisor: { mode: SOP, model: Fast, prompt: Be brief. }
      max_turns: 5
      roles:
        - name: A
          model: FAST
          account: { discord: "\${OWN}" }
          think: by_order
          independent: yes
          human: 1234567890123456789
          watch: userrequirement, do.Rejected
          actions:
            - name: Do
              description: Does it.
              prompt: Print \${OWN} {n}
              inputs: { n: 5, v: 1.10 }
              tools: [Fetch, "MCP:Tracker"]`;
    const { teams, settings } = await load({ "t.yaml": yaml }, "", { OWN: "own-bot" });
    expect(teams.get("t")).toMatchObject({
      supervisor: { mode: "sop", model: "fast", prompt: "Be brief." },
      maxTurns: 5,
      roles: [
        {
          model: "fast",
          account: { discord: "own-bot" },
          think: "byOrder",
          independent: true,
          human: ["1234567890123456789"],
          watch: ["UserRequirement", "Do.rejected"],
          actions: [
            {
              description: "Does it.",
              prompt: "Print ${OWN} {n}",
              inputs: { n: 5, v: "1.10" },
              tools: ["fetch", "mcp:tracker"],
            },
          ],
        },
      ],
    });
    expect(settings.secrets).toEqual(["own-bot"]);
  });

  test.each(["✏️", "✏", "👩🏽‍💻", "🇫🇷", "1️⃣", ":+1:", "https://a.test/a.png"])(
    "takes the avatar %s",
    async (avatar) => {
      const team = await loadOne(`name: t\nroles: { name: A, actions: Do, avatar: "${avatar}" }`);
      expect(team.roles[0].avatar).toBe(avatar);
    },
  );

  test.each([
    ["watch: [Do, Nope]", /A watches "Nope".*Choose one of UserRequirement/],
    ["model: fsat", /A's model is "fsat".*Did you mean fast\?/],
    ["think: hard", /"hard". Choose one of react, byOrder, planAndAct/],
    ["wacth: Do", /Did you mean watch\?/],
    ["avatar: pencil", /"pencil". Use one emoji/],
    ["avatar: 🙂🙂", /Use one emoji/],
    ["human: ture", /Choose true, false or a list/],
    ['account: { slack: "${OWN}" }', /OWN}, which is not set/],
    ["replaces: Alice", /add extends/],
  ])("refuses %s", async (line, expected) => {
    const yaml = `name: t\nroles:\n  - name: A\n    ${line}\n    actions: Do`;
    const message = await faultsOf(() => loadOne(yaml));
    expect(message).toMatch(/^t\.yaml:4: [^\n]*$/);
    expect(message).toMatch(expected);
  });

  test("tells the faults of every file at once, each on its line", async () => {
    const files = {
      "a.yaml": `name: a
roles:
  - name: A
    actions:
      - name: Do
        tools:
          - mcp:jira
          - teleport
        run: code
  - name: a`,
      "b.yaml": "just words",
    };
    expect((await faultsOf(() => load(files))).split("\n")).toEqual([
      expect.stringMatching(/^a.yaml:7: Do uses "mcp:jira".*mcp:tracker/),
      expect.stringMatching(/^a.yaml:8: .*"teleport"/),
      expect.stringMatching(/^a.yaml:9: .*unknown key "run"/),
      expect.stringMatching(/^a.yaml:10: a needs at least one action/),
      expect.stringMatching(/^a.yaml:10: Two roles are called/),
      expect.stringMatching(/^b.yaml:1: This is not a team/),
    ]);
  });
});

describe("extends", () => {
  test("renames, changes and adds roles, and leaves the base alone", async () => {
    const before = JSON.stringify(smallDev);
    const team = await loadOne(`
      name: t
      extends: Dev
      roles:
        - { name: Alice, actions: Cheer }
        - { name: Ada, replaces: Alice, actions: [{ name: WriteCode, prompt: In Go. }] }
        - { name: bob, actions: [Fuzz, { name: WriteTest, inputs: { tool: go } }] }
        - { name: Sec, replaces: Charlie, actions: Audit }`);
    const [ada, bob, sec] = team.roles;
    expect(team.roles.map((role) => role.name)).toEqual(["Ada", "Bob", "Sec", "Alice"]);
    const [alice] = smallDev.roles;
    const actions = [{ ...alice.actions[0], prompt: "In Go." }];
    expect(ada).toEqual({ ...alice, name: "Ada", actions });
    expect(bob.actions).toEqual([
      { name: "WriteTest", inputs: { count: 5, tool: "go" } },
      { name: "Fuzz" },
    ]);
    expect(sec).toMatchObject({ watch: ["WriteTest"], actions: [{ name: "Audit" }] });
    expect(JSON.stringify(smallDev)).toBe(before);
  });

  test("a person in a seat is not shown a prompt that only code can fill", async () => {
    const seat = async (more: string) => {
      const yaml = `name: t\nextends: dev\nroles: [{ name: Charlie, human: true${more} }]`;
      return (await load({ "t.yaml": yaml }, "", {}, dev)).teams.get("t").roles[2].actions[0];
    };
    expect(await seat("")).not.toHaveProperty("prompt");
    const own = await seat(", actions: [{ name: ReviewCode, prompt: Ready? }]");
    expect(own.prompt).toBe("Ready?");
  });

  test("a team may replace a built-in one, and later teams build on it", async () => {
    const { teams } = await load({
      "a.yaml": "name: dev\nextends: dev\nmaxTurns: 7",
      "b.yaml": "name: b\nextends: dev",
    });
    expect([...teams.values()].map((team) => [team.name, team.maxTurns])).toEqual([
      ["dev", 7],
      ["b", 7],
    ]);
  });

  test.each([
    ["extends: deb", /^t.yaml:2: extends is "deb". Did you mean dev\?/],
    ["extends: dev\nroles:\n  - replaces: Zed\n    name: Z", /t.yaml:4: .*Alice, Bob, Charlie/],
    ["extends: dev\nroles:\n  - name: Charlie\n    watch: Nope", /^t.yaml:5: Charlie watches/],
    ["extends: dev\nroles: { replaces: Bob, actions: Nap }", /^t.yaml:2: Charlie watches/],
  ])("refuses %j", async (yaml, expected) => {
    expect(await faultsOf(() => loadOne(`name: t\n${yaml}`))).toMatch(expected);
  });
});

describe("a module", () => {
  test("keeps its code and tools", async () => {
    const { teams } = await load({
      "t.mjs": `
        const tool = { name: "clock", description: "", parameters: {}, run: async () => "noon" };
        const tell = { name: "Tell", tools: [tool, "fetch"], run: async () => "told" };
        export default { name: "t", roles: [{ name: "A", watch: [tell], actions: [tell] }] };`,
    });
    const [role] = teams.get("t").roles;
    expect(role.watch).toEqual(["Tell"]);
    expect(await role.actions[0].run()).toBe("told");
    expect(await role.actions[0].tools[0].run()).toBe("noon");
  });

  test.each([
    ["export const team = {};", /default export is not a team/],
    ["throw new Error('no luck');", /failed to load: no luck/],
    ["export default { name: 't', roles: [{ name: 'A' }] };", /A needs at least one action/],
    [
      "export default { name: 't', roles: [{ name: 'A', actions: [{ name: 'Do', run: 1 }] }] };",
      /roles\[0\].actions\[0\].run is "1". Use a function/,
    ],
  ])("refuses %j", async (code, expected) => {
    const message = await faultsOf(() => load({ "t.mjs": code }));
    expect(message).toMatch(/^t\.mjs/);
    expect(message).toMatch(expected);
  });
});

test("the default team must exist, in any letter case", async () => {
  expect((await load({}, "defaultTeam: DEV")).settings.defaultTeam).toBe("dev");
  expect(await faultsOf(() => load({}, "defaultTeam: sales"))).toBe(
    'troupe.yaml:4: defaultTeam is "sales". Choose one of dev.',
  );
});

test("two files cannot hold one team", async () => {
  const yaml = "name: t\nextends: dev";
  const message = await faultsOf(() => load({ "a.yaml": yaml, "b.yaml": yaml }));
  expect(message).toBe('b.yaml: a.yaml is also called "t". Rename one.');
});
