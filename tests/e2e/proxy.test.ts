/** No name under .test can be resolved, so the proxy is the only way to any of these servers. */
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startDiscord } from "../servers/discord/index.ts";
import { startGitHub } from "../servers/github/index.ts";
import { startPlainMcp } from "../servers/mcp/plain.ts";
import type { RealPlatformServer } from "../servers/platform.ts";
import { startProxy, type TestProxy } from "../servers/proxy/index.ts";
import { startSlack } from "../servers/slack/index.ts";
import { startWeb, type Web } from "../servers/web/index.ts";
import {
  Launched,
  makeFolder,
  removeFolder,
  runCli,
  type Serve,
  type Setting,
  startServe,
} from "../support/serve.ts";
import { Conversation, textFile } from "./conversation.ts";
import { calls, type ScriptedModel, startScriptedModel } from "./script.ts";

const PASSWORD = "open-s@same";
const TEAM = `name: desk
supervisor: sop
roles:
  - name: Clerk
    watch: [UserRequirement]
    actions: [{ name: Look, tools: [search, fetch, files, "mcp:odd"] }]
`;
const ODD_TOOLS = [
  { name: "tag", inputSchema: { type: "object", properties: { tags: { type: "array" } } } },
  { name: "scalar", inputSchema: { type: "string" } },
];

let servers: { close(): Promise<void> }[];
let chats: RealPlatformServer[];
let channels: Map<string, { channel: string }>;
let model: ScriptedModel;
let web: Web;
let proxy: TestProxy;
let setting: (more?: object, via?: string) => Setting;
let repo: object;
let routes: Record<string, string>;
let serve: Serve;

beforeAll(async () => {
  const [slack, discord, github] = await Promise.all([startSlack(), startDiscord(), startGitHub()]);
  const mcp = await startPlainMcp(ODD_TOOLS);
  model = await startScriptedModel();
  web = await startWeb({
    pages: { "/apples": "<title>Apples</title>150 tonnes", "/v1/traces": "" },
  });
  routes = {
    "slack.test": slack.env.SLACK_API_URL,
    "discord.test": discord.env.DISCORD_API_URL,
    "model.test": model.env.OPENAI_BASE_URL,
    "github.test": github.apiUrl,
    "mcp.test": mcp.settings.url,
    "search.test": web.url,
    "news.test": web.url,
    "traces.test": web.url,
  };
  proxy = await startProxy(routes, { login: { user: "ada", password: PASSWORD } });
  slack.publishAt("https://slack.test");
  discord.world.origin = "https://discord.test";
  chats = [slack, discord];
  servers = [...chats, github, mcp, model, web, proxy];
  channels = new Map(chats.map((chat) => [chat.name, chat.addChannel()]));
  github.seed("acme/shop", { "README.md": "A shop" });
  repo = { url: "https://github.test/acme/shop.git", token: github.token };

  const settings = {
    teams: ["./desk.yaml"],
    access: { discord: { teams: ["desk"] } },
    web: { trustProxy: true, search: { provider: "searxng", url: "https://search.test" } },
    mcp: {
      odd: {
        url: "https://mcp.test/mcp",
        channels: [...channels.values()].map(({ channel }) => channel),
      },
    },
  };
  setting = (more = {}, via = proxy.url) => ({
    servers: [...chats, model, proxy],
    env: {
      HTTPS_PROXY: undefined,
      HTTP_PROXY: undefined,
      SLACK_API_URL: "https://slack.test/api/",
      DISCORD_API_URL: "https://discord.test/api",
      OPENAI_BASE_URL: "https://model.test/v1",
      OTEL_EXPORTER_OTLP_ENDPOINT: "https://traces.test",
      OTEL_BSP_SCHEDULE_DELAY: "50",
    },
    files: {
      ".env": `https_proxy=${via}`,
      "troupe.yaml": JSON.stringify({ ...settings, ...more }),
      "desk.yaml": TEAM,
    },
  });
  serve = await startServe(setting());
});
afterAll(async () => {
  await serve?.close();
  await Promise.all(servers.map((server) => server.close()));
});

test.concurrent.each(["slack", "discord"])("a team with tools finishes on %s", async (name) => {
  const chat = chats.find((each) => each.name === name);
  const part = model.cast({
    Clerk: [
      calls("web_search", { query: "apples" }),
      calls("fetch_page", { url: "https://news.test/apples" }),
      calls("odd_tag", { tags: ["fruit"] }),
      calls("write_file", { path: "note.txt", content: "150 tonnes" }),
      `Noted. The password is ${PASSWORD}`,
    ],
  });
  const talk = new Conversation(chat, part);
  talk.thread = channels.get(name);
  await talk.start("team=desk", { files: [textFile("brief.txt", "Count the orchard")] });
  await talk.closing();

  const [first, ...later] = part.requests("Clerk");
  expect(first.text).toContain("Count the orchard");
  expect(later.slice(0, 3).map(({ last }) => last)).toEqual([
    expect.stringContaining("1. Apples"),
    expect.stringContaining("150 tonnes"),
    expect.stringContaining('tag {"tags":["fruit"]}'),
  ]);
  expect(Buffer.from((await talk.file("note.txt")).bytes).toString()).toBe("150 tonnes");
  expect(talk.speeches()).toContain("Clerk: Noted. The password is [redacted]");
  expect(talk.matching('left out: "scalar"')).toHaveLength(1);
  await talk.until(() => web.requests.includes("/v1/traces"), "the spans");
  expect([...chat.violations, ...model.violations]).toEqual([]);
});

test("both platforms come back after the proxy has turned them away for a while", async () => {
  const allowed = { ...routes };
  const asked = proxy.seen.length;
  const hosts = ["slack.test", "discord.test"];
  for (const host of hosts) delete routes[host];
  for (const chat of chats) chat.dropSockets({ resumable: true });
  const tries = (host: string) =>
    proxy.seen.slice(asked).filter((each) => each.startsWith(host)).length;
  await expect.poll(() => Math.min(...hosts.map(tries)), { timeout: 60_000 }).toBeGreaterThan(1);
  Object.assign(routes, allowed);
  await serve.process.printed("Connected to Slack again");
  const answers = chats.map(async (chat) => {
    const talk = new Conversation(chat, model.cast());
    talk.thread = channels.get(chat.name);
    await talk.start("team=desk");
    await talk.closing();
    return talk.speeches();
  });
  expect(await Promise.all(answers)).toEqual([["Clerk: Clerk, take 1"], ["Clerk: Clerk, take 1"]]);
});

test("doctor clones, searches and lists tools through it", async () => {
  const barred = { ...repo, url: "https://barred.test/acme/shop.git" };
  const { stdout } = await runCli(["doctor"], {
    ...setting({ repos: { shop: repo, barred }, sandbox: { kind: "off" } }),
  });
  expect(stdout).toContain("shop is cloned");
  expect(stdout).toContain("would not connect to barred.test (403). Have it allow that host");
  expect(stdout).toContain("A trial search was answered");
  expect(stdout).toMatch(/odd offers 1 tool.*left out: "scalar"/s);
});

test("doctor names a proxy that refuses the login, for each service, and not its password", async () => {
  const { origin } = new URL(proxy.url);
  const wrong = origin.replace("//", "//ada:hunter2222@");
  const { stdout, stderr } = await runCli(
    ["doctor"],
    setting({ repos: { shop: repo }, sandbox: { kind: "off" } }, wrong),
  );
  for (const subject of ["Slack", "Discord", "Model", "Search", "MCP", "Repository"]) {
    expect(stdout).toMatch(new RegExp(`${subject} .*proxy ${origin} refused the login \\(407\\)`));
  }
  expect(stdout + stderr).not.toContain("hunter2222");
});

test("the library uses it for a run, and leaves the program's own requests alone", async () => {
  const { marker } = model.cast({ Clerk: ["Counted."] });
  const program = `
    import { Team } from ${JSON.stringify(new URL("../../dist/app/index.js", import.meta.url))};
    const team = new Team().hire({ name: "Clerk", watch: ["UserRequirement"], actions: [{ name: "Count" }] });
    const dispatch = () => { throw new Error("its own dispatcher"); };
    globalThis[Symbol.for("undici.globalDispatcher.1")] = { dispatch };
    console.log((await team.run("count ${marker}")).status);
    console.log(await fetch("https://own.test/").catch(({ cause }) => cause.message));`;
  const cwd = makeFolder({ ".env": `HTTPS_PROXY=${proxy.url}`, "program.mjs": program });
  onTestFinished(() => removeFolder(cwd));
  const { stdout, stderr } = await new Launched([process.execPath, "program.mjs"], {
    ...setting(),
    cwd,
  }).ended;
  expect(stdout, stderr).toBe("finished\nits own dispatcher\n");
});

test("serve starts, and names a proxy that lets no WebSocket through", async () => {
  const [slack, discord] = await Promise.all([startSlack(), startDiscord()]);
  slack.publishAt("https://barred.test");
  discord.world.origin = "https://barred.test";
  servers.push(slack, discord);
  const barred = await startServe({ servers: [slack, discord, proxy] });
  onTestFinished(() => barred.close());
  const { origin } = new URL(proxy.url);
  await barred.process.printed(`the proxy ${origin} allows WebSockets`);
  await barred.process.printed(`the proxy ${origin} would not connect to barred.test`);
  expect((await barred.stop()).code).toBe(0);
});
