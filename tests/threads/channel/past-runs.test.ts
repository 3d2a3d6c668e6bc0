import { describe, expect, test, vi } from "vitest";
import { openPostgresStore } from "../../../src/store/postgres/open.ts";
import { openSqliteStore } from "../../../src/store/sqlite/open.ts";
import { pinTeam } from "../../../src/team/teams/pinned-team.ts";
import { defineTeam } from "../../../src/team/teams/team-faults.ts";
import { similarRuns } from "../../../src/threads/channel/past-runs.ts";
import { closedAfterTest, mail, person, said, sharedPostgres, times } from "../../store/support.ts";
import { lacksPostgres } from "../../support/postgres.ts";
import { solo } from "../support.ts";

const team = pinTeam(defineTeam(solo));

async function addRun(store, task, how = {}) {
  const { platform = "slack", channel = "c", thumb, isOver = true, padding = 0 } = how;
  const key = crypto.randomUUID();
  const id = await store.enqueue(platform, { channel, thread: key }, key, mail);
  const held = await store.take(id);
  const events = [
    { type: "run.started", team, starter: person, task: key, capUsd: 1 },
    said(key, task, { person }),
    ...Array(padding).fill({ type: "muted", muted: false }),
    ...(isOver ? [{ type: "run.finished", reason: "Done" }] : []),
    ...(thumb ? [{ type: "feedback", on: "closing:1", by: person, value: thumb }] : []),
  ].map((event, index) => ({ ...event, seq: index + 1, at: 1 }));
  const [{ id: consumes }] = await held.inbox();
  await held.append({ events, ledger: [], erase: [], consumes });
  await held.release();
  const deleted = { type: "message.deleted", id: key, seq: events.length + 1, at: 1 };
  const erase = [{ id: key, seq: 2, files: [] }];
  return { id, deleteTask: () => held.append({ events: [deleted], ledger: [], erase }) };
}

async function search(store, task, except = 0, limit = 5) {
  const host = { store, chat: { platform: "slack" } };
  return (await similarRuns(host, { channel: "c", task, except }, limit)).map((run) => run.task);
}

describe("on SQLite", () => pastRuns(() => closedAfterTest(openSqliteStore())));

describe.skipIf(lacksPostgres)("on PostgreSQL", () => {
  const postgres = sharedPostgres();
  pastRuns(async () => closedAfterTest(openPostgresStore(await postgres().freshDatabase())));
});

function pastRuns(open) {
  test("like tasks are found, those that did well first, in the one channel", async () => {
    const store = await open();
    await addRun(store, "Export the invoices as CSV", { thumb: "up" });
    await addRun(store, "Export invoices to CSV files");
    await addRun(store, "Export invoice CSV", { thumb: "down" });
    await addRun(store, "Write a poem about the sea", { thumb: "up" });
    await addRun(store, "Export invoice CSV now", { isOver: false });
    await addRun(store, "Export invoice CSV there", { channel: "other" });
    await addRun(store, "Export invoice CSV on Discord", { platform: "discord" });
    const { id } = await addRun(store, "Export invoice CSV here");
    await addRun(store, "把发票导出为表格");
    const found = [
      "Export the invoices as CSV",
      "Export invoices to CSV files",
      "Export invoice CSV",
    ];
    expect(await search(store, "exportInvoice csv", id)).toEqual(found);
    expect(await search(store, "exportInvoice csv", id, 1)).toEqual(found.slice(0, 1));
    expect(await search(store, "导出发票")).toEqual(["把发票导出为表格"]);
    for (const task of ["", "the", "%' \0", "bake bread"])
      expect(await search(store, task)).toEqual([]);
  });

  test("a run goes with its task, its thread or the retention", async () => {
    const store = await open();
    const [one, two] = [await addRun(store, "refund one"), await addRun(store, "refund two")];
    await addRun(store, "refund three");
    await one.deleteTask();
    await store.deleteThread(two.id);
    expect(await search(store, "refund")).toEqual(["refund three"]);
    for await (const _ of store.upkeep.expire(1000, Date.now()));
    expect(await search(store, "refund")).toEqual([]);
  });

  test("few logs are read, and none that is too long", async () => {
    const store = await open();
    await times(25, (n) => addRun(store, `refund order ${n}`));
    const long = await addRun(store, "refund order", { padding: 20_000 });
    const events = vi.spyOn(store, "events");
    expect(await search(store, "refund order")).toHaveLength(5);
    expect(events.mock.calls.length).toBeLessThanOrEqual(20);
    expect(events.mock.calls).not.toContainEqual([long.id]);
  });
}
