import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSettings } from "../../../src/app/settings.ts";
import { PROVIDERS } from "../../../src/config/providers.ts";
import { createModel } from "../../../src/models/served/index.ts";
import { settingName } from "../../../src/models/served/subject.ts";
import { faultsOf, folderWith } from "../folder.ts";

const load = (env: Record<string, string>, yaml = "") =>
  loadSettings({ cwd: folderWith({ "troupe.yaml": yaml }), env }).settings;

const KEYED = Object.values(PROVIDERS).flatMap(({ name, model, variables }) =>
  variables?.apiKey ? { name, model, variable: variables.apiKey } : [],
);

test.each(KEYED.map((provider, index) => ({ ...provider, index })))(
  "$name wins over all that follow it, and its model has a price",
  ({ index, variable, model }) => {
    const keys = KEYED.slice(index).map((each) => [each.variable, `key-${each.variable}`]);
    const { models, secrets } = load({ ...Object.fromEntries(keys), OLLAMA_HOST: "not a host" });
    expect(models.default).toMatchObject({ model, apiKey: `key-${variable}` });
    expect(secrets).toEqual(keys.map(([, key]) => key));
    const usage = { inputTokens: 1000, outputTokens: 1000 };
    expect(createModel("default", models.default).cost(usage)).toBeGreaterThan(0);
  },
);

test("the file wins over TROUPE_MODEL, which wins over the provider's default", () => {
  const env = { GEMINI_API_KEY: "g", TROUPE_MODEL: "named" };
  expect(load(env).models.default.model).toBe("named");
  expect(load(env, "models: { default: written }").models.default).toEqual({
    model: "written",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai/",
    apiKey: "g",
    overrides: ["model"],
  });
  expect(load({ TROUPE_MODEL: "named" }).models).toEqual({});
});

test.each([
  ["", ["TROUPE_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY"]],
  ["models: { default: m }", ["OPENAI_BASE_URL", "OPENAI_API_KEY"]],
  ["models: { default: { model: m, apiKey: own } }", ["OPENAI_BASE_URL"]],
  [
    'models: { default: { model: m, baseUrl: "https://api.anthropic.com/v1" } }',
    ["ANTHROPIC_API_KEY"],
  ],
  ['models: { default: { model: m, baseUrl: "https://other.test/v1" } }', []],
])("with the file %j, errors suggest only %j", (yaml, variables) => {
  const model = load({ OPENAI_API_KEY: "o" }, yaml).models.default;
  const names = ["model", "baseUrl", "apiKey"].map((key) => settingName("default", model, key));
  expect(names.join().match(/[A-Z_]{5,}/g) ?? []).toEqual(variables);
});

test("each key goes to its own provider alone", () => {
  const yaml = `models:
    claude: { model: c, baseUrl: "https://api.anthropic.com/v1" }
    other: { model: m, baseUrl: "https://other.test/v1" }`;
  const { models } = load({ OPENAI_API_KEY: "o", ANTHROPIC_API_KEY: "a" }, yaml);
  expect(Object.values(models).map(({ apiKey }) => apiKey)).toEqual(["o", "a", undefined]);
});

test.each(["http://gate.test/claude", "http://gate.test/claude/", "http://gate.test/claude/v1"])(
  "ANTHROPIC_BASE_URL=%s gets Anthropic's key, workspace and API",
  (ANTHROPIC_BASE_URL) => {
    const env = { ANTHROPIC_BASE_URL, ANTHROPIC_API_KEY: "a", ANTHROPIC_WORKSPACE_ID: "w" };
    const server = {
      baseUrl: "http://gate.test/claude/v1",
      apiKey: "a",
      provider: "anthropic",
      headers: { "anthropic-workspace-id": "w" },
    };
    expect(load(env).models.default).toMatchObject(server);
    const yaml = "models: { claude: { model: c, api: anthropic } }";
    const { models } = load({ ...env, OPENAI_API_KEY: "o" }, yaml);
    expect(models.claude).toMatchObject(server);
    expect(models.default).toEqual({ model: "gpt-6.1-sol", apiKey: "o" });
    expect(load({ ANTHROPIC_BASE_URL }).models).toEqual({});
  },
);

test("a model's headers are secrets, and a bad one is refused without being shown", async () => {
  const read = (headers: string) => load({}, `models: { a: { model: m, headers: ${headers} } }`);
  const { models, secrets } = read("{ X-Team: Bearer abc }");
  expect([models.a.headers, secrets]).toEqual([{ "x-team": "Bearer abc" }, ["Bearer abc", "abc"]]);
  const faults = await faultsOf(() => read('{ X-Team: "two\\nlines", "a b": c }'));
  expect(faults).toMatch(/headers has a name that no header can have/);
  expect(faults).toMatch(/headers.X-Team must be one line/);
  expect(faults).not.toContain("lines");
});

test.each([
  ["box", "http://box:11434/v1"],
  ["box:1234", "http://box:1234/v1"],
  [":1234", "http://127.0.0.1:1234/v1"],
  ["0.0.0.0", "http://127.0.0.1:11434/v1"],
  ["::1", "http://[::1]:11434/v1"],
  ["[::]:1234", "http://[::1]:1234/v1"],
  ["http://box", "http://box/v1"],
  ["https://box/ollama/", "https://box/ollama/v1"],
  ["box/ollama", "http://box:11434/ollama/v1"],
  ["http://box:11434/v1/", "http://box:11434/v1"],
  [' "box" ', "http://box:11434/v1"],
])("OLLAMA_HOST=%s", (OLLAMA_HOST, baseUrl) => {
  expect(load({ OLLAMA_HOST }).models.default).toEqual({
    model: "qwen3:8b",
    baseUrl,
    provider: "ollama",
  });
});

test.each([
  [{ OLLAMA_HOST: "ftp://box" }, /OLLAMA_HOST is "ftp:\/\/box". Use a host/],
  [{ OLLAMA_HOST: "box:99999" }, /OLLAMA_HOST is "box:99999"/],
  [{ TROUPE_CONSOLE_PORT: "70000" }, /"70000". Use a whole number from 0 to 65535/],
  [{ TROUPE_CONSOLE_HOST: "127.0.0.1:80" }, /no http:\/\/ and no port/],
])("refuses %o", async (env, expected) => {
  expect(await faultsOf(() => load(env))).toMatch(expected);
});

test("the console's address", () => {
  const env = { TROUPE_CONSOLE_HOST: "[::1]", TROUPE_CONSOLE_PORT: "0" };
  expect(load(env).console).toEqual({ host: "::1", port: 0 });
});

test("the embedded model is a name, a path or off", () => {
  const cwd = folderWith({ "etc/my.yaml": "embedded: ./own.gguf", "models/a.gguf": "" });
  const read = (TROUPE_EMBEDDED_MODEL: string, file?: string) =>
    loadSettings({ cwd, file, env: { TROUPE_EMBEDDED_MODEL } }).settings.embedded;
  expect(read("OFF")).toEqual({ enabled: false });
  expect(read("maker/model")).toEqual({ enabled: true, model: "maker/model" });
  expect(read("models/a.gguf").model).toBe(join(cwd, "models/a.gguf"));
  expect(read("off", "etc/my.yaml")).toEqual({ enabled: true, model: join(cwd, "etc/own.gguf") });
});

test("the hub's token is a secret", () => {
  const { embedded, secrets } = load({ HF_ENDPOINT: "https://hub.test", HF_TOKEN: "hf-1" });
  expect(embedded).toEqual({ enabled: true, hubUrl: "https://hub.test", hubToken: "hf-1" });
  expect(secrets).toEqual(["hf-1"]);
});

test("embeddings come from a server, which gets only its own key, or from this machine", async () => {
  const read = (value: string) => load({ OPENAI_API_KEY: "o" }, `embeddings: ${value}`).embeddings;
  expect(read("")).toBeUndefined();
  expect(read("small")).toEqual({ model: "small", apiKey: "o", local: false });
  expect(read("{ model: m, baseUrl: 'https://other.test' }")?.apiKey).toBeUndefined();
  expect(read("{ model: maker/m, local: true }")).toEqual({ model: "maker/m", local: true });
  const mixed = await faultsOf(() => read("{ model: m, local: true, apiKey: k }"));
  expect(mixed).toMatch(/embeddings.apiKey is for a server, but local is true/);
});
