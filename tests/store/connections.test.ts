import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Jobs } from "../../src/store/postgres/jobs.ts";
import { connectionSettings } from "../../src/store/postgres/pool.ts";
import { lacksPostgres } from "../support/postgres.ts";
import { sharedPostgres } from "./support.ts";

test.each([
  ["sslmode=require", "sslmode=verify-full"],
  ["sslmode=prefer&a=b", "sslmode=verify-full&a=b"],
  ["a=b&sslmode=verify-ca", "a=b&sslmode=verify-full"],
  ["sslmode=disable", "sslmode=disable"],
  ["sslmode=require&uselibpqcompat=true", "sslmode=require&uselibpqcompat=true"],
])("the driver is given %s as %s", (given, passed) => {
  const { connectionString } = connectionSettings(`postgres://u@/db?${given}`);
  expect(connectionString).toBe(`postgres://u@/db?${passed}`);
});

describe.skipIf(lacksPostgres)("the queue of threads", () => {
  const postgres = sharedPostgres();

  test.each([
    ["fast", 0],
    // So slow that a poll is under way when the connection breaks.
    ["crash", 1500],
  ])("prints nothing after a %s stop, and takes threads again later", async (how, delay) => {
    const url = await postgres().freshDatabase();
    const trace = vi.spyOn(console, "trace").mockImplementation(() => {});
    onTestFinished(() => trace.mockRestore());
    const [taken, lines] = [[], []];
    const jobs = new Jobs(url, { debug: (_details, line) => lines.push(line) });
    onTestFinished(() => jobs.close());
    const take = async (thread) => void taken.push(thread);
    await jobs.start({ platforms: ["slack"], take, delayMs: () => delay });
    const offer = async (thread) => {
      await postgres().query(url, "select troupe_jobs.add_job('take:slack', $1)", [{ thread }]);
      await expect.poll(() => taken).toContain(thread);
    };
    await offer(1);

    await postgres().stop(how);
    await sleep(3000);
    const workers = lines.filter((line) => line === "Spawned").length;
    await postgres().start();
    await offer(2);
    expect(trace).not.toHaveBeenCalled();
    expect(workers).toBe(2);
  });

  test.each([
    ["its first poll", "insert on troupe_jobs._private_tasks", [2]],
    ["marking a job as done", "delete on troupe_jobs._private_jobs", [1, 2]],
  ])("takes threads again after %s has failed", async (_, refused, threads) => {
    const url = await postgres().freshDatabase();
    const [taken, lines] = [[], []];
    const start = (platforms) => {
      const jobs = new Jobs(url, { debug: (_details, line) => lines.push(line) });
      onTestFinished(() => jobs.close());
      const take = async (thread) => void taken.push(thread);
      return jobs.start({ platforms, take, delayMs: () => 0 });
    };
    const run = (statement, values) => postgres().query(url, statement, values);
    const offer = (thread) => run("select troupe_jobs.add_job('take:slack', $1)", [{ thread }]);
    // This only creates the schema.
    await start([]);
    if (threads.includes(1)) await offer(1);
    await run(`create function fail() returns trigger language plpgsql as $$ begin raise 'no'; end $$;
      create trigger fail before ${refused} execute function fail()`);
    await start(["slack"]);
    await expect.poll(() => lines.filter((line) => line === "Spawned").length).toBeGreaterThan(2);
    await run("drop function fail cascade");
    await offer(2);
    await expect.poll(() => taken).toEqual(threads);
  });
});
