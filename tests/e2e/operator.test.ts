/** The operator's screens in a real browser, over runs on Slack, Discord and the terminal. */
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openBrowser } from "../console/browser.ts";
import { openPage } from "../console/page.ts";
import { ConsoleClient } from "../servers/console/client.ts";
import { startDiscord } from "../servers/discord/index.ts";
import type { PlatformServer } from "../servers/platform.ts";
import { startSlack } from "../servers/slack/index.ts";
import { CHROMIUM } from "../support/needs.ts";
import { runCli, type Serve, startServe } from "../support/serve.ts";
import { DESIGN, designs, LAUNCH } from "../threads/planning/designs.ts";
import { Conversation, plain } from "./conversation.ts";
import { HANG, refusal, type Script, type ScriptedModel, startScriptedModel } from "./script.ts";
import { teamFiles } from "./teams.ts";

/** Only input is priced, so that a test chooses what its calls cost. */
const SETTINGS = `access: { discord: { teams: [pair] } }
budget: { run: 5, user: 20, day: 100 }
models:
  default: { model: priced, contextWindow: 200000, price: { input: 10, cachedInput: 1, output: 0 } }`;

describe.runIf(CHROMIUM)("the operator's view", { timeout: 180_000 }, () => {
  let browser: Browser;
  let model: ScriptedModel;
  let serve: Serve;
  const chats: Record<string, PlatformServer> = {};
  beforeAll(async () => {
    [browser, model, chats.Slack, chats.Discord] = await Promise.all([
      openBrowser(),
      startScriptedModel(),
      startSlack(),
      startDiscord(),
    ]);
    const files = teamFiles();
    files["troupe.yaml"] = files["troupe.yaml"].replace("models:", SETTINGS);
    serve = await startServe({ servers: [model, ...Object.values(chats)], files });
  });
  afterAll(async () => {
    await Promise.all([browser?.close(), serve?.close()]);
    await Promise.all([model, ...Object.values(chats)].map((server) => server?.close()));
  });

  const client = () => ConsoleClient.of(serve.output);
  const cli = (...args: string[]) => runCli(args, { servers: [model], cwd: serve.cwd });
  const talkOn = (platform: string, script?: Script) =>
    new Conversation(chats[platform], model.cast(script));
  const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

  async function visit(path: string): Promise<Page> {
    const page = await openPage(browser, client().address);
    await page.goto(`${client().origin}/#/${path}`);
    return page;
  }

  async function pathOf(marker: string): Promise<string> {
    const { runs } = await client().ask(`/api/runs?search=${marker}`);
    return `runs/${runs[0].thread}/${runs[0].id}`;
  }

  async function press(page: Page, name: string): Promise<void> {
    await page.getByRole("button", { name, exact: true }).press("Enter");
  }

  // It comes first, since the others spend too.
  test("spend counts every platform and deleted runs, alike on the page, in the terminal and in `status`", async () => {
    const costs = (input: number, cached = 0) => ({
      Alice: [{ text: "Done.", usage: { input: input - 1000, cached, output: 1 } }],
      Bob: [{ text: "Fine.", usage: { input: 1000, output: 1 } }],
    });
    const [slack, discord] = [
      talkOn("Slack", costs(200_000, 100_000)),
      talkOn("Discord", costs(50_000)),
    ];
    await Promise.all([slack.start(), discord.start()]);
    expect((await cli("run", model.cast(costs(20_000)).marker)).code).toBe(0);
    await Promise.all([slack.closing(), discord.closing()]);
    const [, thread] = (await pathOf(slack.part.marker)).split("/");
    await client().ask(`/api/runs/${thread}`, undefined, "DELETE");

    const { today } = JSON.parse((await cli("runs", "spend", "--json")).stdout);
    expect(today).toMatchObject({ usd: 1.8, savedUsd: 0.9, calls: 6 });
    expect((await cli("runs", "spend")).stdout).toMatch(
      /Today: \$1\.80 of \$100\.00.*By platform +slack +\$1\.10/s,
    );
    expect(plain(await slack.command("status", slack.channel))).toContain("$1.10 of your $20.00");

    const page = await visit("spend");
    const textOf = (name: string) => region(page, name).textContent();
    expect(await textOf("Today")).toMatch(/\$1\.80.*2% of the \$100\.00 daily cap/);
    expect(await textOf("Saved by caching")).toMatch(/33%.*saved \$0\.90/);
    expect(await textOf("By platform")).toMatch(/Slack\$1\.10.*Discord\$0\.50.*Terminal\$0\.20/);
    expect(await textOf("By person")).toMatch(/José\$1\.10Slack · 2 calls · 6% of their cap/);
    expect(await textOf("By channel")).toContain(`${slack.channel.channel}$1.10`);
    expect(await textOf("By team")).toContain("pair$1.80");
    expect(await textOf("By model")).toContain("priced$1.80");
    expect(await textOf("Spend by day")).toContain("$1.80, 6 calls");
    await page.getByRole("slider", { name: "Day" }).press("ArrowLeft");
    await region(page, "Spend by day").getByText("$0.00, 0 calls").waitFor();
    await press(page, "Last 30 days");
    await page.reload();
    await page.getByRole("button", { name: "Last 30 days", pressed: true }).waitFor();
  });

  test("the list puts what needs someone first, and keeps its filters in the address", async () => {
    const waiting = talkOn("Slack");
    const failed = talkOn("Slack", { Alice: [refusal(400, "invalid_request", "No such thing")] });
    const finished = talkOn("Discord");
    await waiting.start("team=seat pelican");
    await waiting.sees("Your review");
    await failed.start("pelican");
    await failed.sees("Paused.");
    await finished.start("pelican Ärger 100%");
    await finished.closing();

    const page = await visit("runs");
    const rows = page.locator(".run-row");
    const markers = async () => (await rows.allTextContents()).join().match(/job\d+/g) ?? [];
    const shows = (...talks: Conversation[]) =>
      expect.poll(markers).toEqual(talks.map(({ part }) => part.marker));
    const search = page.getByRole("searchbox");
    await search.pressSequentially("PELICAN");
    await shows(failed, waiting, finished);
    const [, id] = (await pathOf(waiting.part.marker)).split("/");
    expect(await rows.allTextContents()).toEqual([
      expect.stringMatching(/^Failed.*Slack.*No such thing/),
      expect.stringContaining(`#${id} · Team seat · Slack · JoséLead is waiting for a review.`),
      expect.stringMatching(/^Finished.*Team pair · Discord · José/),
    ]);

    await page.getByLabel("Status").selectOption("Needs someone");
    await shows(failed, waiting);
    await page.getByLabel("Team").selectOption("seat");
    const day = (later: number) =>
      new Date(Date.now() + later * 86_400_000).toLocaleDateString("sv");
    await page.getByLabel("To", { exact: true }).fill(day(0));
    await page.reload();
    await shows(waiting);
    await rows.press("Enter");
    await region(page, "Result").getByText("Is it ready?").waitFor();
    await page.goBack();
    expect(await search.inputValue()).toBe("PELICAN");
    await page.getByLabel("From").fill(day(1));
    await page.getByText("No run matches").waitFor();

    await page.getByRole("link", { name: "Clear filters" }).press("Enter");
    await page.keyboard.type("ärger 0%");
    await shows(finished);
    await search.fill(`#${id}`);
    await shows(waiting);
    await page.goto(`${client().origin}/#/runs?status=lost`);
    await page.getByRole("alert").getByText("status").waitFor();
  });

  test("search finds no text that has been edited away or deleted", async () => {
    const talk = talkOn("Slack");
    const task = await talk.start("walrus");
    await talk.closing();
    const page = await visit("runs?search=walrus");
    await page.locator(".run-row").waitFor();
    await talk.chat.edit(task, `${talk.chat.mention()} narwhal ${talk.task}`);
    await page.getByText("No run matches").waitFor();
    await page.getByRole("searchbox").fill("narwhal");
    await page.locator(".run-row").waitFor();
    await talk.chat.delete(task);
    await page.getByText("No run matches").waitFor();
  });

  test.each(["Slack", "Discord"])(
    "a run on %s is stopped, resumed, topped up and finished by keyboard",
    async (platform) => {
      const talk = talkOn(platform, { Alice: [HANG, "The note is **short**."], Bob: [HANG] });
      await talk.start();
      await talk.request("Alice");
      const path = await pathOf(talk.part.marker);
      const page = await visit(path);
      const result = region(page, "Result");
      await press(page, "Stop");
      await result.getByText("The operator stopped the run.").waitFor();
      await talk.sees("The operator stopped the run.");
      await expect(client().ask(`/api/${path}`, { action: "stop" })).rejects.toThrow("paused now");

      await page.keyboard.press("Tab");
      await page.keyboard.press("Enter");
      await talk.sees("The operator resumed the run.");
      await talk.request("Bob");

      await press(page, "Add budget");
      await page.getByLabel("Dollars to add").fill("plenty");
      await page.keyboard.press("Enter");
      await page.getByText("is not a budget").waitFor();
      await page.getByLabel("Dollars to add").fill("$2.50");
      await page.keyboard.press("Enter");
      await page.getByText("Cost, of $7.50").waitFor();

      await press(page, "Finish");
      await press(page, "Finish now");
      await talk.sees("The operator finished the run");
      await result.getByText("The note is short.").waitFor();
      expect(await result.getByRole("button").count()).toBe(0);
      expect(talk.chat.violations).toEqual([]);
    },
  );

  test("a top-up carries on a run that its cap has paused", async () => {
    const talk = talkOn("Slack");
    await talk.start("budget=0.0001");
    await talk.sees("Paused.");
    const page = await visit(await pathOf(talk.part.marker));
    await region(page, "Result").getByText("Why it stopped").waitFor();
    await press(page, "Add budget");
    await press(page, "Add and resume");
    await talk.closing();
    await region(page, "Result").getByText("Bob, take 1").waitFor();
  });

  test("the time of a hung call runs, and Finish ends a run in the terminal", async () => {
    const part = model.cast({ Alice: [HANG] });
    const ended = cli("run", part.marker);
    await expect.poll(() => part.requests()).toHaveLength(1);
    const page = await visit(await pathOf(part.marker));
    for (const place of [page.locator(".run-heading"), page.getByRole("list", { name: "Steps" })]) {
      const timer = place.getByRole("timer");
      const before = await timer.textContent();
      await expect.poll(() => timer.textContent()).not.toBe(before);
    }
    await press(page, "Finish");
    await press(page, "Finish now");
    expect((await ended).code).toBe(0);
    await page.getByRole("timer").first().waitFor({ state: "detached" });
  });

  test("a planned run shows the planner's calls in a lane of its own", async () => {
    const Editor = ["It reads well.\nVerdict: approved"];
    const talk = talkOn("Slack", { Planner: [DESIGN, designs(LAUNCH)], Editor }).asAdmin();
    await talk.start("team=any");
    await talk.closing();
    const page = await visit(await pathOf(talk.part.marker));
    const callsOf = (name: string) =>
      page.locator(".lane", { has: page.getByTitle(name, { exact: true }) }).locator(".is-call");
    await expect.poll(() => callsOf("Planner").count()).toBe(2);
    expect(await callsOf("Supervisor").count()).toBe(talk.part.requests("Supervisor").length);
  });

  test("a routine shows once it is approved, with its last run and why it has paused", async () => {
    const page = await visit("routines");
    await page.getByText("No routines yet").waitFor();
    const talk = talkOn("Slack", { Alice: () => refusal(400, "invalid_request", "No such thing") });
    await talk.asAdmin().start("routine: when Sentry posts here, mend __init__.py and");
    await talk.press("Approve");
    const routine = page.locator(".routine");
    await routine.getByText("It has not run yet.").waitFor();
    expect(await routine.textContent()).toMatch(
      /by José.*mend __init__\.py.*When Sentry posts.*Slack/,
    );

    const sentry = chats.Slack.addApp("Sentry");
    for (const text of ["KeyError in cart.py", "The disk is full", "Login is down"])
      await sentry.post(talk.channel, { text });
    await routine.getByText(/@Troupe resume routine \S+/).waitFor();
    expect(await routine.textContent()).toContain("3 of 20 runs");
    await routine.getByRole("link").press("Enter");
    await region(page, "Result").getByText("No such thing").waitFor();
  });

  test("each screen fits a phone", async () => {
    const talk = talkOn("Slack");
    await talk.start(`team=seat ${"long".repeat(30)}`);
    await talk.sees("Your review");
    const page = await visit("runs");
    await page.setViewportSize({ width: 360, height: 700 });
    const screens = {
      runs: ".run-row",
      spend: ".bars",
      [await pathOf(talk.part.marker)]: ".result",
    };
    for (const [path, content] of Object.entries(screens)) {
      await page.goto(`${client().origin}/#/${path}`);
      await page.locator(content).first().waitFor();
      expect(await page.locator(".scroll").evaluate((it) => it.scrollWidth)).toBe(360);
    }
  });
});
