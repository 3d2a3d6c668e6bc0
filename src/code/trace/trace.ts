import { z } from "zod";
import { parseJson } from "../../team/text/json.ts";

export type Values = Record<string, string>;

export interface Step {
  line: number;
  /** The values of the variables that the line names, after it ran. */
  values: Values;
  calls: Call[];
  raised?: string;
  /** Seen only in a library below this line, which may have caught it too. */
  raisedBelow?: boolean;
  /** Lines ran unrecorded before this one. */
  afterGap?: boolean;
}

export interface Call {
  /** Rises with the time at which calls began. */
  order: number;
  parent?: { call: Call; line: number };
  /** From the workspace's root. */
  file: string;
  name: string;
  args: Values;
  steps: Step[];
  /** Lines ran unrecorded after the last step. */
  inGap: boolean;
  returned?: string;
  /** The exception that ended it. */
  raised?: string;
}

const id = z.number();
const line = z.number().int().positive();
const values = z.record(z.string(), z.string());

/** What the tracers write, one to a line. */
const event = z.discriminatedUnion("is", [
  z.object({
    is: z.literal("call"),
    id,
    parent: z.tuple([id, line]).nullish(),
    file: z.string(),
    name: z.string(),
    values,
  }),
  z.object({ is: z.literal("line"), id, line }),
  z.object({ is: z.literal("values"), id, values }),
  z.object({ is: z.literal("gap"), id }),
  z.object({ is: z.literal("return"), id, value: z.string() }),
  z.object({
    is: z.literal("raise"),
    id,
    line,
    error: z.string(),
    below: z.boolean().optional(),
    values,
  }),
]);

type TraceEvent = z.output<typeof event>;

/** One process's calls. A damaged line, such as the last of a killed process, is passed over. */
export function parseTrace(text: string, firstOrder: number): Call[] {
  const calls = new Map<number, Call>();
  for (const row of text.split("\n")) {
    const parsed = parseJson(event, row);
    if (!parsed) continue;
    const call = calls.get(parsed.id);
    if (call) apply(call, parsed);
    else if (parsed.is === "call") {
      calls.set(parsed.id, begin(parsed, calls, firstOrder + calls.size));
    }
  }
  for (const call of calls.values()) dropLibraryErrors(call);
  return [...calls.values()];
}

function begin(
  { file, name, values: args, parent }: Extract<TraceEvent, { is: "call" }>,
  calls: Map<number, Call>,
  order: number,
): Call {
  const call: Call = { order, file, name, args, steps: [], inGap: false };
  const caller = parent && calls.get(parent[0]);
  if (caller) {
    call.parent = { call: caller, line: parent[1] };
    stepAt(caller, parent[1]).calls.push(call);
  }
  return call;
}

function apply(call: Call, happened: TraceEvent): void {
  switch (happened.is) {
    case "line":
      addStep(call, happened.line);
      break;
    case "values":
      Object.assign(call.steps.at(-1)?.values ?? {}, happened.values);
      break;
    case "gap":
      call.inGap = true;
      break;
    case "return":
      call.returned = happened.value;
      delete call.raised;
      break;
    case "raise": {
      const step = stepAt(call, happened.line);
      Object.assign(step.values, happened.values);
      step.raised = happened.error;
      step.raisedBelow = happened.below === true;
      call.raised = happened.error;
      delete call.returned;
      break;
    }
    case "call":
      // `parseTrace` has begun this call already.
      break;
    default:
      happened satisfies never;
  }
}

function stepAt(call: Call, at: number): Step {
  const last = call.steps.at(-1);
  if (!call.inGap) return last?.line === at ? last : addStep(call, at);
  if (last?.afterGap && last.line === at) return last;
  return Object.assign(addStep(call, at), { afterGap: true });
}

function addStep(call: Call, at: number): Step {
  const step = { line: at, values: {}, calls: [] };
  call.steps.push(step);
  return step;
}

/** Libraries throw and catch a good deal that never reaches the project's code. */
function dropLibraryErrors(call: Call): void {
  const last = call.steps.findLast((step) => step.raised);
  for (const step of call.steps) {
    if (!step.raisedBelow || (call.raised && step === last)) continue;
    if (!step.calls.some((callee) => callee.raised)) delete step.raised;
  }
}
