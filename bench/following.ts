/**
 * What followed pull requests cost while nothing changes, on the local GitHub server and SQLite.
 * It fails past a tenth of the hourly limit, or if a quiet poll loads a log. Run: npx tsx bench/following.ts
 */
import { openGitHub } from "../src/app/github.ts";
import { createLogger } from "../src/app/logger.ts";
import { loadSettings } from "../src/app/settings.ts";
import { openSqliteStore } from "../src/store/sqlite/open.ts";
import type { Host } from "../src/threads/host.ts";
import { pollRepository } from "../src/threads/triggers/pull-requests/poll.ts";
import { POLL_TIMER, setWatched } from "../src/threads/triggers/pull-requests/watch-list.ts";
import { startGitHub } from "../tests/servers/github/index.ts";
import { makeFolder, removeFolder } from "../tests/support/serve.ts";

const QUIET_POLLS = 5;
const POLLS_AN_HOUR = 60;

async function measure(pulls: number, lacking: string[]): Promise<void> {
  const github = await startGitHub();
  const shop = github.seed("acme/shop", { "api.txt": "500\n" });
  const head = shop.commit({ "api.txt": "422\n" }, { branch: "work" });
  shop.ci.check(head, "tests", "success");
  const repo = { url: shop.url, token: github.tokenWithout(...lacking), channels: ["C1"] };
  const folder = makeFolder({ "troupe.yaml": JSON.stringify({ repos: { shop: repo } }) });
  const { settings } = loadSettings({ cwd: folder, env: {} });
  const store = await openSqliteStore(folder);
  let [loads, wakes, processes] = [0, 0, 0];
  const events = store.events.bind(store);
  store.events = (id) => {
    loads++;
    return events(id);
  };
  const host = {
    store,
    settings,
    chat: { platform: "slack" },
    logger: createLogger([], "warn"),
    redact: (text: string) => text,
    wake: () => void wakes++,
    // Clients share what they have read by the API's address, so a new spelling of it is as a new process.
    openGitHub: async (name: string, signal: AbortSignal) => {
      const apiUrl = `${github.apiUrl}${"/.".repeat(processes++)}`;
      return openGitHub({ name, settings: { ...repo, apiUrl, env: {}, setupEnv: {} } }, signal);
    },
  } as unknown as Host;
  for (let made = 0; made < pulls; made++) {
    const { number } = shop.openPull({ head: "work" });
    shop.remarks.comment(number, "codecov[bot]", "Coverage is as it was.");
    const address = { channel: "C1", thread: String(number) };
    const thread = await store.enqueue("slack", address, `t${number}`, {
      kind: "catchUp",
      since: 0,
    });
    await setWatched(host, "shop", { thread: thread ?? 0, number }, true);
  }
  const timer = { platform: "slack", kind: POLL_TIMER, key: "shop", at: 0, claim: "" };
  const poll = () => pollRepository(host, timer, new AbortController().signal, () => true);

  await poll();
  const [first, sent, began] = [github.rate.used, github.requests.length, performance.now()];
  for (let polls = 0; polls < QUIET_POLLS; polls++) await poll();
  const ms = Math.round((performance.now() - began) / QUIET_POLLS);
  const hourly = ((github.rate.used - first) / QUIET_POLLS) * POLLS_AN_HOUR;
  const requests = (github.requests.length - sent) / QUIET_POLLS;
  console.log(
    `${pulls} pull requests${lacking.map((name) => `, without "${name}"`).join("")}: reading them first counts ${first}. ` +
      `A quiet poll sends ${requests} requests in ${ms} ms, and an hour of them counts ${hourly} of ${github.rate.limit}. ` +
      `Logs loaded: ${loads}. Threads woken: ${wakes}.`,
  );
  if (hourly > github.rate.limit / 10 || loads + wakes > 0) process.exitCode = 1;
  await Promise.all([store.close(), github.close()]);
  removeFolder(folder);
}

await measure(10, []);
await measure(200, []);
await measure(200, ["Checks: read"]);
