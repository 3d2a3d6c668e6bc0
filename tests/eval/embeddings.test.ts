import { expect, test } from "vitest";
import { createLogger } from "../../src/app/logger.ts";
import { loadSettings } from "../../src/app/settings.ts";
import { scriptedModel } from "../../src/app/testing.ts";
import { runAttempt } from "../../src/eval/run/run-attempt.ts";
import { TotalBudget } from "../../src/eval/run/total-budget.ts";
import { NO_SPEND } from "../../src/team/spend.ts";
import { defineTeam } from "../../src/team/teams/team-faults.ts";
import { checkoutOf, folderOf, SHOP, startEmbeddings } from "../code/locate/projects.ts";
import { calls, solo } from "../team/harness.ts";

test("embeddings hold no secret and count against the total, and an attempt that they do not fit is not scored", async () => {
  const endpoint = await startEmbeddings();
  const url = checkoutOf({ ...SHOP, "db.py": "# kQ9zLp2x7\n" });
  const budget = new TotalBudget(0.9, NO_SPEND, () => {});
  const attempt = (model: string) => {
    const embeddings = { model, baseUrl: endpoint.embeddings.baseUrl, price: { input: 1000 } };
    const cwd = folderOf({
      ".env": "DB_PASSWORD=kQ9zLp2x7",
      "troupe.yaml": JSON.stringify({ embeddings, repos: { shop: { url } } }),
    });
    const { settings } = loadSettings({ cwd, env: {} });
    const script = { Alice: [calls("search_by_meaning", { query: "credentials" }), "Done."] };
    return runAttempt({
      exercise: { text: "Find it.", repos: settings.repos, answerIn: () => "" } as never,
      team: defineTeam({ name: "one", supervisor: "sop", roles: [solo({ tools: ["repo"] })] }),
      teams: new Map(),
      settings,
      models: { default: scriptedModel(script, { price: { input: 0, output: 0 } }) },
      budget,
      hidden: [],
      logger: createLogger([], "error"),
      signal: new AbortController().signal,
      keepTranscript() {},
    });
  };
  const { spend } = await attempt("first");
  expect([spend.usd, budget.spent.usd]).toEqual([endpoint.tokens / 1000, endpoint.tokens / 1000]);
  await expect(attempt("second")).rejects.toThrow("Raise --budget");
  expect(endpoint.requests).toHaveLength(1);
  expect(JSON.stringify(endpoint.requests)).toContain("# [redacted]");
});
