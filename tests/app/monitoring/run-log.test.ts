import { expect, test } from "vitest";
import { logRuns } from "../../../src/app/monitoring/run-log.ts";

const by = { id: "U2", name: "Ada" };
const thread = { id: 3, platform: "slack", address: { channel: "C1" } };
const spendByRole = new Map([
  ["Alice", { usd: 0.1 }],
  ["Bob", { usd: 0.2 }],
]);
const run = {
  id: 1,
  team: { name: "dev" },
  startedAt: 0,
  modelCalls: 2,
  spendByRole,
  calls: new Map(),
};

test.each([
  [
    { type: "budget.set", capUsd: 90, by, beyondCaps: true },
    { user: "U2", capUsd: 90, beyondCaps: true },
  ],
  [
    { type: "run.paused", cause: "stopped", reason: "Ada stopped it.", by },
    { user: "U2", cause: "stopped" },
  ],
  [{ type: "run.admitted" }, {}],
  [
    { type: "run.finished", reason: "Done", at: 5 },
    { ms: 5, modelCalls: 2, usd: 0.3 },
  ],
])("%j is logged with ids and figures alone", (event, details) => {
  const lines = [];
  logRuns({ info: (line) => lines.push(line) }).watch({ event, thread, run });
  const where = { thread: 3, run: 1, platform: "slack", channel: "C1", team: "dev" };
  expect(lines).toEqual([{ event: event.type, ...where, ...details }]);
});
