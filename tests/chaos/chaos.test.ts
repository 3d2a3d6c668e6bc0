/** Short versions of `npm run chaos`. They mostly wait, so two go at once. */
import { describe, expect, test } from "vitest";
import { lacksPostgres } from "../support/postgres.ts";
import { removeFolder } from "../support/serve.ts";
import { report } from "./report.ts";
import { type Options, runChaos } from "./run.ts";

const TIMEOUT_MS = 1_500_000;

async function expectToHold(options: Options) {
  const outcome = await runChaos(options);
  expect(outcome.breaches, report(outcome)).toEqual([]);
  removeFolder(outcome.folder);
  return outcome.records;
}

async function expectToBreak(options: Options, breach: RegExp) {
  const outcome = await runChaos(options);
  const { breaches, records, folder } = outcome;
  const caughtOn = breaches
    .filter(({ detail }) => breach.test(detail))
    .map(({ job = 0 }) => records.jobs[job - 1]?.platform);
  expect(new Set(caughtOn), report(outcome)).toEqual(new Set(["slack", "discord"]));
  removeFolder(folder);
}

describe.concurrent("a sound build", { timeout: TIMEOUT_MS }, () => {
  test("keeps every promise on SQLite", async () => {
    const { outages, charges, firings, pulls } = await expectToHold({ seed: 1, kills: 12 });
    expect(outages.filter(({ kind }) => kind === "kill")).toHaveLength(12);
    expect(charges).not.toEqual([]);
    const routines = firings.filter(({ endedAt }) => endedAt).map(({ routine }) => routine);
    expect(new Set(routines)).toEqual(new Set(["triage", "digest"]));
    expect(pulls[0]?.answers).not.toEqual([]);
  });

  test.skipIf(lacksPostgres)("keeps every promise on PostgreSQL", async () => {
    const { outages } = await expectToHold({ seed: 2, kills: 8, postgres: true });
    const kinds = outages.map(({ kind }) => kind);
    expect(kinds).toEqual(expect.arrayContaining(["kill", "freeze", "database"]));
  });
});

describe.concurrent("a broken build", { timeout: TIMEOUT_MS }, () => {
  test("is caught without deduplication", async () => {
    const doubled = /^([2-9]|\d\d+) status messages in place of 1$/;
    await expectToBreak({ seed: 3, kills: 0, without: "dedup" }, doubled);
  });

  test("is caught without the look-up before a resend", async () => {
    const doubled = /was posted twice, although the first could be found/;
    await expectToBreak({ seed: 4, kills: 0, without: "lookup" }, doubled);
  });
});
