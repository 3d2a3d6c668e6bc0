import { describe, expect, test, vi } from "vitest";
import { serve } from "../harness.ts";

describe.each([
  ["chat", "gpt-5-mini", {}, "OPENAI_CUSTOM_HEADERS"],
  ["anthropic", "claude-sonnet-5-5", { dialect: "anthropic" }, "ANTHROPIC_CUSTOM_HEADERS"],
] as const)("over the %s API", (api, model, options, variable) => {
  const settings = { api, model, headers: { "x-gateway": "gateway-secret" } };
  const path = api === "chat" ? "/chat/completions" : "/messages";
  const redirect = (location: string) => ({ status: 307, body: "", headers: { location } });

  test("a redirect takes no key or header to another server", async () => {
    const { server: other } = await serve(["Hi"], settings, options);
    const { ask } = await serve([redirect(other.url + path)], settings, options);
    await expect(ask()).rejects.toMatchObject({
      fault: "setup",
      billed: false,
      message: expect.stringContaining(
        `\`models.coder.baseUrl\`. (to ${new URL(other.url).origin})`,
      ),
    });
    expect([...other.requests, ...other.refused]).toEqual([]);
  });

  test("a redirect within the server is followed", async () => {
    const { ask } = await serve([redirect(`/v1${path}`), "Hi"], settings, options);
    expect((await ask()).text).toBe("Hi");
  });

  test("headers that the environment has for the vendor's SDK are not sent", async () => {
    vi.stubEnv(variable, "X-Other: another-key\nAuthorization: Bearer another-key");
    const { ask, server } = await serve(["Hi"], settings, options);
    await ask();
    const { headers } = server.requests[0];
    expect(headers.authorization).toBe(`Bearer ${server.env.OPENAI_API_KEY}`);
    expect(JSON.stringify(headers)).not.toContain("another-key");
  });
});
