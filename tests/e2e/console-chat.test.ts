/** What a person types, pastes and presses in the console's chat, in a real browser. */
import { randomUUID } from "node:crypto";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openBrowser } from "../console/browser.ts";
import { openPage } from "../console/page.ts";
import { excelOf, pdfSaying, pngOf } from "../media/samples.ts";
import { GGUF, startHub, startRegistry } from "../models/embedded/harness.ts";
import { ConsoleClient } from "../servers/console/client.ts";
import { CHROMIUM } from "../support/needs.ts";
import { type Serve, startServe } from "../support/serve.ts";
import { calls, HANG, held, type ScriptedModel, startScriptedModel } from "./script.ts";
import { teamFiles } from "./teams.ts";

const GOAL = "Keep every promise that the others have made, and say so when one cannot be kept.";
const WIDE_TEAM = `name: wide
supervisor: sop
roles:
  - { name: Alice, watch: [UserRequirement], actions: [WriteTheRequirements, WriteTheDesign, WriteTheSchedule, WriteTheRelease] }
  - name: Bob
    goal: ${GOAL}
    watch: [UserRequirement, WriteTheRequirements, WriteTheDesign, WriteTheSchedule, WriteTheRelease]
    actions: [Check]`;
const LONG_REPLY = Array.from({ length: 60 }, (_, index) => `Point ${index}.`).join("\n\n");
const PHONE = { viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true };

const textFile = (name: string, text: string) => ({
  name,
  mimeType: "text/plain",
  buffer: Buffer.from(text),
});
const threadOf = (page: Page) => page.getByRole("region", { name: "Thread" });
const composerOf = (page: Page) => page.locator(".composer textarea").last();
const button = (within: Page | Locator, name: string) =>
  within.getByRole("button", { name, exact: true });
const attach = (page: Page, ...files) =>
  page.locator("input[type=file]").last().setInputFiles(files);
const chosen = (page: Page) => page.locator(".composer").last().locator("li").allTextContents();
const holds = (page: Page, text: string) =>
  expect.poll(() => composerOf(page).inputValue()).toBe(text);
const isInView = (target: Locator) =>
  target.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });

describe.runIf(CHROMIUM)("the console's chat", { timeout: 180_000 }, () => {
  let browser: Browser;
  let model: ScriptedModel;
  let serve: Serve;
  beforeAll(async () => {
    [browser, model] = await Promise.all([openBrowser(), startScriptedModel()]);
    const files = { ...teamFiles(), "teams/wide.yaml": WIDE_TEAM };
    files["troupe.yaml"] = files["troupe.yaml"]
      .replace("teams: [", "teams: [./teams/wide.yaml, ")
      .replace(
        "models:",
        "models:\n  default: { model: gpt-4o, contextWindow: 99000, vision: true }",
      );
    serve = await startServe({ servers: [model], files });
  });
  afterAll(async () => {
    await Promise.all([browser?.close(), serve?.close()]);
    await model?.close();
  });

  const client = () => ConsoleClient.of(serve.output);
  const go = (page: Page, path: string) => page.goto(`${client().origin}/#/${path}`);

  /** In a channel of the test's own. With a task, in its thread. */
  async function visit(task?: string, options = {}) {
    const { name: channel } = await client().ask("/api/channels", { name: randomUUID() });
    const page = await openPage(browser, client().address, options);
    const thread = task && (await client().say({ channel }, `@Troupe ${task}`));
    await go(page, `chat/${channel}/${thread ?? ""}`);
    await page
      .getByText(task ?? channel)
      .last()
      .waitFor();
    return { page, channel, thread };
  }

  async function send(page: Page, text: string): Promise<void> {
    await composerOf(page).fill(text);
    await page.keyboard.press("Enter");
  }

  test("each place keeps its draft and files through other screens, a reload and a failed send", async () => {
    const { page, channel, thread } = await visit(model.cast().marker);
    await composerOf(page).fill("For the thread");
    await attach(page, textFile("a.txt", "First"), textFile("b.txt", "Second"));
    await go(page, `chat/${channel}`);
    await holds(page, "@Troupe ");
    await composerOf(page).fill("For the channel");
    await attach(page, textFile("c.txt", "Third"));
    await page.getByRole("link", { name: "Spend" }).click();
    await page.getByText("By day").waitFor();
    await page.reload();
    await page.goBack();
    await holds(page, "For the channel");
    await expect.poll(() => chosen(page)).toEqual(["c.txt"]);

    await go(page, `chat/${channel}/${thread}`);
    await holds(page, "For the thread");
    await button(page, "Remove a.txt").click();
    // The server stores it, and the page never hears so.
    await page.route("**/api/messages", (route) => route.fetch().then(() => route.abort()), {
      times: 1,
    });
    await page.keyboard.press("Enter");
    await page.getByText("Not sent.").waitFor();
    await page.reload();
    await expect.poll(() => chosen(page)).toEqual(["b.txt"]);
    await page.keyboard.press("Enter");
    await holds(page, "");
    await page.reload();
    await threadOf(page).getByRole("article").getByText("b.txt").click();
    expect(await page.getByRole("dialog").locator("pre").textContent()).toBe("Second");
    expect([await composerOf(page).inputValue(), await chosen(page)]).toEqual(["", []]);
  });

  test("what is typed during a slow send, or into an edit, is kept", async () => {
    const { page } = await visit(model.cast().marker);
    const slow = held();
    await page.route("**/api/messages", (route) => slow.then(() => route.continue()));
    await send(page, "One");
    await page.keyboard.type("Two");
    await attach(page, textFile("late.txt", "Late"));
    slow.release("");
    await holds(page, "Two");
    expect(await chosen(page)).toEqual(["late.txt"]);

    await button(threadOf(page), "Edit").last().click();
    await page.getByLabel("Edit the message").fill("One, at length");
    await page.reload();
    await page.getByLabel("Edit the message").press("Enter");
    await threadOf(page).locator(".typed", { hasText: "One, at length" }).waitFor();
    await page.locator(".thread .composer textarea:focus").waitFor();
  });

  test("cells from a spreadsheet are pasted as text, and a screenshot as a file", async () => {
    const { page } = await visit(undefined, { permissions: ["clipboard-read", "clipboard-write"] });
    const picture = [...(await pngOf(4, 4))];
    async function paste(text?: string) {
      await page.evaluate(
        ([bytes, cells]) => {
          const image = new Blob([new Uint8Array(bytes)], { type: "image/png" });
          const item = { "image/png": image, ...(cells && { "text/plain": cells }) };
          return navigator.clipboard.write([new ClipboardItem(item)]);
        },
        [picture, text],
      );
      await composerOf(page).press("Control+V");
    }
    await paste("a\tb\n1\t2");
    await holds(page, "@Troupe a\tb\n1\t2");
    await paste();
    await expect.poll(() => chosen(page)).toEqual(["image.png"]);
  });

  test("a slash gives a command, but not in a path, and a refused one stays to be mended", async () => {
    const part = model.cast({ Alice: [HANG] });
    const { page } = await visit(part.marker);
    const thread = threadOf(page);
    await expect.poll(() => part.requests()).toHaveLength(1);
    const answers = {
      "/budget 5": "$5.00",
      "/etc/hosts is wrong": "/etc/hosts is wrong",
      "/stop": "Operator stopped the run",
      "/finish": "Operator finished the run",
    };
    for (const [typed, answer] of Object.entries(answers)) {
      await send(page, typed);
      await thread.getByRole("article").getByText(answer).first().waitFor();
      await holds(page, "");
    }
    expect((await thread.locator(".typed").allTextContents()).slice(1)).toEqual([
      "/etc/hosts is wrong",
    ]);
    await send(page, "/budget for the whole year");
    await thread.locator(".private", { hasText: /not a (command|budget)/ }).waitFor();
    await holds(page, "/budget for the whole year");

    await button(page, "Back to the channel").click();
    await page.locator(".channel textarea:focus").waitFor();
    await page.keyboard.type("/status\n");
    await page.locator(".docked").getByText("of your $10.00").waitFor();
  });

  test("after Request changes the keys go to the composer", async () => {
    const part = model.cast();
    const { page } = await visit(`team=seat ${part.marker}`);
    await button(page, "Request changes").press("Enter");
    await page.keyboard.type("Add the date");
    await page.getByText("What should change?").waitFor();
    await page.keyboard.press("Enter");
    await expect.poll(() => part.requests("Alice")[1]?.text).toContain("Add the date");
  });

  test("Give it a task fills in the team, and keeps a task that was typed", async () => {
    const page = await openPage(browser, client().address);
    async function give(team: string) {
      await page.getByRole("link", { name: "Teams" }).click();
      await button(page.getByRole("region", { name: team, exact: true }), "Give it a task").click();
      await composerOf(page).waitFor();
    }
    await give("dev");
    await holds(page, "@Troupe team=dev Write a Python function that adds two integers");
    await give("seat");
    await page.keyboard.type("plan the party");
    await holds(page, "@Troupe team=seat plan the party");
    await give("dev");
    await holds(page, "@Troupe team=dev plan the party");
  });

  test("Stop and a sent message stay in view in a long thread", async () => {
    const part = model.cast({
      Alice: [LONG_REPLY],
      Bob: [{ text: LONG_REPLY.replaceAll("Point", "Test"), fault: "stall" }],
    });
    const { page } = await visit(part.marker);
    const thread = threadOf(page);
    const stop = button(thread.getByRole("region", { name: "Activity" }), "Stop");
    await expect.poll(() => isInView(thread.locator(".draft p").last())).toBe(true);
    expect(await isInView(stop)).toBe(true);
    await thread.locator(".feed").evaluate((feed) => feed.scrollTo({ top: 0 }));
    await button(page, "Jump to the latest").waitFor();
    await stop.click();
    await expect.poll(() => isInView(button(thread, "Resume").last())).toBe(true);

    await thread.locator(".feed").evaluate((feed) => feed.scrollTo({ top: 0 }));
    await button(page, "Jump to the latest").waitFor();
    await send(page, "Are you there?");
    await expect.poll(() => isInView(thread.locator(".typed", { hasText: "there?" }))).toBe(true);
  });

  test("a link to a message opens the thread at that message", async () => {
    const { page, channel } = await visit();
    const thread = await client().say({ channel }, "Lunch?");
    const wanted = await client().say({ channel, thread }, "At noon");
    await client().say({ channel, thread }, LONG_REPLY);
    await go(page, `chat/${channel}/${thread}/${wanted}`);
    await button(page, "Jump to the latest").waitFor();
    expect(await isInView(page.getByText("At noon"))).toBe(true);
  });

  test("earlier messages are put in above the reader's place", async () => {
    const { page, channel } = await visit();
    for (let count = 1; count <= 70; count++) await client().say({ channel }, `Note ${count}.`);
    await page.getByText("Note 70.").waitFor();
    await button(page, "Show earlier messages").click();
    await page.getByText("Note 1.").waitFor();
    await expect.poll(() => isInView(page.getByText("Note 21."))).toBe(true);
  });

  test("a person's text shows as it was typed, wherever it shows", async () => {
    const part = model.cast();
    const line = `fix __init__.py so 2*3*4 works, **a** &amp; \`b\` ${part.marker}`;
    const code = "    if a:\n\t# b\n        - c \\* [d](e)";
    const { page } = await visit(line);
    await threadOf(page).getByText("Finished.").waitFor();
    const timeline = await page.getByRole("link", { name: "Timeline" }).getAttribute("href");
    await send(page, code);
    await expect
      .poll(() => threadOf(page).locator(".typed").allInnerTexts())
      .toEqual([`@Troupe ${line}`, code]);
    await page.goto(`${client().origin}/${timeline}`);
    await page.getByRole("button", { name: `Operator ${line}` }).click();
    expect(await page.locator(".step-detail .typed").innerText()).toBe(line);
  });

  test("a new name keeps the direct messages and the review, and is nobody else's", async () => {
    const page = await openPage(browser, client().address);
    async function rename(name: string) {
      await page.getByTitle("Change your name").click();
      await page.getByLabel("Name", { exact: true }).fill(name);
      await page.keyboard.press("Enter");
    }
    await rename("Ana");
    await page.getByRole("link", { name: "Direct messages" }).click();
    await page.getByRole("heading", { name: "Direct messages" }).waitFor();
    await send(page, `team=seat review=@Ana ${model.cast().marker}`);
    await button(page, "Approve").waitFor();
    await rename("Ana Lima");
    await threadOf(page).getByRole("article", { name: "Ana Lima" }).waitFor();
    await page.reload();
    await button(page, "Approve").click();
    await page.getByText("Ana Lima approved").waitFor();

    const newcomer = await client().ask("/api/overview");
    expect(newcomer.me.name).toBe("Operator");
    expect((await client().ask(`/api/channels/${newcomer.direct}`)).messages).toEqual([]);
    await rename("operator");
    await page.getByText("Someone else has that name").waitFor();
    await button(page, "Continue as Operator").click();
    await page.getByTitle("Change your name").getByText("Operator").waitFor();
  });

  test("documents, pictures and two files of one name reach a role, and its file comes back", async () => {
    const look = calls("read_file", { path: "chart.png" });
    const answer = calls("attach_file", { path: "sum.csv", text: "sum\n4711" });
    const part = model.cast({ Alice: [answer, look, "Here it is."] });
    const { page } = await visit();
    const sheet = excelOf({ Sales: [['t="str"', "<v>Lisbon</v>"]] });
    await attach(
      page,
      textFile("notes.txt", "From Monday"),
      textFile("notes.txt", "From Friday"),
      { name: "terms.pdf", mimeType: "application/pdf", buffer: pdfSaying("Refunds take 30 days") },
      { name: "sales.xlsx", mimeType: "application/octet-stream", buffer: sheet },
      { name: "chart.png", mimeType: "image/png", buffer: await pngOf(40, 40) },
    );
    await send(page, `@Troupe team=handy ${part.marker}`);
    await threadOf(page).getByRole("article", { name: "Alice" }).getByText("sum.csv").waitFor();
    const [{ text, body }] = part.requests();
    for (const words of ["From Monday", "From Friday", "Refunds take 30 days", "Lisbon"])
      expect(text).toContain(words);
    expect(JSON.stringify(body)).toContain("data:image/");

    await page.getByRole("link", { name: "Timeline" }).click();
    await page.getByRole("button", { name: /^read_file/ }).click();
    await page.locator(".step-detail .file img").waitFor();
    const notes = page
      .getByRole("region", { name: "Files" })
      .locator(".file-open", { hasText: "notes" });
    for (const [index, words] of ["From Monday", "From Friday"].entries()) {
      await notes.nth(index).click();
      await page.getByRole("dialog").getByText(words).waitFor();
      await page.keyboard.press("Escape");
    }
  });

  test("a link's token is taken only when the kept one is refused", async () => {
    const { origin, address } = client();
    const { page } = await visit();
    await page.goto(`${origin}/#token=old`);
    await page.reload();
    await page.getByRole("heading", { name: "general" }).waitFor();
    await page.evaluate(() => localStorage.setItem("troupe.token", "old"));
    await page.goto("about:blank");
    await page.goto(address);
    await page.getByRole("heading", { name: "general" }).waitFor();
  });

  test("on a phone, all can be read and pressed", async () => {
    const part = model.cast({ Alice: ["```python\nreturn 1\n```"], Bob: [HANG] });
    const { page } = await visit(part.marker, PHONE);
    async function check(shown: string) {
      await page.locator(shown).first().waitFor();
      const faults = await page.evaluate(() =>
        [...document.querySelectorAll("a, button, input, select, textarea, .node, .node *")]
          .filter((element) => element.checkVisibility() && !element.matches(".markdown a"))
          .filter((element) => {
            const { width, height, right } = element.getBoundingClientRect();
            if (element.closest(".node")) return element.scrollHeight > element.clientHeight + 1;
            return Math.min(width, height) < 44 || (right > 360 && !element.closest(".lanes"));
          })
          .map((element) => element.outerHTML.slice(0, 120)),
      );
      expect(faults).toEqual([]);
    }
    await check(".code");
    await page.getByRole("link", { name: "Timeline" }).tap();
    await check(".lane");
    await page
      .locator(".lane", { hasText: "Bob" })
      .locator(".lane-track")
      .tap({ position: { x: 3, y: 3 } });
    await page.locator(".step-detail").getByText("No reply has come.").waitFor();
    for (const [path, shown] of Object.entries({
      runs: ".run-row",
      spend: ".bars",
      teams: ".node",
    })) {
      await go(page, path);
      await check(shown);
    }
    const bob = page.getByRole("region", { name: "wide" }).locator(".node").last();
    expect(await bob.innerText()).toMatch(new RegExp(`${GOAL}.*WriteTheRelease`, "s"));
    await button(page, "Menu").tap();
    await check(".sidebar");
  });

  test("the embedded model's banner shows the download, and then says that it is small", async () => {
    const hub = await startHub({ "acme/Tiny-GGUF": { "q4_k_m.gguf": GGUF } });
    hub.mishaps.push("hang");
    const env = { HF_ENDPOINT: hub.url, TROUPE_EMBEDDED_MODEL: "acme/Tiny-GGUF" };
    const own = await startServe({ servers: [await startRegistry()], env });
    onTestFinished(() => own.close());
    const page = await openPage(browser, ConsoleClient.of(own.output).address);
    const banner = page.getByRole("complementary", { name: "Model" });
    await banner.getByText(/Downloading Tiny.*A task sent now waits/).waitFor();
    await expect
      .poll(() => banner.getByRole("progressbar").getAttribute("value"))
      .toMatch(/^0\.006/);

    await own.restart({ env: { TROUPE_CONSOLE_PORT: new URL(page.url()).port } });
    await banner.getByText("Small model", { exact: true }).waitFor();
    expect(await banner.textContent()).toMatch(/Tiny.*OPENAI_API_KEY/);
    await button(banner, "Hide").click();
    expect(await banner.textContent()).toMatch(/^Small modelTiny\S*What to set$/);
  });
});
