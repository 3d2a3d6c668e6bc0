import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { marked, type Token } from "marked";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { builtInTeams } from "../../src/bots/index.ts";
import { check } from "../../src/cli/check.ts";
import { folderWith } from "../config/folder.ts";

const ROOT = resolve(import.meta.dirname, "../..");
const DOCS = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
const PAGES = ["README.md", "bench/README.md", ...DOCS.map((name) => `docs/${name}`)];

function tokensOf(page: string) {
  const tokens: Token[] = [];
  const text = readFileSync(resolve(ROOT, page), "utf8");
  marked.walkTokens(marked.lexer(text), (token) => void tokens.push(token));
  return tokens;
}

/** As GitHub makes them. */
function anchorsOf(page: string) {
  return tokensOf(page)
    .flatMap((token) => (token.type === "heading" ? [token.text.toLowerCase()] : []))
    .map((text) => text.replace(/[^\p{L}\p{N} _-]/gu, "").replaceAll(" ", "-"));
}

function linksOf(page: string): string[] {
  return tokensOf(page)
    .flatMap((token) => (token.type === "link" || token.type === "image" ? [token.href] : []))
    .filter((href) => !URL.canParse(href));
}

test.each(PAGES)("every link and anchor of %s resolves", (page) => {
  const broken = linksOf(page).filter((href) => {
    const [path, anchor] = href.split("#");
    const target = path ? resolve(ROOT, dirname(page), path) : resolve(ROOT, page);
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test("every source file that the architecture page names exists", () => {
  const paths = tokensOf("docs/architecture.md")
    .flatMap((token) => (token.type === "codespan" ? [token.text] : []))
    .filter((text) => /^[\w-]+(\/[\w-]+)+\.ts$/.test(text))
    .map((path) => (path.startsWith("tests/") ? path : `src/${path}`));
  expect(paths).toContain("src/ports/chat.ts");
  expect(paths.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});

test.each(["team", "threads", "workspace"])(
  "%s imports in the architecture page's order",
  (top) => {
    const page = readFileSync(join(ROOT, "docs/architecture.md"), "utf8");
    const order = new RegExp(`^- \`${top}\`: (.+)`, "m").exec(page)[1].split(", ");
    const rank = (path) =>
      order.indexOf(path.includes("/") ? path.split("/")[0] : "the loose files");
    const files = readdirSync(join(ROOT, "src", top), { recursive: true, encoding: "utf8" });
    const wrong = files
      .filter((file) => file.endsWith(".ts"))
      .flatMap((file) =>
        [...readFileSync(join(ROOT, "src", top, file), "utf8").matchAll(/from "(\.[^"]+)"/g)]
          .map(([, path]) => join(dirname(file), path))
          .filter((path) => !path.startsWith("..") && (rank(path) < 0 || rank(path) > rank(file)))
          .map((path) => `${file} imports ${path}`),
      );
    expect(wrong).toEqual([]);
  },
);

/** Some examples show only a part of a team file. */
function completed(example) {
  if (example.actions) return { name: "team", roles: [{ name: "Role", ...example }] };
  if (!example.roles || example.name) return example;
  return { name: "team", roles: example.roles.map((role) => ({ actions: ["Act"], ...role })) };
}

const EXAMPLES = PAGES.flatMap((page) =>
  tokensOf(page).flatMap((token) =>
    token.type === "code" && token.lang === "yaml" ? [{ page, yaml: token.text }] : [],
  ),
);

test.each(EXAMPLES)("YAML example %#, in $page, is valid", async ({ yaml }) => {
  const example = parse(yaml);
  if (example.features) {
    const manifest = parse(readFileSync(join(ROOT, "config/slack-manifest.yaml"), "utf8"));
    for (const [section, fields] of Object.entries<object>(example)) {
      expect(manifest[section]).toMatchObject(
        Object.fromEntries(Object.keys(fields).map((key) => [key, expect.anything()])),
      );
    }
    return;
  }
  const variables = [...yaml.matchAll(/\$\{(\w+)/g)].map(([, name]) => name);
  const env = Object.fromEntries(
    variables.map((name) => [name, name.includes("SLACK") ? "xoxb-a-token" : "a-token"]),
  );
  const cwd = folderWith({
    "troupe.yaml": "models: { strong: gpt-5 }\nmcp: { tracker: { command: tracker-mcp } }",
    "example.yaml": stringify(completed(example)),
  });
  const text = await check({ file: "example.yaml", builtIn: builtInTeams, cwd, env });
  expect(text).toContain("example.yaml is valid.");
});
