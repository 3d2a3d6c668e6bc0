import { Worker } from "node:worker_threads";
import { oneLine } from "../team/text/text.ts";
import {
  type Answer,
  type DocumentText,
  type Job,
  MAX_MEMORY_MEGABYTES,
  MAX_SECONDS,
  type Reading,
  Unreadable,
} from "./protocol.ts";

const MAX_TEXT_LENGTH = 5_000_000;

// V8's limit leaves out buffers, and a busy parser blocks timers, so another thread keeps watch.
// Its time limit is for when Troupe has died meanwhile.
const WATCHDOG = `setInterval(() => {
  const isTooLarge = process.memoryUsage.rss() > ${MAX_MEMORY_MEGABYTES} * 2 ** 20;
  if (isTooLarge || process.uptime() > ${2 * MAX_SECONDS}) process.kill(process.pid, "SIGKILL");
}, 20)`;

/** The text itself begins with what it lacks, so that a role knows as much as the thread. */
function bounded(reading: Reading | undefined): DocumentText | undefined {
  if (!reading) return undefined;
  const { text, leftOut } = reading;
  if (text.length > MAX_TEXT_LENGTH) {
    leftOut.push(`all but the first ${MAX_TEXT_LENGTH} of its ${text.length} characters`);
  }
  if (leftOut.length === 0) return { text };
  const missing = `the text leaves out ${leftOut.join("; ")}.`;
  return { text: `[Note: ${missing}]\n\n${text.slice(0, MAX_TEXT_LENGTH)}`, missing };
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
