import { describe, expect, test } from "vitest";
import { openPostgresStore } from "../../src/store/postgres/open.ts";
import { count } from "../../src/threads/access/flood.ts";
import { tell } from "../../src/threads/access/tell.ts";
import { changeTeams, storedTeams } from "../../src/threads/channel/saved-teams.ts";
import { dropTeam } from "../../src/threads/commands/save.ts";
import { lacksPostgres } from "../support/postgres.ts";
import { startRelay } from "./relay.ts";
import { closedAfterTest, sharedPostgres, times, twoViews } from "./support.ts";

const open = (url) => closedAfterTest(openPostgresStore(url));
const hostOn = (store) => ({
  store,
  chat: { platform: "slack" },
  settings: { limits: { messagesPerMinute: 1 } },
});
const save = (store, name) => changeTeams(hostOn(store), "c", (teams) => [...teams, { name }]);
const saved = async (store) => (await storedTeams(hostOn(store), "c")).map(({ name }) => name);

describe("SQLite", () => contract(twoViews));

describe.skipIf(lacksPostgres)("PostgreSQL", () => {
  const postgres = sharedPostgres();
  contract(() => twoViews(postgres()));

  test("a process that freezes while saving a team gives way, and overwrites nothing when it wakes", async () => {
    const url = await postgres().freshDatabase();
    const relay = await closedAfterTest(startRelay(url));
    const [frozen, lively] = [await open(relay.url), await open(url)];
    relay.freezeAt('from "key_values"');
    const saving = save(frozen, "late");
    const readers = `select from pg_stat_activity
      where datname = current_database() and query like 'select "value" from "key_values"%'`;
    await expect.poll(() => postgres().query(url, readers)).not.toEqual([]);
    await save(lively, "prompt");
    relay.thaw();
    await saving;
    expect(await saved(lively)).toEqual(["prompt", "late"]);
  });

  test.each(['from "key_values"', 'into "key_values"', "commit\0"])(
    "a team is saved once when the answer to %j is lost",
    async (statement) => {
      const relay = await closedAfterTest(startRelay(await postgres().freshDatabase()));
      const store = await open(relay.url);
      relay.cut(statement, "answer");
      expect(await save(store, "a")).toEqual([]);
      expect([relay.hasCut, await saved(store)]).toEqual([true, ["a"]]);
    },
  );
});

/** `open` gives a new store as two processes see it. */
function contract(open) {
  test("teams that are saved at the same time are all kept", async () => {
    const stores = await open();
    const befores = await times(12, (n) => save(stores[n % 2], `team-${n}`));
    expect(new Set(befores.map(({ length }) => length)).size).toBe(12);
    expect(await saved(stores[0])).toHaveLength(12);
  });

  test("a change that is refused leaves the value as it was, and free", async () => {
    const [store, other] = await open();
    await save(store, "a");
    const refusal = new Error("No.");
    const refuse = () => {
      throw refusal;
    };
    await expect(changeTeams(hostOn(store), "c", refuse)).rejects.toBe(refusal);
    expect(await saved(other)).toEqual(["a"]);
  });

  test("refusals that two servers tell at the same time are each told once, and all kept", async () => {
    const told = [];
    const whisper = async (_address, user) => told.push(user);
    const logger = { info() {} };
    const hosts = (await open()).map((store) => ({
      store,
      logger,
      chat: { platform: "slack", whisper },
    }));
    const refuse = (host, n) =>
      tell(host, { user: `U${n}`, address: { channel: "c" }, reason: "no" });
    await times(12, (n) => refuse(hosts[n % 2], n));
    expect(await hosts[0].store.values.get("told:slack")).toHaveLength(12);
    await times(20, (n) => Promise.all(hosts.map((host) => refuse(host, n))));
    expect([told.length, new Set(told).size]).toEqual([20, 20]);
  });

  test("a `forget team` that is repeated after a crash has the same answer", async () => {
    const stores = await open();
    await save(stores[0], "Verses");
    const drop = (store, id) => {
      const host = { ...hostOn(store), teams: new Map() };
      return dropTeam(host, "Verses", { id, visitor: { channel: "c" }, check: async () => true });
    };
    for (const store of stores)
      expect(await drop(store, "m1")).toBe("The team **Verses** is dropped.");
    // A command that was refused is refused again.
    for (const store of stores) await expect(drop(store, "m2")).rejects.toThrow("no saved team");
    expect(await saved(stores[0])).toEqual([]);
  });

  test("the timeouts that two servers have given both outlast a restart", async () => {
    const stores = await open();
    const hosts = stores.map(hostOn);
    for (const id of ["first", "second"]) {
      for (const [n, host] of hosts.entries()) await count(host, { id, user: `U${n}`, at: 1 });
    }
    const restarted = hostOn(stores[0]);
    const tallies = await times(2, (n) => count(restarted, { id: "second", user: `U${n}`, at: 1 }));
    expect(tallies).toEqual(["over", "over"]);
  });
}
