/** What every measurement runs: three workers in a cycle, who each reply with 1 KB. */
import { randomUUID } from "node:crypto";

export const WORKERS = ["Alice", "Bob", "Charlie"];
export const MODEL = "bench-model";

export type Mode = "sop" | "auto" | "llm";

/** The model server knows a run, and how long it is to last, by this word in its task. */
export const JOB = /job-[0-9a-f]{8}-(\d+)/;

export function newJob(turns: number): string {
  return `job-${randomUUID().slice(0, 8)}-${turns}`;
}

export function taskOf(job: string): string {
  return `Take turns to extend the report, for ${job}`;
}

export function teamOf(mode: Mode) {
  const roles = WORKERS.map((name, index) => ({
    name,
    watch: index === 0 ? ["UserRequirement", "Part2"] : [`Part${index - 1}`],
    actions: [{ name: `Part${index}`, prompt: "Add your part." }],
  }));
  return { name: mode, supervisor: mode, maxTurns: 2000, roles };
}

/** Files for a folder to run Troupe in. JSON is YAML too. */
export function filesFor(baseUrl: string, contextWindow: number, more: object = {}) {
  const model = { model: MODEL, baseUrl, apiKey: "none", contextWindow, stream: false };
  const price = { input: 0.25, cachedInput: 0.025, output: 2 };
  const modes: Mode[] = ["sop", "auto", "llm"];
  const settings = {
    models: { default: { ...model, price, maxOutputTokens: 2000 } },
    teams: modes.map((mode) => `./${mode}.yaml`),
    defaultTeam: "auto",
    access: { discord: { teams: modes } },
    budget: { run: 1000, user: 100_000, day: 100_000 },
    limits: { runs: 2000, messagesPerMinute: 100_000 },
    ...more,
  };
  return {
    ...Object.fromEntries(modes.map((mode) => [`${mode}.yaml`, JSON.stringify(teamOf(mode))])),
    "troupe.yaml": JSON.stringify(settings),
  };
}
