import { getEventListeners } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { McpSettings } from "../../../src/config/settings.ts";
import { withProxy } from "../../../src/http/proxy.ts";
import type { ToolGroup, ToolResult } from "../../../src/team/tool.ts";
import { createMcpServers } from "../../../src/tools/mcp/index.ts";
import { startTracker, stdioTracker } from "../../servers/mcp/index.ts";
import { startWeb } from "../../servers/web/index.ts";

const signal = new AbortController().signal;

function overStdio() {
  const folder = mkdtempSync(join(tmpdir(), "troupe-mcp-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return stdioTracker({ file: join(folder, "tracker.jsonl"), probes: true });
}

async function overHttp(options = {}) {
  const tracker = await startTracker({ probes: true, token: "right-token-123", ...options });
  onTestFinished(tracker.close);
  return tracker;
}

function open(settings: object, approval = false) {
  const servers = createMcpServers({ tracker: { ...settings, approval } as McpSettings });
  onTestFinished(servers.close);
  return servers;
}

function toolsOf(group: ToolGroup) {
  if ("off" in group) throw new Error(group.off);
  return group.tools;
}

async function call(group: ToolGroup, name: string, args = {}, stop = signal) {
  const tool = toolsOf(group).find((each) => each.name.startsWith(`tracker_${name}`));
  return (await tool?.run(args, { signal: stop })) as ToolResult;
}

async function processOf(group: ToolGroup) {
  return (await call(group, "process")).data as { pid: number; env: string[] };
}

describe.each([
  ["stdio", overStdio],
  ["Streamable HTTP", () => overHttp()],
  ["SSE", () => overHttp({ sse: true })],
])("over %s", (_name, start) => {
  test("one connection lists every page of tools in order, and calls them", async () => {
    const tracker = await start();
    const servers = open(tracker.settings, true);
    expect(tracker.count("connected")).toBe(0);
    const [group] = await Promise.all([
      servers.group("tracker", signal),
      servers.group("tracker", signal),
    ]);
    expect(toolsOf(group).map((tool) => [tool.name, tool.repeatable, tool.approval])).toEqual([
      ["tracker_create_ticket", false, true],
      [expect.stringMatching(/^tracker_echo_result_\w{8}$/), true, true],
      ["tracker_list_tickets", true, true],
      ["tracker_process", false, true],
      ["tracker_wait", false, true],
    ]);
    expect(toolsOf(group)[2]?.parameters).toEqual({ type: "object", properties: {} });

    expect(await call(group, "create_ticket", { title: "Bug" })).toEqual({
      text: "Created T-1: Bug",
    });
    expect(await call(group, "create_ticket", { title: 7 })).toEqual({
      failed: true,
      text: expect.stringContaining("title must be a string. Check the arguments"),
    });
    const error = { isError: true, content: [{ type: "text", text: "No such project." }] };
    expect(await call(group, "echo", error)).toEqual({ failed: true, text: "No such project." });
    expect(await call(group, "list_tickets")).toEqual({ text: "T-1: Bug" });
    expect(tracker.tickets()).toEqual(["Bug"]);
    expect(tracker.count("connected")).toBe(1);
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });

  test("an abort cancels the call on the server, and the connection stays", async () => {
    const tracker = await start();
    const group = await open(tracker.settings).group("tracker", signal);
    const stop = new AbortController();
    const waiting = call(group, "wait", {}, stop.signal);
    await expect.poll(() => tracker.count("waiting")).toBe(1);
    stop.abort(new Error("stopped"));
    await expect(waiting).rejects.toThrow("stopped");
    await expect.poll(() => tracker.count("cancelled")).toBe(1);
    await expect(call(group, "create", { title: "Late" }, stop.signal)).rejects.toThrow("stopped");
    expect(await call(group, "list_tickets")).toEqual({ text: "No tickets." });
    expect(tracker.count("connected")).toBe(1);
  });
});

describe("a stdio server", () => {
  test("sees its own variables and none of our tokens, and ends with close", async () => {
    vi.stubEnv("SLACK_BOT_TOKEN", "xoxb-test");
    onTestFinished(() => void vi.unstubAllEnvs());
    const servers = open(overStdio().settings);
    const group = await servers.group("tracker", signal);
    const { pid, env } = await processOf(group);
    expect(env).toEqual(expect.arrayContaining(["PATH", "TRACKER_FILE"]));
    expect(env).not.toContain("SLACK_BOT_TOKEN");

    await servers.close();
    expect(() => process.kill(pid, 0)).toThrow("ESRCH");
    expect((await call(group, "list_tickets")).text).toContain("was not sent");
    expect(await servers.group("tracker", signal)).toHaveProperty("off");
  });

  test("gets the proxy, unless it names its own", async () => {
    const { settings } = overStdio();
    const servers = open({ ...settings, env: { ...settings.env, NO_PROXY: "own.test" } });
    const proxy = { https: new URL("http://proxy.test"), http: undefined, bypass: [] };
    const { env } = await processOf(await withProxy(proxy, () => servers.group("tracker", signal)));
    expect(env.filter((name) => /proxy/i.test(name)).sort()).toEqual([
      "HTTPS_PROXY",
      "NO_PROXY",
      "https_proxy",
    ]);
  });

  test("that dies in a call is started again, and the call is not resent", async () => {
    const tracker = overStdio();
    const group = await open(tracker.settings).group("tracker", signal);
    const { pid } = await processOf(group);
    const waiting = call(group, "wait");
    await expect.poll(() => tracker.count("waiting")).toBe(1);
    process.kill(pid, "SIGKILL");
    expect(await waiting).toEqual({
      failed: true,
      text: expect.stringContaining("Outcome unknown"),
    });
    expect((await processOf(group)).pid).not.toBe(pid);
    expect(tracker.count("waiting")).toBe(1);
  });

  test("that is missing is off", async () => {
    const servers = open({ command: join(import.meta.dirname, "absent"), args: [], env: {} });
    expect(await servers.group("tracker", signal)).toEqual({
      off: expect.stringMatching(/absent" was not found\. Check mcp\.tracker/),
    });
  });

  test("that exits is off with its last words, less its secrets", async () => {
    const script = "console.error('Bad key', process.env.KEY); process.exit(1)";
    const env = { KEY: "secret-key-123" };
    const servers = open({ command: process.execPath, args: ["-e", script], env });
    expect(await servers.group("tracker", signal)).toEqual({
      off: expect.stringContaining("Bad key [hidden]"),
    });
  });
});

describe.each([
  ["Streamable HTTP", false],
  ["SSE", true],
])("a server on %s", (_name, sse) => {
  test("that dies in a call is off until it is back, and the call is not resent", async () => {
    const first = await overHttp({ sse });
    const servers = open(first.settings);
    const group = await servers.group("tracker", signal);
    const waiting = call(group, "wait");
    await expect.poll(() => first.count("waiting")).toBe(1);
    await first.close();
    expect(await waiting).toEqual({
      failed: true,
      text: expect.stringContaining("Outcome unknown"),
    });
    expect(await servers.group("tracker", signal)).toEqual({
      off: expect.stringContaining("is not available"),
    });
    expect((await call(group, "create", { title: "Lost" })).text).toContain("was not sent");

    const second = await overHttp({ sse, port: first.port });
    expect(toolsOf(await servers.group("tracker", signal))).toHaveLength(5);
    expect([second.count("waiting"), second.tickets()]).toEqual([0, []]);
  });

  test("that restarts between calls gets the next call once", async () => {
    const first = await overHttp({ sse });
    const group = await open(first.settings).group("tracker", signal);
    await first.close();
    const second = await overHttp({ sse, port: first.port });
    expect(await call(group, "create", { title: "Next" })).toEqual({ text: "Created T-1: Next" });
    expect(second.tickets()).toEqual(["Next"]);
  });
});

test("a refused token is reported, not repeated", async () => {
  const { settings } = await overHttp();
  const servers = open({ ...settings, headers: { authorization: "Bearer wrong-token-456" } });
  expect(await servers.group("tracker", signal)).toEqual({
    off: expect.stringContaining("HTTP 401 Refused: [hidden]. Check mcp.tracker"),
  });
});

test("a server that never answers holds up neither an abort nor close", async () => {
  const stop = new AbortController();
  const web = await startWeb({ pages: { "/mcp": () => stop.abort(new Error("stopped")) } });
  onTestFinished(web.close);
  const servers = open({ url: `${web.url}/mcp`, headers: {} });
  const patient = servers.group("tracker", signal);
  await expect(servers.group("tracker", stop.signal)).rejects.toThrow("stopped");
  await servers.close();
  expect(await patient).toEqual({ off: expect.stringContaining("Troupe is stopping") });
});

test.each(["jira", "constructor"])("the unknown name %s is told the known ones", async (name) => {
  expect(await open(overStdio().settings).group(name, signal)).toEqual({
    off: `No MCP server is named "${name}". Add it under mcp in troupe.yaml, or use one of tracker.`,
  });
});
