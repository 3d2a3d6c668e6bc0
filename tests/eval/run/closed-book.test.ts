import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../../src/app/settings.ts";
import { closedBook } from "../../../src/eval/run/closed-book.ts";
import { createWorkbenches } from "../../../src/tools/workbenches.ts";
import { makeFolder, removeFolder } from "../../support/serve.ts";

test("a worktree is closed to the web too, and a missing sandbox is told of", async () => {
  const cwd = makeFolder({ "troupe.yaml": 'sandbox: { kind: "off" }' });
  const outages: string[] = [];
  const all = createWorkbenches(loadSettings({ cwd, env: {} }).settings, { hidden: [] });
  const blobs = { put: async () => {}, get: async () => undefined };
  const request = { id: "thread", blobs, repo: undefined, checkpoint: undefined };
  const workbench = closedBook(all, (reason) => outages.push(reason)).open(request);
  onTestFinished(async () => {
    await workbench.close();
    await all.close();
    removeFolder(cwd);
  });
  const { signal } = new AbortController();

  for (const box of [workbench, workbench.fork?.("candidate", undefined)]) {
    for (const name of ["fetch", "search", "mcp:wiki"]) {
      expect(await box?.group(name, signal)).toEqual({
        off: expect.stringContaining("in an evaluation"),
      });
    }
  }
  expect(outages).toEqual([]);
  await workbench.group("test", signal);
  expect(outages).toEqual([expect.stringContaining("The sandbox is turned off")]);
});
