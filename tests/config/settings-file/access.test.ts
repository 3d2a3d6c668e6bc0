import { expect, test } from "vitest";
import { loadSettings } from "../../../src/app/settings.ts";
import { faultsOf, folderWith } from "../folder.ts";

function load(yaml: string, env = {}) {
  return loadSettings({ cwd: folderWith({ "troupe.yaml": yaml }), env }).settings;
}

test("ids are read as people write them, and a Discord id keeps every digit", () => {
  const { access, mcp } = load(
    `access:
  Slack:
    users: [U01AB, " w02cd ", "<@U03EF>"]
    groups: S01AB, S02CD
    channels: "<#C01AB|general>"
    admins: \${ADMINS}
    steer: Owners
  discord:
    servers: 1234567890123456789
    roles: [9007199254740993, 1000000000000000000, "<@&12>"]
    channels: # none yet
mcp:
  tracker: { command: t, channels: [C01AB, 1234567890123456789] }`,
    { ADMINS: "U1, U2" },
  );
  expect(access.slack).toMatchObject({
    users: ["U01AB", "W02CD", "U03EF"],
    groups: ["S01AB", "S02CD"],
    channels: ["C01AB"],
    admins: ["U1", "U2"],
    steer: "owners",
  });
  expect(access.discord).toMatchObject({
    servers: ["1234567890123456789"],
    groups: ["9007199254740993", "1000000000000000000", "12"],
    channels: [],
  });
  expect(mcp.tracker.channels).toEqual(["C01AB", "1234567890123456789"]);
});

test.each([
  ["slack: { users: ['@ana'] }", /"@ana".*Copy member ID/],
  ["slack: { users: [wendy] }", /"wendy".*Copy member ID/],
  ["slack: { users: [@ana] }", /Write an id in place of a name/],
  ["slack: { users: [C01AB] }", /member's id/],
  ["slack: { groups: [devs] }", /Copy group ID/],
  ["slack:\n    channels: #general", /:3: .*"#general".*channel's id/],
  ["slack:\n    channels:\n      - #general", /empty item.*channel's id/],
  ["slack:\n    channels: [#general]", /id in place of a name/],
  ["slack:\n    users: ${USERS:-}", /It is empty/],
  ["slack: { servers: [1] }", /unknown key "servers"/],
  ["discord: { users: ['ana#1234'] }", /Developer Mode/],
  ["discord: { servers: [1.23457E+18] }", /Developer Mode/],
  ["discord: { steer: everyone }", /Choose one of anyone, owners/],
])("%j is refused", async (yaml, expected) => {
  expect(await faultsOf(() => load(`access:\n  ${yaml}`))).toMatch(expected);
});
