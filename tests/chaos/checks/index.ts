import type { Breach, Records } from "../records.ts";
import { checkDailyCaps, checkRunCap } from "./caps.ts";
import { checkHeard } from "./heard.ts";
import { checkPings, checkPosted } from "./posted.ts";
import { checkPulls } from "./pulls.ts";
import { checkRepeats, checkTool } from "./repeats.ts";
import { checkFirings } from "./routines.ts";
import { checkRuns } from "./runs.ts";

const FOR_EACH_THREAD = [
  checkRuns,
  checkHeard,
  checkPosted,
  checkPings,
  checkRepeats,
  checkTool,
  checkRunCap,
];

export function check(records: Records): Breach[] {
  return [
    ...records.jobs.flatMap((job) => FOR_EACH_THREAD.flatMap((each) => each(records, job))),
    ...checkDailyCaps(records),
    ...checkFirings(records),
    ...checkPulls(records),
    ...records.violations.map((detail): Breach => ({ promise: "protocol", detail })),
  ];
}
