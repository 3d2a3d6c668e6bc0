import { onTestFinished } from "vitest";
import { scriptedModel, startThread } from "../../../src/app/testing.ts";
import { startGitHub } from "../../servers/github/index.ts";

const FILLER = "# The shop's prices.\n".repeat(10);
const cart = (mean: string) =>
  `def first(prices):\n    return prices[0]\n${FILLER}def mean(prices):\n    return ${mean}\n`;
export const BASE = { "cart.py": cart("sum(prices) / len(prices) if prices else 0") };
export const CHANGE = { "cart.py": cart("sum(prices) / len(prices)") };

export const EMPTY = {
  path: "cart.py",
  line: 14,
  severity: "high",
  title: "An empty cart crashes",
  text: "`mean([])` divides by zero. Tell @carol.",
};
export const FAR = {
  ...EMPTY,
  line: 2,
  severity: "low",
  title: "First needs a price",
  text: "Far from the diff.",
};
export const SHOWS_EMPTY = "python3 -c 'import cart; cart.mean([])'";

export const call = (name: string, args: object) => ({ toolCalls: [{ name, arguments: args }] });
export const reports = (...findings: object[]) => call("submit", { findings });
export const REVIEWERS = { Logan: [reports(EMPTY)], Sasha: [reports()], Cora: [reports(FAR)] };
export const shown = (request) => request.messages.map(({ text }) => text).join("\n");

/** A channel with two repositories, the second of which has pull request 7. */
export async function openReview(script, options = {}) {
  const {
    base = BASE,
    change = CHANGE,
    isFork = false,
    repo = {},
    settings = {},
    team = "any",
  } = options;
  const github = await startGitHub();
  const shop = github.seed("acme/shop", base);
  const fork = isFork ? github.fork(shop, "mallory/shop") : undefined;
  (fork ?? shop).commit(change, { branch: "simpler" });
  const pull = shop.openPull({ number: 7, head: "simpler", title: "Simplify the mean", fork });
  const model = scriptedModel(script);
  const common = {
    token: options.isReadOnly ? github.readOnlyToken : github.token,
    channels: ["local"],
  };
  const repos = {
    blog: { ...common, url: shop.url.replace("shop", "blog") },
    store: { ...common, url: shop.url, ...repo },
  };
  const thread = await startThread({ team, model, settings: { repos, ...settings } });
  onTestFinished(async () => {
    await thread.close();
    await github.close();
  });
  return {
    github,
    shop,
    pull,
    model,
    thread,
    ask: () => thread.say("Ana", `@Troupe review ${pull.url}`),
    said: (role = "Checker") => thread.posts().findLast(({ from }) => from === role)?.text,
    reviews: () => shop.remarks.on(7, "review"),
  };
}
