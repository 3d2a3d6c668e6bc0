import { Worker } from "node:worker_threads";
import { oneLine } from "../team/text/text.ts";
import {
  type Answer,
  type DocumentText,
  type Job,
  MAX_MEMORY_MEGABYTES,
  MAX_SECONDS,
  Unreadable,
} from "./protocol.ts";

const MAX_TEXT_LENGTH = 5_000_000;

// V8's limit leaves out buffers, and a busy parser blocks timers, so another thread keeps watch.
// Its time limit is for when Troupe has died meanwhile.
const WATCHDOG = `setInterval(() => {
  const isTooLarge = process.memoryUsage.rss() > ${MAX_MEMORY_MEGABYTES} * 2 ** 20;
  if (isTooLarge || process.uptime() > ${2 * MAX_SECONDS}) process.kill(process.pid, "SIGKILL");
}, 20)`;

function bounded(document: DocumentText | undefined): DocumentText | undefined {
  if (!document || document.text.length <= MAX_TEXT_LENGTH) return document;
  const missing = `only the first ${MAX_TEXT_LENGTH} of its ${document.text.length} characters are read.`;
  return { text: document.text.slice(0, MAX_TEXT_LENGTH), missing };
}

async function run({ kind, bytes }: Job): Promise<unknown> {
  if (kind === "image") return (await import("./scale.ts")).scale(bytes);
  if (kind === "pdf") return bounded(await (await import("./pdf.ts")).readPdf(bytes));
  return bounded(await (await import("./office.ts")).readOffice(bytes));
}

async function answer(job: Job): Promise<Answer<unknown>> {
  try {
    return { result: await run(job) };
  } catch (error) {
    if (error instanceof Unreadable) return { unread: error.message };
    const cause = oneLine(error instanceof Error ? error.message : String(error), 100);
    return { unread: `it seems to be damaged (${cause.replace(/[^\w .,:-]/g, "")}).` };
  }
}

new Worker(WATCHDOG, { eval: true, execArgv: [] }).unref();
process.on("message", async (job: Job) => process.send?.(await answer(job)));
