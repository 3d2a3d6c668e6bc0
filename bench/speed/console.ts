/** The processor time of the console's list and of a run's page, at their usual size and at ten times that. */
import { cpSync } from "node:fs";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { openConsole } from "../../dist/app/console.js";
import { openBrowser } from "../../tests/console/browser.ts";
import { ConsoleClient } from "../../tests/servers/console/client.ts";
import { removeFolder } from "../../tests/support/serve.ts";
import { cpuMs } from "./child.ts";
import { judge, median, round } from "./figures.ts";
import { multiply } from "./multiply.ts";
import { PLATFORMS, startRig } from "./rig.ts";
import { openWiring } from "./wiring.ts";

const USUAL = { stored: 1000, listed: 50, turns: 100 };
const SCALE = 10;
const HEATS = 3;
const DATA = ".troupe";

type Figures = Record<string, number>;

export async function consoleScreens(): Promise<void> {
  const seed = await startRig(PLATFORMS.Slack);
  await seed.run(6);
  await seed.close({ keepsFolder: true });
  const browser = await openBrowser();
  const usual = await measure(browser, seed.folder, 1);
  const large = await measure(browser, seed.folder, SCALE);
  await browser.close();
  removeFolder(seed.folder);
  for (const [what, ms] of Object.entries(usual)) {
    const more = large[what] ?? Number.NaN;
    console.log(`${what}: ${round(ms)} ms of CPU, and ${round(more)} at ${SCALE} times the size.`);
    judge(`${what}, growth`, more / ms, { atMost: 1.2 * SCALE });
  }
}

async function measure(browser: Browser, seed: string, scale: number): Promise<Figures> {
  const rig = await startRig(PLATFORMS.Slack, (folder) => {
    cpSync(join(seed, DATA), join(folder, DATA), { recursive: true });
    multiply(join(folder, DATA, "troupe.db"), USUAL.stored * scale);
  });
  await rig.run(USUAL.turns * scale);
  await rig.close({ keepsFolder: true });
  const wiring = await openWiring(rig.folder, { TROUPE_CONSOLE_PORT: "0" });
  const heats: Figures[] = [];
  for (let heat = 0; heat <= HEATS; heat++) {
    // A new one each time, so that no heat finds the runs' summaries made.
    const { address, close } = await openConsole({
      ...wiring,
      platforms: [],
      wake: () => {},
      modelStatus: () => ({ kind: "configured", name: "model" }),
      tour: "",
    });
    heats.push(await heatOn(browser, ConsoleClient.of(address), USUAL.listed * scale));
    await close();
  }
  await wiring.store.close();
  removeFolder(rig.folder);
  const [warmUp = {}, ...counted] = heats;
  return Object.fromEntries(
    Object.keys(warmUp).map((what) => [what, median(counted.map((heat) => heat[what] ?? 0))]),
  );
}

async function heatOn(browser: Browser, client: ConsoleClient, listed: number): Promise<Figures> {
  const figures: Figures = {};
  async function serve(what: string, path: string) {
    const before = cpuMs();
    const answer = await client.ask(path);
    figures[`Server, ${what}`] = cpuMs() - before;
    return answer;
  }
  const [{ thread, id }] = (await serve("the list", `/api/runs?limit=${listed}`)).runs;
  await serve("the list again", `/api/runs?limit=${listed}`);
  await serve("a search with no match", "/api/runs?search=nothing");
  await serve("a run", `/api/runs/${thread}/${id}`);

  const page = await browser.newPage();
  await page.route("**/api/runs?*", (route) =>
    route.continue({ url: `${client.origin}/api/runs?limit=${listed}` }),
  );
  await page.goto(client.address);
  await page.locator(".composer").waitFor();
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  async function busyMs(): Promise<number> {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? Number.NaN);
  }
  // Playwright's own locators would add their work to the page's.
  async function draw(what: string, action: string, shown: string): Promise<void> {
    const before = await busyMs();
    await page.evaluate(`(async () => {
      ${action};
      while (!document.querySelector("${shown}")) await new Promise((go) => setTimeout(go, 20));
      await new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
    })()`);
    figures[`Page, ${what}`] = (await busyMs()) - before;
  }
  await draw("the list", "location.hash = '#/runs'", ".run-row");
  await draw("a run", `location.hash = '#/runs/${thread}/${id}'`, ".step");
  await draw("opening a step", "document.querySelector('.step button').click()", ".step-detail");
  await page.close();
  return figures;
}
