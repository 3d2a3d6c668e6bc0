import { getRequestListener } from "@hono/node-server";
import { expect, onTestFinished, test } from "vitest";
import type { McpSettings } from "../../../src/config/settings.ts";
import type { Tool } from "../../../src/team/tool.ts";
import { createMcpServers } from "../../../src/tools/mcp/index.ts";
import { handler, script } from "../../servers/mcp/newest.mjs";
import { startPlainMcp } from "../../servers/mcp/plain.ts";
import { listen } from "../../servers/web/listen.ts";

const signal = new AbortController().signal;
const GOOD = { name: "good", inputSchema: { type: "object" } };

async function groupOf(settings: object) {
  const servers = createMcpServers({ odd: { ...settings, approval: false } as McpSettings });
  onTestFinished(servers.close);
  const group = await servers.group("odd", signal);
  const { tools = [], ...rest } = group as { tools?: Tool[]; leftOut?: string; off?: string };
  const run = (name: string, args = {}) =>
    tools.find((tool) => tool.name === `odd_${name}`)?.run(args, { signal });
  return { ...rest, tools, run };
}

async function plain(tools: unknown[], revision?: string) {
  const server = await startPlainMcp(tools, revision);
  onTestFinished(server.close);
  return groupOf(server.settings);
}

test.each(["2025-06-18", "2026-07-28"])(
  "in revision %s an odd tool is repaired, or alone left out and named",
  async (revision) => {
    const { tools, leftOut, run } = await plain(
      [
        GOOD,
        { name: "bare" },
        { name: "nulls", inputSchema: null, description: null, annotations: null },
        { name: "either", inputSchema: { anyOf: [{ properties: { id: { type: "string" } } }] } },
        { ...GOOD, name: "output", outputSchema: { type: "array", items: { $ref: "#/nowhere" } } },
        { name: "odata", inputSchema: { required: ["$top"], properties: { _top: {}, $top: {} } } },
        { name: "scalar", inputSchema: { type: "string" } },
        { ...GOOD, name: "task", execution: { taskSupport: "required" } },
        null,
      ],
      revision,
    );
    expect(tools.map(({ name }) => name.slice(4))).toEqual([
      "bare",
      "either",
      "good",
      "nulls",
      "odata",
      "output",
    ]);
    expect(leftOut).toBe(
      'The MCP server "odd" has tools that are left out: "", as it has no name; ' +
        '"scalar", as it takes no named arguments; "task", as it runs only as an MCP task.',
    );
    for (const name of ["bare", "good", "nulls", "output"]) {
      expect(await run(name)).toEqual({ text: `${name} {}` });
    }
    expect(tools[4]?.parameters).toMatchObject({ required: ["_top2"] });
    expect(await run("odata", { _top: 1, _top2: 2 })).toEqual({
      text: 'odata {"_top":1,"$top":2}',
    });
  },
);

test("a server of revision 2026-07-28 works over HTTP", async () => {
  const server = await listen(getRequestListener(handler.fetch, { overrideGlobalObjects: false }));
  onTestFinished(server.close);
  const { run } = await groupOf({ url: `http://${server.host}/mcp`, headers: {} });
  expect(await run("greet", { name: "Ada" })).toEqual({ text: "Hello, Ada" });
});

test("a server of revision 2026-07-28 works over stdio", async () => {
  const { run } = await groupOf({ command: process.execPath, args: [script], env: {} });
  expect(await run("greet", { name: "Ada" })).toEqual({ text: "Hello, Ada" });
});

test("a later revision is named", async () => {
  expect((await plain([GOOD], "2030-01-01")).off).toContain(
    "it speaks only MCP's revision 2030-01-01, and Troupe none after 2026-07-28.",
  );
});
