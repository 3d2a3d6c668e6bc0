import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";

/** Any script error, blocked load or request for something that is not the console's fails the test. */
export async function openPage(
  browser: Browser,
  address: string,
  options: BrowserContextOptions = {},
): Promise<Page> {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(60_000);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Security Policy/.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => {
    const isOurs = /^blob:|^http:\/\/[^/]+\/(api\/|app\.|icon\.svg|$)/.test(request.url());
    if (!isOurs) faults.push(request.url());
  });
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(address);
  return page;
}
