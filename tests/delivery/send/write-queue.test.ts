import { expect, test } from "vitest";
import { WriteQueue } from "../../../src/delivery/send/write-queue.ts";

test("a write that becomes urgent while it waits goes ahead, and an aborted one never runs", async () => {
  const done = [];
  const urgent = new Set();
  const queue = new WriteQueue(() => done.push("idle"));
  const stop = new AbortController();
  const run = (name, signal = new AbortController().signal) =>
    queue.run(
      signal,
      () => urgent.has(name),
      async () => void done.push(name),
    );
  const writes = [run("first"), run("second"), run("aborted", stop.signal), run("finished")];
  urgent.add("aborted").add("finished");
  stop.abort();
  const outcomes = await Promise.allSettled(writes);
  expect(done).toEqual(["first", "finished", "second", "idle"]);
  expect(outcomes.filter(({ status }) => status === "rejected")).toHaveLength(1);
});
