import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, Page } from "playwright-core";
import { type Job, type Step, screenshotName, type View } from "../protocol.ts";
import { measure } from "./measure.ts";
import { confine, FILES_ORIGIN, type Site } from "./network.ts";

const SCREEN_HEIGHT = 800;
const TALLEST_SCREENSHOT = 1600;
const STEP_MS = 5000;
/** For what a page does on its own after it has loaded, or after a step. */
const SETTLE_MS = 300;
const MOST_NOTED = 20;
const NOTE_LENGTH = 400;

/** Opens the page afresh at one width, and takes the steps. */
export async function view(browser: Browser, site: Site, width: number, job: Job): Promise<View> {
  const seen: View = { width, errors: [], blocked: [], dialogs: [] };
  const context = await browser.newContext({
    viewport: { width, height: SCREEN_HEIGHT },
    serviceWorkers: "block",
    acceptDownloads: false,
  });
  await confine(context, site, seen.blocked);
  const page = await context.newPage();
  listen(page, seen);
  const limitMs = job.seconds * 1000;
  const inTime = <T>(work: Promise<T>): Promise<T> =>
    Promise.race([work, sleep(limitMs).then(() => Promise.reject(new Error("Timeout")))]);
  try {
    await inTime(page.goto(site.url, { timeout: 0 }));
    // A page that polls is never idle.
    await page.waitForLoadState("networkidle", { timeout: 3000 }).catch(() => {});
    await takeSteps(page, job.steps, seen, inTime);
    const measures = await inTime(page.evaluate(measure));
    const height = Math.min(Math.max(measures.height, SCREEN_HEIGHT), TALLEST_SCREENSHOT);
    const path = join(job.out, screenshotName(width));
    const clip = { x: 0, y: 0, width, height };
    await inTime(page.screenshot({ path, fullPage: true, clip, timeout: 0 }));
    // Closing the page fails its open requests.
    const result = structuredClone({
      ...seen,
      measures,
      blocked: seen.blocked.slice(0, MOST_NOTED),
    });
    await inTime(context.close());
    return result;
  } catch (error) {
    const { message } = error as Error;
    const hangs = `The page hangs: it did not load or answer within ${job.seconds} seconds. Look for a loop that never ends, or a request that is never answered.`;
    seen.errors.unshift(message === "Timeout" ? hangs : firstLine(message));
    return { ...seen, blocked: seen.blocked.slice(0, MOST_NOTED) };
  }
}

function listen(page: Page, { errors, dialogs }: View): void {
  const note = (list: string[], text: string): void => {
    const line = text.replaceAll(`${FILES_ORIGIN}/`, "").slice(0, NOTE_LENGTH);
    if (list.length < MOST_NOTED && !list.includes(line)) list.push(line);
  };
  page.on("pageerror", ({ name, message, stack }) => {
    const place = /\n\s+(at .*)/.exec(stack ?? "")?.[1] ?? "";
    note(errors, `Uncaught ${name || "error"}: ${message} ${place}`.trim());
  });
  page.on("console", (message) => {
    // The events below tell of these, with their addresses.
    if (message.type() !== "error" || message.text().startsWith("Failed to load resource")) return;
    note(errors, `Console: ${message.text()}`);
  });
  page.on("response", (response) => {
    const isFault = response.status() >= 400 && !response.url().endsWith("/favicon.ico");
    if (isFault) note(errors, `HTTP ${response.status()}: ${response.url()}`);
  });
  page.on("requestfailed", (request) => {
    const reason = request.failure()?.errorText ?? "";
    if (!/BLOCKED_BY_CLIENT|ABORTED/.test(reason)) note(errors, `${reason}: ${request.url()}`);
  });
  page.on("dialog", (dialog) => {
    note(dialogs, dialog.message());
    dialog.accept(dialog.defaultValue()).catch(() => {});
  });
}

async function takeSteps(
  page: Page,
  steps: Step[],
  seen: View,
  inTime: (work: Promise<void>) => Promise<void>,
): Promise<void> {
  page.setDefaultTimeout(STEP_MS);
  for (const [index, step] of steps.entries()) {
    try {
      await inTime(take(page, step));
    } catch (error) {
      const { message } = error as Error;
      if (message === "Timeout") throw error;
      const obstacle =
        /.*(intercepts pointer events|is not (visible|enabled|editable)|outside of the viewport)/.exec(
          message,
        )?.[0];
      const reason =
        obstacle ??
        (/Timeout \d+ms/.test(message) ? "nothing visible matches it" : firstLine(message));
      const what = [step.action, step.target ?? step.text].join(" ");
      seen.failedStep = `Step ${index + 1} (${what}) failed: ${reason.replace(/^\W*- /, "").slice(0, NOTE_LENGTH)}`;
      return;
    }
  }
  if (steps.length > 0) await sleep(SETTLE_MS);
}

function take(page: Page, { action, target, text = "" }: Step): Promise<void> {
  const element = page
    .locator(target ?? ":focus")
    .filter({ visible: true })
    .first();
  switch (action) {
    case "click":
      return element.click();
    case "type":
      return element.fill(text);
    case "select":
      return element.selectOption(text).then(() => {});
    case "press":
      return target ? element.press(text) : page.keyboard.press(text);
    case "wait":
      return target ? element.waitFor() : sleep(1000);
    case "reload":
      return page.reload().then(() => {});
  }
}

function firstLine(message: string): string {
  return message.split("\n")[0] ?? "";
}
