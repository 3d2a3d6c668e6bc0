import { expect, test } from "vitest";
import { loadSettings } from "../../../src/app/settings.ts";
import { settingsAdvice } from "../../../src/app/settings-advice.ts";
import { faultsOf, folderWith } from "../folder.ts";

const SLACK = { SLACK_BOT_TOKEN: "xoxb-1", SLACK_APP_TOKEN: "xapp-1" };

function load(yaml, env = SLACK) {
  return loadSettings({ cwd: folderWith({ "troupe.yaml": yaml }), env }).settings;
}

test("routines are read as people write them, on the platform that the channel's id names", () => {
  const { routines } = load(`routines:
  digest:
    channel: "<#C0123ABCD|ops>"
    cron: 0 9 * * 1-5
    zone: europe/paris
    task: sum up
  triage:
    channel: 1234567890123456789
    from: 9007199254740993
    task: budget=1 find the cause`);
  expect(routines).toMatchObject([
    {
      platform: "slack",
      channel: "C0123ABCD",
      schedule: { cron: "0 9 * * 1-5", zone: "Europe/Paris" },
      perDay: 1440,
    },
    { platform: "discord", channel: "1234567890123456789", from: ["9007199254740993"], perDay: 20 },
  ]);
});

test.each([
  ["channel: C01AB, task: t", "either `cron` or `from`"],
  ["channel: C01AB, task: t, cron: 0 9 * * *, from: B01AB", "and not both"],
  ["channel: C01AB, task: t, cron: 0 0 9 * * *", "five"],
  ["channel: C01AB, task: t, cron: 0 25 * * *", "routines.a.cron"],
  ["channel: C01AB, task: t, cron: 0 9 31 2 *", "never"],
  ["channel: C01AB, task: t, cron: 0 9 * * *, zone: Mars/Base", "Europe/Paris"],
  ["channel: C01AB, task: t, from: B01AB, zone: UTC", "only for a routine with `cron`"],
  ["channel: C01AB, task: t, from: Sentry", "routines.a.from"],
  ["channel: C01AB, task: t, from: B01AB, perDay: 0", "routines.a.perDay"],
  ["channel: general, task: t, from: B01AB", "routines.a.channel"],
  ["channel: C01AB, from: B01AB", "what the team should do"],
])("{ %s } is refused", async (keys, words) => {
  const faults = await faultsOf(() => load(`routines:\n  a: { ${keys} }`));
  expect(faults).toContain("troupe.yaml:2");
  expect(faults).toContain(words);
});

test.each([
  ["channel: C01AB, task: repo=Shop t", "", []],
  ["channel: 1234567890123456789, task: t", "", ["Discord, which is not set up"]],
  ["channel: C02CD, task: t", "access: { slack: { channels: C01AB } }", ["access.slack.channels"]],
  ["channel: C02CD, task: repo=shop t", "", ["`repos.shop.channels` does not list C02CD"]],
  ["channel: C01AB, task: repo=shed t", "", ['"shed" is no repository']],
])("of { %s } with %j, the operator is told %j", (keys, more, words) => {
  const repos = "repos: { shop: { url: https://example.com/shop.git, channels: C01AB } }";
  const settings = load(`routines: { a: { cron: 0 9 * * *, ${keys} } }\n${repos}\n${more}`);
  expect(settingsAdvice(settings, [], [])).toEqual(
    words.map((each) => expect.stringContaining(each)),
  );
});
