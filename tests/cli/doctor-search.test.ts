import { expect, onTestFinished, test } from "vitest";
import { startWeb } from "../servers/web/index.ts";
import { runCli } from "../support/serve.ts";

test("doctor tries a search, and names SearXNG's limiter", async () => {
  const web = await startWeb({ pages: {}, limiter: true });
  onTestFinished(web.close);
  const files = { "troupe.yaml": "sandbox: { kind: off }" };
  const env = { SEARXNG_URL: web.url, TROUPE_EMBEDDED_MODEL: undefined };
  const { code, stdout } = await runCli(["doctor"], { env, files });
  expect(stdout).toMatch(/✗ Search .*429.*SearXNG's limiter.*pass_ip.*settings\.yml\.\n/);
  expect(code).toBe(1);
});
