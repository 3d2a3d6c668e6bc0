/** The console's page in a real browser, through the built `troupe serve`. */
import { readFileSync } from "node:fs";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openBrowser } from "../console/browser.ts";
import { openPage } from "../console/page.ts";
import { ConsoleClient } from "../servers/console/client.ts";
import { CHROMIUM } from "../support/needs.ts";
import { runCli, type Serve, startServe } from "../support/serve.ts";
import { calls, HANG, held, type ScriptedModel, startScriptedModel } from "./script.ts";
import { teamFiles } from "./teams.ts";

const PIXEL = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);

describe.runIf(CHROMIUM)("the console", { timeout: 180_000 }, () => {
  let browser: Browser;
  let model: ScriptedModel;
  let serve: Serve;
  beforeAll(async () => {
    browser = await openBrowser();
    model = await startScriptedModel();
    serve = await startServe({ servers: [model], files: teamFiles() });
  });
  afterAll(async () => {
    await Promise.all([browser?.close(), serve?.close()]);
    await model?.close();
  });

  const visit = (address = ConsoleClient.of(serve.output).address) => openPage(browser, address);
  const threadOf = (page: Page) => page.getByRole("region", { name: "Thread" });
  const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

  async function startTask(page: Page, task: string): Promise<void> {
    const field = page.getByRole("textbox", { name: "Message #general" });
    await expect.poll(() => field.inputValue()).toBe("@Troupe ");
    await field.fill(`@Troupe ${task}`);
    await field.press("Enter");
    await threadOf(page).getByText("Team", { exact: false }).first().waitFor();
  }

  async function reply(page: Page, text: string): Promise<void> {
    await threadOf(page).getByRole("textbox").fill(text);
    await page.keyboard.press("Enter");
    await expect.poll(() => threadOf(page).getByRole("textbox").inputValue()).toBe("");
  }

  test("a user mentions the bot, interjects, approves, finishes and opens the timeline", async () => {
    const draft = held();
    const stalled = { text: "Sending it, **word** by word", fault: "stall" } as const;
    const part = model.cast({ Alice: [draft], Bob: [stalled] });
    const page = await visit();
    const thread = threadOf(page);
    await page.getByRole("button", { name: /adds two integers/ }).click();
    const field = page.getByRole("textbox");
    await expect
      .poll(() => field.inputValue())
      .toMatch(/^@Troupe team=dev Write a Python function/);
    expect(page.url()).not.toContain("token");
    await field.fill("@Troupe ");
    await startTask(page, `team=seat write the note for ${part.marker}`);
    await expect.poll(() => part.requests("Alice")).toHaveLength(1);

    await reply(page, "Keep it shrot");
    await reply(page, "The door code is 4711");
    const typo = thread.getByRole("article").filter({ hasText: "shrot" });
    await typo.getByRole("button", { name: "Edit" }).click();
    await page.getByRole("textbox", { name: "Edit the message" }).fill("Keep it short");
    await button(page, "Save").click();
    await thread.getByText("edited").waitFor();
    draft.release("| Day | Time |\n|---|---|\n| Friday | nine |\n\n```python\nreturn 1\n```");
    await thread.getByRole("cell", { name: "Friday" }).waitFor();
    expect(await thread.locator(".hljs-keyword").textContent()).toBe("return");

    await button(page, "Approve").click();
    await thread.locator(".draft strong", { hasText: "word" }).waitFor();
    expect(part.requests("Bob")[0].text).toMatch(/Keep it short.*4711/s);
    const secret = thread.getByRole("article").filter({ hasText: "4711" });
    await secret.getByRole("button", { name: "Delete" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
    await secret.waitFor({ state: "detached" });

    await thread.getByRole("textbox").pressSequentially("/fin");
    await page.getByRole("option", { name: /^finish/ }).waitFor();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await thread.getByText("Operator finished the run").waitFor();
    await thread.locator(".draft").waitFor({ state: "detached" });

    await page.getByRole("link", { name: "Timeline" }).click();
    const steps = page.getByRole("list", { name: "Steps" });
    await steps.getByText("Bob watches Review.approved").waitFor();
    const lanes = await page.locator(".lane .lane-name > :last-child").allTextContents();
    expect(lanes).toEqual(["People", "Supervisor", "Alice", "Lead", "Bob"]);
    await page.locator(".lane", { hasText: "Bob" }).locator(".is-call").click();
    await steps.locator("pre", { hasText: "Keep it short" }).waitFor();
    expect(await steps.locator("pre").first().textContent()).toBe(part.requests("Bob")[0].system);
    expect(await steps.textContent()).toContain("This message was deleted.");
    expect(await page.content()).not.toContain("4711");
    const costs = await page.getByRole("region", { name: "Cost by role" }).textContent();
    expect(costs).toMatch(/Alice\$0\.0+[1-9]/);
  });

  test("hostile text stays text, in the thread and in the timeline", async () => {
    const picture = `${ConsoleClient.of(serve.output).origin}/leak.png`;
    const hostile = [
      "<script>document.title = 'taken'</script>",
      "See <img src=/leak onerror=\"document.title = 'taken'\"> and <b>this</b>",
      "[press](javascript:document.title='taken') [data](data:text/html,x) [near](/leak)",
      `![pixel](${picture})`,
      "```html\n</code></pre><iframe src=/leak></iframe>\n```",
      "```mermaid\ngraph TD; A-->B\n```",
    ].join("\n\n");
    const part = model.cast({ Alice: [hostile] });
    const page = await visit();
    const svg = Buffer.from("<svg xmlns='http://www.w3.org/2000/svg' onload='alert(1)'/>");
    await page.locator("input[type=file]").setInputFiles([
      { name: "<b>x.svg", mimeType: "image/svg+xml", buffer: svg },
      { name: "pixel.png", mimeType: "image/png", buffer: PIXEL },
    ]);
    await startTask(page, `<b>${part.marker}</b>\n\n${hostile}`);
    const thread = threadOf(page);
    await thread.getByText("Finished.").waitFor();
    const staysText = async (area: ReturnType<typeof threadOf>, link = "Image: pixel") => {
      for (const piece of [
        "<script>document",
        "<img src=/leak",
        "(javascript:",
        "<iframe",
        "A-->B",
      ]) {
        await area.getByText(piece).first().waitFor();
      }
      expect(await page.locator("main :is(script, iframe, b, .markdown img)").count()).toBe(0);
      expect(await area.locator("p a").allTextContents()).toEqual([link]);
      expect(await page.title()).not.toBe("taken");
    };
    await staysText(thread.getByRole("article", { name: "Alice" }));
    await staysText(thread.getByRole("article", { name: "Operator" }), picture);

    await thread.locator(".file img").waitFor();
    expect(await thread.locator(".file img").count()).toBe(1);
    await thread.getByText("<b>x.svg").click();
    expect(await page.getByRole("dialog").locator("pre").textContent()).toBe(svg.toString());
    await page.keyboard.press("Escape");

    await page.getByRole("link", { name: "Timeline" }).click();
    await page
      .getByRole("button", { name: /^Draft/ })
      .last()
      .click();
    await staysText(page.locator(".step-detail"));
  });

  test("a run in the terminal shows as it happens, with its tool calls and its file", async () => {
    const last = held();
    const part = model.cast({
      Alice: [calls("write_file", { path: "note.txt", content: "Hello" }), last],
    });
    const page = await visit();
    await page.getByRole("link", { name: "Runs" }).click();
    const args = ["run", "--team", "handy", `write the note for ${part.marker}`];
    const ended = runCli(args, { servers: [model], cwd: serve.cwd });
    await page.getByRole("link", { name: new RegExp(`Running.*${part.marker}.*Terminal`) }).click();
    await page.getByRole("button", { name: /^write_file note.txt.*s$/ }).click();
    await page.getByText('"content": "Hello"').waitFor();
    expect(await page.locator(".node[aria-current=true]").textContent()).toContain("Alice");

    last.release("It is written.");
    const saving = page.waitForEvent("download");
    await page.getByRole("region", { name: "Result" }).getByLabel("Download note.txt").click();
    expect(readFileSync(await (await saving).path(), "utf8")).toContain("Hello");
    expect(await page.locator(".node[aria-current=true]").count()).toBe(0);
    expect((await ended).code).toBe(0);
  });

  test("Delete run asks first, and then erases the run and its chat", async () => {
    const part = model.cast();
    const page = await visit();
    await startTask(page, `erase the note for ${part.marker}`);
    await threadOf(page).getByText("Finished.").waitFor();
    await page.getByRole("link", { name: "Timeline" }).click();
    await button(page, "Delete run").click();
    await button(page, "Keep it").click();
    const client = ConsoleClient.of(serve.output);
    const kept = async () => {
      const answers = await Promise.all(
        ["/api/runs", "/api/channels/general"].map((path) => client.ask(path)),
      );
      return answers.map((answer) => JSON.stringify(answer).includes("erase the note"));
    };
    expect(await kept()).toEqual([true, true]);

    await button(page, "Delete run").click();
    await page.getByRole("dialog", { name: "Delete this run?" }).waitFor();
    await button(page, "Delete").click();
    await page.getByRole("heading", { name: "Runs", exact: true }).waitFor();
    await page.getByText("erase the note").waitFor({ state: "detached" });
    expect(await kept()).toEqual([false, false]);
  });

  test("is locked without the token, and opens with it", async () => {
    const { origin, address } = ConsoleClient.of(serve.output);
    const page = await visit(`${origin}/#token=wrong`);
    await page.getByText("The last token was refused").waitFor();
    await page.getByLabel("Address or token").fill(address);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "general" }).waitFor();
    await page.reload();
    await page.getByRole("heading", { name: "general" }).waitFor();
  });

  test("keeps what is typed through an outage, and the run carries on after it", async () => {
    const part = model.cast({ Alice: [HANG] });
    const page = await visit();
    await startTask(page, `write the note for ${part.marker}`);
    await expect.poll(() => part.requests("Alice")).toHaveLength(1);
    await serve.kill();
    await page.getByText("Offline").waitFor();
    await threadOf(page).getByRole("textbox").fill("Thank you");
    await page.keyboard.press("Enter");
    await page.getByText("Not sent.").waitFor();

    await serve.restart({ env: { TROUPE_CONSOLE_PORT: new URL(page.url()).port } });
    await threadOf(page).getByText("Finished.").waitFor();
    expect(await page.getByText("Offline").count()).toBe(0);
    await page.keyboard.press("Enter");
    await threadOf(page).getByRole("article").filter({ hasText: "Thank you" }).waitFor();
    expect(await threadOf(page).getByRole("article", { name: "Alice" }).count()).toBe(1);
  });

  test("a message whose answer was lost is not doubled by a second try", async () => {
    const page = await visit();
    await page.route(
      "**/api/messages",
      async (route) => {
        await route.fetch();
        await route.abort();
      },
      { times: 1 },
    );
    const field = page.getByRole("textbox", { name: "Message #general" });
    await expect.poll(() => field.inputValue()).toBe("@Troupe ");
    const send = async (text: string) => {
      await field.fill(text);
      await field.press("Enter");
      await expect.poll(() => field.inputValue()).toBe("@Troupe ");
      const { messages } = await ConsoleClient.of(serve.output).ask("/api/channels/general");
      return messages.filter((message) => message.text === text).length;
    };
    await field.fill("Lunch is here");
    await field.press("Enter");
    await page.getByText("Not sent.").waitFor();
    expect(await send("Lunch is here")).toBe(1);
    expect(await send("Lunch is here")).toBe(2);
  });

  test("with no model, every screen says it is scripted, and the tour plays", async () => {
    const bare = await startServe();
    onTestFinished(() => bare.close());
    const page = await visit(ConsoleClient.of(bare.output).address);
    const banner = page.getByRole("complementary", { name: "Model" });
    await banner.getByText(/OPENAI_API_KEY/).waitFor();
    await banner.getByRole("button", { name: "Take the tour" }).click();
    await threadOf(page).getByRole("article", { name: "Alice" }).waitFor();
    await banner.getByRole("button", { name: "Hide" }).click();
    for (const name of ["Timeline", "Teams", "Runs", "general"]) {
      await page.getByRole("link", { name }).first().click();
      await page.locator(".pane .scroll, .feed").first().waitFor();
      await page.setViewportSize({ width: 360, height: 700 });
      expect(await banner.getByText("Scripted model").isVisible()).toBe(true);
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
      await page.setViewportSize({ width: 1280, height: 720 });
    }
  });

  test("a thumb is given and taken back, and shows in the run's outcome", async () => {
    const page = await visit();
    await startTask(page, `write the note for ${model.cast().marker}`);
    const posts = threadOf(page).getByRole("article");
    const closing = posts.filter({ hasText: "Finished." });
    const draft = posts.filter({ hasText: "Alice, take 1" });
    await closing.getByRole("button", { name: "Thumbs up" }).click();
    await closing.getByRole("button", { name: "Thumbs up: 1", pressed: true }).waitFor();
    await draft.getByRole("button", { name: "Thumbs down" }).click();
    await draft.getByRole("button", { name: "Thumbs down: 1", pressed: true }).click();
    await draft.getByRole("button", { name: "Thumbs down", pressed: false }).waitFor();
    // Alice's, Bob's and the closing message, but neither the task nor the card.
    expect(await threadOf(page).getByRole("button", { name: "Thumbs up" }).count()).toBe(3);

    await page.getByRole("link", { name: "Timeline" }).click();
    const outcome = page.getByRole("region", { name: "Outcome" });
    await outcome.getByText("Good · 👍 1 · 👎 0 · 0 corrections").waitFor();
    await page.getByText("Operator took back 👎 on Alice's message").waitFor();
  });
});
