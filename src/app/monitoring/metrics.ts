import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Call, Watcher } from "./activity.ts";

const CALL_SECONDS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320];
const WRITE_SECONDS = [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15];
/** Teams can be generated, and a model can ask for a tool by any name. */
const MOST_VALUES = 100;

/** Lets the first values of a label through, and calls the rest "other". */
function bounded(): (value: string) => string {
  const seen = new Set<string>();
  return (value) => {
    if (seen.size < MOST_VALUES && /^[\p{L}\p{N}_ .:/@-]{1,100}$/u.test(value)) seen.add(value);
    return seen.has(value) ? value : "other";
  };
}

/** No label names a person, a channel or a thread. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #team = bounded();
  readonly #model = bounded();
  readonly #tool = bounded();
  readonly #started = this.#counter("runs_started", "Runs started.", ["platform", "team"]);
  readonly #outcomes = this.#counter("run_outcomes", "Times that a run came to rest.", [
    "platform",
    "team",
    "outcome",
  ]);
  readonly #modelCalls = this.#counter("model_calls", "Model calls.", ["model", "outcome"]);
  readonly #tokens = this.#counter("model_tokens", "Tokens used.", ["model", "type"]);
  readonly #dollars = this.#counter("model_dollars", "Dollars charged.", ["model"]);
  readonly #toolCalls = this.#counter("tool_calls", "Tool calls.", ["tool", "outcome"]);
  readonly #writes = this.#counter("chat_writes", "Attempts to write to a platform.", [
    "platform",
    "write",
    "outcome",
  ]);
  readonly #expired = this.#counter("threads_expired", "Idle threads that a sweep erased.", []);
  readonly #modelTime = this.#histogram("model_call", "model", CALL_SECONDS);
  readonly #toolTime = this.#histogram("tool_call", "tool", CALL_SECONDS);
  readonly #writeTime = this.#histogram("chat_write", "platform", WRITE_SECONDS);
  readonly #active = this.#gauge("runs_active", "Runs at work, in all processes.", "platform");
  readonly #queued = this.#gauge("runs_queued", "Runs that wait for a slot.", "platform");
  readonly #ready = this.#gauge("ready", "1 while this check of /readyz passes.", "check");

  constructor() {
    collectDefaultMetrics({ register: this.#registry });
  }

  readonly watch: Watcher = ({ event, thread, run, call }) => {
    if (call) this.#countCall(call);
    if (!event.type.startsWith("run.")) return;
    // The planner's teams have ever new names, which would crowd out the others.
    const team = this.#team(run.team.origin ?? run.team.name);
    const labels = { platform: thread.platform, team };
    if (event.type === "run.started") this.#started.inc(labels);
    if (event.type === "run.finished") this.#outcomes.inc({ ...labels, outcome: "finished" });
    if (event.type === "run.waiting") this.#outcomes.inc({ ...labels, outcome: "waiting" });
    if (event.type === "run.paused") this.#outcomes.inc({ ...labels, outcome: event.cause });
  };

  countWrite(platform: string, write: string, outcome: string, ms: number): void {
    this.#writes.inc({ platform, write, outcome });
    this.#writeTime.observe({ platform }, ms / 1000);
  }

  countExpired(threads: number): void {
    this.#expired.inc(threads);
  }

  /** In Prometheus's text format. `queues` has each platform's runs that are at work or queued. */
  async render(
    checks: Record<string, boolean>,
    queues: Map<string, number>,
    slots: number,
  ): Promise<Response> {
    for (const [check, passes] of Object.entries(checks))
      this.#ready.set({ check }, Number(passes));
    this.#active.reset();
    this.#queued.reset();
    for (const [platform, runs] of queues) {
      this.#active.set({ platform }, Math.min(runs, slots));
      this.#queued.set({ platform }, Math.max(0, runs - slots));
    }
    const headers = { "content-type": this.#registry.contentType };
    return new Response(await this.#registry.metrics(), { headers });
  }

  #countCall(call: Call): void {
    const outcome = call.failed ? "failed" : "ok";
    const seconds = call.startedAt && (call.endedAt - call.startedAt) / 1000;
    if (call.kind === "tool") {
      const tool = this.#tool(call.name);
      this.#toolCalls.inc({ tool, outcome });
      if (seconds !== undefined) this.#toolTime.observe({ tool }, seconds);
      return;
    }
    const model = this.#model(call.name);
    this.#modelCalls.inc({ model, outcome });
    if (seconds !== undefined) this.#modelTime.observe({ model }, seconds);
    this.#dollars.inc({ model }, call.usd);
    this.#tokens.inc({ model, type: "input" }, call.usage?.inputTokens ?? 0);
    this.#tokens.inc({ model, type: "output" }, call.usage?.outputTokens ?? 0);
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    const registers = [this.#registry];
    return new Counter({ name: `troupe_${name}_total`, help, labelNames, registers });
  }

  #gauge(name: string, help: string, label: string): Gauge {
    const registers = [this.#registry];
    return new Gauge({ name: `troupe_${name}`, help, labelNames: [label], registers });
  }

  #histogram(name: string, label: string, buckets: number[]): Histogram {
    return new Histogram({
      name: `troupe_${name}_duration_seconds`,
      help: `How long each ${name.replace("_", " ")} took.`,
      labelNames: [label],
      buckets,
      registers: [this.#registry],
    });
  }
}
