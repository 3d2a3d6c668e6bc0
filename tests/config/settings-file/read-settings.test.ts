import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { loadSettings } from "../../../src/app/settings.ts";
import { faultsOf, folderWith } from "../folder.ts";

function load(yaml: string | Uint8Array, env = {}) {
  return loadSettings({ cwd: folderWith({ "troupe.yaml": yaml }), env }).settings;
}

describe("the environment", () => {
  test("with nothing set there are defaults and no model", () => {
    const cwd = folderWith({ ".env/bin/python": "" });
    const { settings, file } = loadSettings({ cwd, env: { PORT: "unused without Slack" } });
    const none = { servers: [], users: [], groups: [], channels: [], admins: [], teams: [] };
    expect(file).toBeUndefined();
    expect(settings).toEqual({
      models: {},
      embedded: { enabled: true },
      console: { host: "127.0.0.1" },
      teams: [],
      defaultTeam: "dev",
      budget: { run: 3, user: 10, day: 50 },
      access: { slack: { ...none, steer: "anyone" }, discord: { ...none, steer: "owners" } },
      audiences: {
        slack: { hasServers: false, isPublic: false },
        discord: { hasServers: true, isPublic: false },
      },
      platforms: {},
      limits: { runs: 20, messagesPerMinute: 60 },
      liveReplies: true,
      dataDir: join(cwd, ".troupe"),
      repos: {},
      routines: [],
      mcp: {},
      sandbox: {
        kind: "auto",
        registries: [],
        read: [],
        timeoutMs: 600_000,
        memoryMb: 2048,
        diskMb: 2048,
      },
      web: { hosts: [] },
      approval: [],
      secrets: [],
    });
  });

  test(".env fills what the real environment lacks, and changes neither", () => {
    const saved =
      "\uFEFFOPENAI_API_KEY = key-1 \r\nstray\r\nexport TROUPE_MODEL=a\r\ndiscord_token=d\r\n";
    const env = { TROUPE_MODEL: "b" };
    const { settings } = loadSettings({ cwd: folderWith({ ".env": saved }), env });
    expect(settings.models).toEqual({ default: { model: "b", apiKey: "key-1" } });
    expect(settings.platforms.discord).toEqual({ token: "d" });
    expect(env).toEqual({ TROUPE_MODEL: "b" });
    expect(process.env.DISCORD_TOKEN).not.toBe("d");
  });

  test.each([
    [{ SLACK_PORT: "0", PORT: "81" }, 0],
    [{ PORT: "81" }, 81],
    [{}, 3000],
  ])("Slack's port with %o", (ports, port) => {
    const { platforms } = load("", {
      SLACK_BOT_TOKEN: "xoxb-1",
      SLACK_SIGNING_SECRET: "s",
      ...ports,
    });
    expect(platforms.slack).toEqual({ botToken: "xoxb-1", signingSecret: "s", port });
  });

  test("search follows from its variable, unless the file chooses", () => {
    const env = { TAVILY_API_KEY: "t", SEARXNG_URL: "http://127.0.0.1:1" };
    expect(load("", env).web.search).toEqual({ provider: "tavily", apiKey: "t" });
    const searxng = { provider: "searxng", url: env.SEARXNG_URL };
    expect(load("web: { search: SearXNG }", env).web.search).toEqual(searxng);
    expect(load("", { SEARXNG_URL: env.SEARXNG_URL }).web.search).toEqual(searxng);
  });

  test.each([
    ["SLACK_BOT_TOKEN=xoxb-hunter2", /^\.env:1: .*SLACK_APP_TOKEN.*SLACK_SIGNING_SECRET/],
    ["\nSLACK_APP_TOKEN=xapp-hunter2", /^\.env:2: .*SLACK_BOT_TOKEN is not/],
    ["SLACK_BOT_TOKEN=xapp-hunter2\nSLACK_APP_TOKEN=xoxb-hunter2", /:1: .*swapped\?\n.*:2: /],
    ["DISCORD_TOKEN=“hunter2”", /DISCORD_TOKEN has a space, a quotation mark/],
    ["OPENAI_API_KEY hunter2", /Write this line as OPENAI_API_KEY=value/],
    ["OPENAI_BASE_URL=localhost:11434", /"localhost:11434". Use an address/],
    ["TROUPE_DATABASE_URL=mysql://me:hunter2@db/x", /TROUPE_DATABASE_URL.*postgres/],
  ])("refuses %j", async (saved, expected) => {
    const cwd = folderWith({ ".env": saved });
    const message = await faultsOf(() => loadSettings({ cwd, env: {} }));
    expect(message).toMatch(expected);
    expect(message).not.toContain("hunter2");
  });
});

describe("the settings file", () => {
  test("OPENAI_API_KEY goes only to its own server", () => {
    const yaml = `models:
      plain: small
      same: { model: m, baseUrl: "https://proxy.test/v1/" }
      other: { model: m, baseUrl: "https://api.openai.com/v1" }
      written: { model: m, baseUrl: "https://other.test", apiKey: "\${OPENAI_API_KEY}" }`;
    const baseUrl = "https://proxy.test/v1";
    const { models } = load(yaml, { OPENAI_API_KEY: "k", OPENAI_BASE_URL: baseUrl });
    expect(models.default).toEqual({ model: "gpt-6.1-sol", baseUrl, apiKey: "k" });
    expect(models.plain).toEqual({ model: "small", baseUrl, apiKey: "k" });
    const keys = [models.same.apiKey, models.other.apiKey, models.written.apiKey];
    expect(keys).toEqual(["k", undefined, "k"]);
  });

  test.each([
    ["budget: { run: $20 }", { run: 20, user: 20, day: 50 }],
    ["budget: 80", { run: 80, user: 80, day: 80 }],
    ["budget: { run: 20, user: 2.50 }", { run: 20, user: 2.5, day: 50 }],
  ])("%s", (yaml, budget) => {
    expect(load(yaml).budget).toEqual(budget);
  });

  test("paths start from the file that --config names", () => {
    const yaml = "teams: t.yaml\ndataDir: state\nrepos: { a: ../a, b: 'git@host:b.git' }";
    const cwd = folderWith({ "etc/my.yml": yaml, "etc/t.yaml": "" });
    expect(loadSettings({ cwd, file: "etc/my.yml", env: {} }).settings).toMatchObject({
      teams: [join(cwd, "etc/t.yaml")],
      dataDir: join(cwd, "etc/state"),
      repos: { a: { url: join(cwd, "a") }, b: { url: "git@host:b.git" } },
    });
  });

  test("ids, branches and shell text keep every character", () => {
    const yaml = `repos:
      a:
        url: /a
        channels: [1234567890123456789, C1]
        branch: 1.10
        test: echo $\${HOME} $PWD \${UNSET:-x}
        env: { CI: 1, ZIP: 007 }`;
    expect(load(yaml).repos.a).toMatchObject({
      channels: ["1234567890123456789", "C1"],
      branch: "1.10",
      test: "echo ${HOME} $PWD x",
      env: { CI: "1", ZIP: "007" },
    });
  });

  test("whatever a variable holds stays text", () => {
    const cwd = folderWith({ "troupe.yaml": "mcp:\n  a:\n    command: a\n    args: x${V}x" });
    const text = fc.string({ unit: fc.constantFrom(..."a\n:#'\"{}[]$&*, ", "${V}") });
    const property = fc.property(
      text.filter((it) => it.trim() !== ""),
      (V) => {
        const { mcp } = loadSettings({ cwd, env: { V } }).settings;
        expect(mcp.a).toMatchObject({ args: [`x${V.trim()}x`] });
      },
    );
    fc.assert(property, { seed: 1, numRuns: 50 });
  });

  const clean = "sandbox:\n  kind: docker\n  timeout: 90s\n  memory: 1.5GB\napproval: [shell]\n";
  const utf16 = () => Buffer.from(`\uFEFF${clean}`, "utf16le");
  test.each([
    ["clean", clean],
    ["BOM and CRLF", `\uFEFF${clean.replaceAll("\n", "\r\n")}`],
    ["CR", clean.replaceAll("\n", "\r")],
    ["UTF-16LE", utf16()],
    ["UTF-16BE", utf16().swap16()],
    ["upper case", clean.toUpperCase()],
    ["non-breaking spaces", clean.replaceAll(" ", "\u00a0")],
    ["full-width letters", clean.replace("docker", "ｄｏｃｋｅｒ")],
    ["stray spaces", clean.replace("docker", '" docker "').replace("90s", "1.5 min ")],
    ["a merge key", clean.replace("kind: docker", "<<: { kind: docker }")],
  ])("reads a file saved with %s", (_name, yaml) => {
    expect(load(yaml)).toMatchObject({
      sandbox: { kind: "docker", timeoutMs: 90_000, memoryMb: 1536 },
      approval: ["shell"],
    });
  });

  test("lists every secret, and nothing else", () => {
    const yaml = stringify({
      models: { a: { model: "m", apiKey: "model-key", baseUrl: "https://me:p%40ss@a.test" } },
      repos: { a: { url: "https://url-token@a.test/a", token: "git", setupEnv: { N: "npm" } } },
      mcp: {
        a: { url: "https://a.test/?api_key=query&page=1", headers: { A: "Bearer header" } },
        b: {
          command: "b",
          args: ["--token", "arg"],
          env: { API_TOKEN: "env", MAX_TOKENS: "9", GIT_AUTHOR_NAME: "Bot" },
        },
      },
    });
    const secrets = ["model-key", "p%40ss", "p@ss", "url-token", "git", "npm", "query", "discord"];
    expect(load(yaml, { DISCORD_TOKEN: "discord" }).secrets.sort()).toEqual(
      [...secrets, "Bearer header", "header", "arg", "env"].sort(),
    );
  });
});

describe("wrong settings", () => {
  test("are all told at once, in the order of the file", async () => {
    const yaml = "sandbox: dokcer\nbudget:\n  run: 2,50\nmodels:\n  a:\n    model: ${NAME}\n";
    expect((await faultsOf(() => load(yaml))).split("\n")).toEqual([
      'troupe.yaml:1: sandbox is "dokcer". Did you mean docker? Choose one of auto, docker, podman, host, off.',
      'troupe.yaml:3: budget.run is "2,50". Use dollars above 0, with a point for cents and no comma, such as 2.50.',
      "troupe.yaml:6: models.a.model uses ${NAME}, which is not set. Set NAME in .env.",
    ]);
  });

  test.each([
    ["\nbugdet: 3", /:2: .*unknown key "bugdet". Did you mean budget\?/],
    ["budget: { run: 2,50 }", /number with a comma/],
    ["budget: { run: -1 }", /"-1". Use dollars above 0/],
    ["budget: { run: .inf }", /".inf"/],
    ["budget: 1\nbudget: 2", /:2: budget is set twice/],
    ["budget: 1\nBudget: 2", /:2: budget is set twice/],
    ["retention: 30", /"30". Use a time with its unit/],
    ["limits: { messagesPerMinute: 0 }", /"0". Use a whole number from 1/],
    ["sandbox: { timeout: 10 }", /"10". Use a time with its unit/],
    ["sandbox: { memory: 2 }", /Use a size with its unit/],
    ["models: { a: { model: m, contextWindow: 128.000 } }", /"128.000". Use a whole number/],
    ["models: { a: { model: m, price: { input: 1 } } }", /price.output is missing/],
    ["models: { model: gpt-5 }", /belongs one level down/],
    ["models: { a: { model: m, apiKey:hunter2 } }", /"apiKey". Put a colon and a space/],
    ["models: { a: { model: m, baseUrl: 'ftp://me:hunter2@host' } }", /Use an address/],
    ["models: { a: { model: m, baseUrl: sk-hunter2 } }", /Use an address/],
    ["models: { a: { apiKey: ${KEY} } }", /put a variable in quotes/],
    ["discord:\n  token: 'hunter2' x", /:2: This is not valid YAML/],
    ["discord: hunter2", /must be made of "key: value" lines/],
    ["mcp: { a: { approval: true } }", /either a command or a url/],
    ["mcp: { a: { url: 'http://a.test', env: { A: b } } }", /only for a server with a command/],
    ["approval: mcp:nope", /"mcp:nope". Choose one of files/],
    ["repos: { a: { url: /a, path: ../b } }", /inside the repository/],
    ["repos: { a: { url: /a, channels: '#dev' } }", /channel's id/],
    ["web: { hosts: 'https://a.test' }", /Use a host name/],
    ["web: { search: tavily }", /TAVILY_API_KEY/],
    ["teams: [nope.yaml]", /There is no file nope.yaml/],
    ["budget:\n\trun: 1", /:2: .*tab/],
    ["```yaml\nbudget: 1\n```", /Markdown code fence/],
    ["budget: 1\n---\nbudget: 2", /second document/],
  ])("refuses %j", async (yaml, expected) => {
    const message = await faultsOf(() => load(yaml));
    expect(message).toMatch(/^troupe\.yaml:\d+: /);
    expect(message).toMatch(expected);
    expect(message).not.toContain("hunter2");
  });

  const doubling = Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`);
  test.each([
    ["size", `# ${"x".repeat(1024 * 1024)}`, /limit of 1 MB/],
    ["nesting", `teams: ${"[".repeat(100_000)}`, /nested more than/],
    ["alias count", `a: &a x\nb: [${"*a, ".repeat(201)}]`, /at most 200 aliases/],
    ["alias growth", ["a0: &a0 x", ...doubling].join("\n"), /aliases cannot be expanded/],
    ["encoding", Buffer.from("dataDir: café", "latin1"), /Save it again as UTF-8/],
  ])("refuses a file for its %s", async (_name, yaml, expected) => {
    expect(await faultsOf(() => load(yaml))).toMatch(expected);
  });

  test("a named file must exist, and two found files are one too many", async () => {
    const cwd = folderWith({ "troupe.yaml": "", "troupe.yml": "" });
    const missing = await faultsOf(() => loadSettings({ cwd, file: "x.yaml", env: {} }));
    expect(missing).toBe("x.yaml does not exist.");
    expect(await faultsOf(() => loadSettings({ cwd, env: {} }))).toMatch(/Keep one/);
  });
});

test("the default team is `any` once there is a default model, and otherwise `dev`", () => {
  const teamOf = (yaml, env = {}) =>
    loadSettings({ cwd: folderWith({ "troupe.yaml": yaml }), env }).settings.defaultTeam;
  expect(teamOf("", { OPENAI_API_KEY: "key" })).toBe("any");
  expect(teamOf("models: { default: m }")).toBe("any");
  expect(teamOf("models: { other: m }")).toBe("dev");
  expect(teamOf("models: { default: m }\ndefaultTeam: fix")).toBe("fix");
});
