import { copyFileSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { scriptedModel } from "../../src/app/scripted-model.ts";
import { databaseFile, openSqliteStore } from "../../src/store/sqlite/open.ts";
import { fold } from "../../src/team/log/fold.ts";
import { currentRun } from "../../src/team/log/state.ts";
import { rebuildRequest } from "../../src/team/requests/request-record.ts";
import { REQUESTS, STORE, teamWith } from "./fixtures/mid-turn.ts";
import { openOffice, uses } from "./fixtures/office.ts";
import { closedAfterTest, scratch } from "./support.ts";

async function openReleased(script = {}) {
  const folder = scratch();
  copyFileSync(STORE, databaseFile(folder));
  const store = await closedAfterTest(openSqliteStore(folder));
  const threads = (await store.recentThreads(10)).toSorted((a, b) => a.id - b.id);
  const model = scriptedModel({ Supervisor: [uses("route", { next: "FINISH" })], ...script });
  const send = vi.fn(async () => "Sent.");
  const office = await openOffice(store, scratch(), model, teamWith(send));
  onTestFinished(office.stop);
  const requestsOf = async ({ id }) => {
    const events = await store.events(id);
    return events.flatMap(({ type, seq }) =>
      type === "call.started" ? rebuildRequest(events, seq) : [],
    );
  };
  return { store, threads, model, office, send, requestsOf };
}

test("the first release's requests read as they were sent, and a deletion erases them", async () => {
  const { store, threads, office, requestsOf } = await openReleased();
  const requests = await Promise.all(threads.map(requestsOf));
  expect(requests.flat()).toEqual(JSON.parse(readFileSync(REQUESTS, "utf8")));

  const [task] = fold(await store.events(threads[2].id)).messages;
  await office.delete(task.id);
  expect(JSON.stringify(await requestsOf(threads[2]))).not.toContain("zebra");
});

const approves = uses("submit", { verdict: "approved", text: "Good." });

test.each([
  ["a question", 0, { Alice: ["Written."] }, 0],
  ["an approval", 1, { Alice: ["Written."] }, 0],
  ["a question, whose prompt has changed", 2, { Bob: [approves] }, 1],
  ["an approval, whose prompt has changed", 3, { Bob: [uses("send", {}), approves] }, 1],
])("a turn that waited at %s can be finished", async (what, index, script, restarts) => {
  const { store, threads, model, office, send } = await openReleased(script);
  const { id, address } = threads[index];
  const isQuestion = what.includes("question");
  if (isQuestion) await office.ask("To the okapi.", [], address.thread);
  // The call of a turn that has started again is a new one, and needs its own approval.
  else for (let n = 0; n <= restarts; n++) await office.approve(address.thread, n);
  const events = await store.events(id);
  expect(currentRun(fold(events)).status).toBe("finished");
  model.assertDone();
  expect(events.filter(({ type }) => type === "turn.restarted")).toHaveLength(restarts);
  expect(send).toHaveBeenCalledTimes(isQuestion ? 0 : 1);
  expect(JSON.stringify(model.requests[0]).includes("okapi")).toBe(isQuestion);
});
