/** Runs inside the sandbox. It is given a job's file, and leaves a report and screenshots beside it. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Job, PACKED_FILE, REPORT_FILE, type Report, type View } from "../protocol.ts";
import { launch } from "./launch.ts";
import { addressOf, type Site } from "./network.ts";
import { PageServer } from "./page-server.ts";
import { view } from "./view.ts";

async function visit(job: Job): Promise<Report> {
  const server = job.server && new PageServer(job.server);
  const [served, browser] = await Promise.all([server?.firstPage(job.seconds), launch(job)]);
  if (served && "why" in served && !(served.exitCode === 0 && job.file)) {
    return { kind: "unserved", ...served };
  }
  const isServed = served !== undefined && "url" in served;
  const site: Site = isServed ? { url: served.url, server } : await siteOfFile(job);
  const views: View[] = [];
  const viewAt = (width: number): Promise<View> => view(browser, site, width, job);
  // Steps may change what the server holds, so they are not taken twice at once.
  if (job.steps.length === 0) views.push(...(await Promise.all(job.widths.map(viewAt))));
  else for (const width of job.widths) views.push(await viewAt(width));
  const address = isServed ? served.url : (job.file ?? "");
  return { kind: "seen", address, isServed, views, output: server?.output ?? "" };
}

async function siteOfFile({ file = "", route = "", root, out, pack: paths }: Job): Promise<Site> {
  if (!paths) return { url: addressOf(file, root) + route, root, file };
  const { pack } = await import("./pack.ts");
  const packed = join(out, PACKED_FILE);
  writeFileSync(packed, await pack(file, paths));
  return { url: pathToFileURL(packed).href };
}

const job: Job = JSON.parse(readFileSync(process.argv[2] ?? "", "utf8"));
void visit(job)
  .catch((error: Error): Report => ({ kind: "unseen", reason: error.message.slice(0, 1500) }))
  .then((report) => {
    writeFileSync(join(job.out, REPORT_FILE), JSON.stringify(report));
    // Playwright kills Chromium on exit, which works on a page that hangs. The sandbox ends the server.
    process.exit(0);
  });
