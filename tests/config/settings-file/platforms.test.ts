import { join } from "node:path";
import { expect, test } from "vitest";
import { consolePlatform } from "../../../src/adapters/console/platform.ts";
import { PLATFORMS } from "../../../src/app/platforms.ts";
import { token } from "../../../src/config/scalars.ts";
import { readSettings } from "../../../src/config/settings-file/read-settings.ts";
import { loadTeamFile } from "../../../src/config/team-file/load-teams.ts";
import { faultsOf, folderWith } from "../folder.ts";

const id = { shape: /^z\d+$/, advice: "Use a z-number." };
const third = {
  name: "third",
  settings: {
    keys: { pass: token },
    variables: { pass: ["THIRD_PASS"] },
    isConfigured: (field) => field("pass").isSet,
  },
  account: token,
  ids: { user: id, channel: id, group: id, normalize: (text) => text.toLowerCase() },
  access: { groupsKey: "circles", steer: "owners" },
};

function read(files, env = {}) {
  const cwd = folderWith(files);
  return { cwd, ...readSettings({ cwd, env }, [...PLATFORMS, third], consolePlatform.settings) };
}

test("a descriptor alone gives a platform its settings, secrets, access and accounts", async () => {
  const files = {
    "troupe.yaml": "access: { third: { circles: [Z1] } }",
    "t.yaml": "name: t\nroles: { name: A, actions: Do, account: { third: own-bot } }",
  };
  const { cwd, ...loaded } = read(files, { THIRD_PASS: "pass-1" });
  const { roles } = await loadTeamFile(join(cwd, "t.yaml"), { ...loaded, known: new Map() });
  expect(roles[0].account).toEqual({ third: "own-bot" });
  expect(loaded.settings).toMatchObject({
    platforms: { third: { pass: "pass-1" } },
    access: { third: { groups: ["z1"], steer: "owners" } },
    audiences: { third: { hasServers: false }, discord: { isPublic: true } },
    secrets: ["pass-1", "own-bot"],
  });
});

test("its wrong ids get its own advice", async () => {
  const message = await faultsOf(() =>
    read({ "troupe.yaml": "access: { third: { users: ana } }" }),
  );
  expect(message).toBe('troupe.yaml:1: access.third.users is "ana". Use a z-number.');
});
