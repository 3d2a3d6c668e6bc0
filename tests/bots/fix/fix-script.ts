import { execFileSync } from "node:child_process";
import { onTestFinished } from "vitest";
import { scriptedModel, startThread } from "../../../src/app/testing.ts";
import { fix } from "../../../src/bots/fix/index.ts";
import { startGitHub } from "../../servers/github/index.ts";

export const call = (name: string, args: object) => ({ toolCalls: [{ name, arguments: args }] });
export const write = (path: string, content: string) => call("write_file", { path, content });
export const submit = (result: object) => call("submit", result);

export const REPORT = "average([]) raises ZeroDivisionError, and should be 0";
const BUGGY = "def average(prices):\n    return sum(prices) / len(prices)\n";
export const TESTS =
  "from cart import average\n\ndef test_two():\n    assert average([2, 4]) == 3\n\n" +
  "def test_long_broken():\n    assert average([1]) == 7\n";
export const SHOP = { "cart.py": BUGGY, "test_cart.py": TESTS };

export const SCRIPT = "from cart import average\nempty = []\nassert average(empty) == 0\n";
export const COMMAND = "python3 troupe_repro.py";
export const SUBMITS = submit({ command: COMMAND, text: "It divides by the count." });
export const REPRODUCES = [write("troupe_repro.py", SCRIPT), SUBMITS];

export const body = (lines: string) => write("cart.py", `def average(prices):\n${lines}\n`);
export const GUARD = body(
  "    if not prices:\n        return 0\n    return sum(prices) / len(prices)",
);
export const CLAMP = body("    return sum(prices) / max(len(prices), 1)");
/** Passes the reproduction, and breaks `test_two`. */
export const BREAKS = body("    return sum(prices) / (len(prices) + 1)");
export const MISSES = body("    return float(sum(prices)) / len(prices)");

const REGRESSION = `${TESTS}\ndef test_empty():\n    assert average([]) == 0\n`;
export const TEST = write("test_cart.py", REGRESSION);
export const FIXES = [GUARD, TEST, "An empty cart now averages 0."];
export const APPROVES = submit({ verdict: "approved", text: "No caller relies on the error." });
export const rejects = (text: string, next?: string) => submit({ verdict: "rejected", text, next });
export const ADDS_TEST = [TEST, APPROVES];

export async function openFix(script, options = {}) {
  const { files = SHOP, team = fix, models = {}, settings = {}, repo = {} } = options;
  const github = await startGitHub();
  const shop = github.seed("acme/shop", files);
  const model = scriptedModel(script);
  const described = Object.keys(models).map((name) => [name, { model: name, baseUrl: shop.url }]);
  const thread = await startThread({
    team,
    model,
    models,
    settings: {
      repos: { shop: { url: shop.url, token: github.token, channels: ["local"], ...repo } },
      models: Object.fromEntries(described),
      ...settings,
    },
  });
  onTestFinished(async () => {
    await thread.close();
    await github.close();
  });
  return {
    github,
    shop,
    model,
    thread,
    report: (text = REPORT) => thread.say("Ana", `@Troupe repo=shop ${text}`),
    closing: () => thread.posts().findLast(({ text }) => text.includes("Finished."))?.text,
    /** The roles' posts, as the first letter of each one's author. */
    speakers: () =>
      thread
        .posts()
        .flatMap(({ from }) => (team.roles.some(({ name }) => name === from) ? from[0] : []))
        .join(""),
    postsOf: (role: string) =>
      thread.posts().flatMap(({ from, text }) => (from === role ? text : [])),
  };
}

/** A fresh clone with the patch applied, and the paths that it changed. */
export function applied(shop, patch: Uint8Array) {
  const cwd = shop.clone();
  execFileSync("git", ["apply", "--index"], { cwd, input: patch });
  const paths = execFileSync("git", ["diff", "--cached", "--name-only"], { cwd }).toString();
  return { cwd, paths: paths.trim().split("\n") };
}

export const shown = (request) => request.messages.map(({ text }) => text).join("\n");
