import fc from "fast-check";
import { expect, test } from "vitest";
import { PLATFORMS } from "../../../src/app/platforms.ts";
import { settingsAdvice } from "../../../src/app/settings-advice.ts";
import { builtInTeams } from "../../../src/bots/index.ts";
import { audiencesOf } from "../../../src/config/settings-file/platforms.ts";
import { barredTools, defaultTeamOf, usableTeams } from "../../../src/threads/access/offers.ts";
import { isAdmin, isAdmitted } from "../../../src/threads/access/policy.ts";

const NONE = { servers: [], users: [], groups: [], channels: [], admins: [], teams: [] };
const slack = (lists) => ({ ...NONE, steer: "anyone", hasServers: false, ...lists });
const discord = (lists) => ({ ...NONE, steer: "owners", hasServers: true, ...lists });
const me = { user: "me", channel: "c", direct: false };
const ASK_ADMIN = { ask: "admin", server: undefined };

test.each([
  [{}, {}, true],
  [{}, { direct: true }, true],
  [{}, { outsider: true }, false],
  [{ groups: ["g"] }, { outsider: true }, false],
  [{ users: ["me"] }, { outsider: true }, true],
  [{ admins: ["me"] }, { outsider: true }, true],
  [{ users: ["you"] }, {}, [ASK_ADMIN]],
  [{ groups: ["g"] }, {}, [{ ask: "groups", groups: ["g"] }, ASK_ADMIN]],
  [{ channels: ["x"], admins: ["me"] }, {}, false],
  [{ channels: ["x"], users: ["me"] }, { direct: true }, [ASK_ADMIN]],
  [{ channels: ["c"] }, { direct: true }, true],
])("on Slack, %j for %j is %j", (lists, visitor, ruling) => {
  expect(isAdmitted(slack(lists), { ...me, ...visitor })).toEqual(ruling);
});

test.each([
  [{}, { server: "s" }, true],
  [{ servers: ["x"], admins: ["me"] }, { server: "s" }, false],
  [{ groups: ["r"] }, { server: "s", groups: ["r"] }, true],
  [{ groups: ["r"] }, { server: "s", groups: [] }, [{ ask: "admin", server: "s" }]],
  [{}, { direct: true }, [{ ask: "member", servers: [], groups: [] }]],
  [
    { servers: ["s"], groups: ["r"] },
    { direct: true },
    [{ ask: "member", servers: ["s"], groups: ["r"] }],
  ],
  [{ users: ["you"] }, { direct: true }, false],
  [{ users: ["me"], servers: ["s"] }, { direct: true }, true],
  [{ users: ["me"], channels: ["x"] }, { direct: true }, false],
  [{ admins: ["me"], channels: ["x"] }, { direct: true }, true],
])("on Discord, %j for %j is %j", (lists, visitor, ruling) => {
  expect(isAdmitted(discord(lists), { ...me, ...visitor })).toEqual(ruling);
});

test("whatever the lists, an outsider who is not named is out, with no lookup", () => {
  const list = fc.subarray(["you", "c", "g", "s"]);
  const lists = fc.record({ users: list, groups: list, channels: list, admins: list });
  const property = fc.property(lists, fc.boolean(), (drawn, direct) => {
    const outsider = { ...me, direct, outsider: true, groups: ["g"] };
    expect([isAdmitted(slack(drawn), outsider), isAdmin(slack(drawn), outsider)]).toEqual([
      false,
      false,
    ]);
  });
  fc.assert(property, { seed: 6 });
});

function host(platform, { hasSlack = true, teams = [] } = {}) {
  const rules = { ...NONE, teams };
  const all = [...builtInTeams, { name: "payroll" }, { name: "greeter" }];
  return {
    chat: { platform, directory: {}, operator: platform === "console" },
    teams: new Map(all.map((team) => [team.name, team])),
    builtInTeams,
    settings: {
      models: {},
      audiences: audiencesOf(PLATFORMS, hasSlack ? { slack: {} } : {}),
      defaultTeam: "greeter",
      access: { slack: rules, discord: rules },
      mcp: { open: {}, listed: { channels: ["here"] } },
    },
  };
}

test.each([
  ["slack", true, "c", ["mcp:listed"]],
  ["discord", false, "c", ["mcp:listed"]],
  ["discord", true, "c", ["mcp:open", "mcp:listed"]],
  ["discord", true, "here", ["mcp:open"]],
  ["console", true, "c", []],
])("%s, with Slack %s, bars in channel %s: %j", (platform, hasSlack, channel, barred) => {
  expect(Object.keys(barredTools(host(platform, { hasSlack }), channel))).toEqual(barred);
});

test("beside Slack, Discord may use no team of the company's own until that is listed", () => {
  const names = (...args) => usableTeams(host(...args)).map(({ name }) => name);
  expect(names("discord")).toEqual(builtInTeams.map(({ name }) => name));
  expect(names("slack")).toContain("payroll");
  expect(names("discord", { hasSlack: false })).toContain("payroll");
  expect(names("discord", { teams: ["Payroll"] })).toEqual(["payroll"]);
});

test("beside Slack, a team file that takes a built-in team's name is closed to Discord too", () => {
  const shared = host("discord");
  shared.teams.set("dev", { ...shared.teams.get("dev"), description: "Ours" });
  expect(usableTeams(shared).map(({ name }) => name)).not.toContain("dev");
});

test("beside Slack, a default team of the company's own gives way on Discord", () => {
  const shared = host("discord");
  expect([defaultTeamOf(host("slack")), defaultTeamOf(shared)]).toEqual(["greeter", "dev"]);
  shared.settings.models.default = {};
  expect(defaultTeamOf(shared)).toBe("any");
});

test("where `any` is the default and is not listed, `dev` stands in if that is", () => {
  const defaultAmong = (teams) => {
    const listing = host("slack", { teams });
    listing.settings.defaultTeam = "any";
    return defaultTeamOf(listing);
  };
  const lists = [[], ["fix", "any"], ["fix", "dev"], ["fix", "company"]];
  expect(lists.map(defaultAmong)).toEqual(["any", "any", "dev", "fix"]);
});

test.each([
  [{ slack: {} }, {}, []],
  [{ discord: {} }, {}, []],
  [{ discord: {} }, { servers: ["1"] }, []],
  [{ slack: {}, discord: {} }, { servers: ["1"] }, ["closed to Discord: payroll."]],
  [{ slack: {}, discord: {} }, { servers: ["1"], teams: ["Dev"] }, []],
  [{ discord: {} }, { servers: ["1"], teams: ["payrol"] }, ["Did you mean payroll?"]],
])("with %j and Discord's lists %j, the operator is advised of %j", (platforms, lists, words) => {
  const settings = {
    platforms,
    routines: [],
    audiences: audiencesOf(PLATFORMS, platforms),
    access: { slack: NONE, discord: { ...NONE, ...lists } },
  };
  expect(settingsAdvice(settings, [...builtInTeams, { name: "payroll" }], builtInTeams)).toEqual(
    words.map((each) => expect.stringContaining(each)),
  );
});
