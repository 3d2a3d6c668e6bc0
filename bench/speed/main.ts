/** `npm run bench -- [PART…] [--repo PATH] [--sizes A,B] [--tools A,B]`. bench/README.md explains each part. */
import { cpus, totalmem } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { consoleScreens } from "./console.ts";
import { cost } from "./cost.ts";
import { crowd } from "./crowd.ts";
import { followUp } from "./follow-up.ts";
import { helpTime } from "./help-time.ts";
import { latency } from "./latency.ts";
import { longRun } from "./long-run.ts";
import { oldThreads } from "./old-threads.ts";
import { sideBySide } from "./side-by-side.ts";
import { takeover } from "./takeover.ts";
import { tools } from "./tools/index.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { repo: { type: "string" }, sizes: { type: "string" }, tools: { type: "string" } },
});
const PARTS: Record<string, () => Promise<void>> = {
  peers: sideBySide,
  long: longRun,
  thread: followUp,
  cost,
  crowd,
  old: oldThreads,
  console: consoleScreens,
  latency: () => latency(values.repo && resolve(values.repo)),
  takeover,
  help: helpTime,
  tools: () => tools({ ...values, repo: values.repo && resolve(values.repo) }),
};

const unknown = positionals.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) {
  console.error(`There is no part "${unknown}". Choose from ${Object.keys(PARTS).join(", ")}.`);
  process.exit(2);
}
const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, ${memory}`);
for (const [name, part] of Object.entries(PARTS)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  console.log(`\n## ${name}`);
  await part();
}
process.exit();
