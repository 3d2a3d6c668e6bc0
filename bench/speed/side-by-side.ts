/** Troupe, LangGraph and the bare client, on the same 99 turns. */
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { startChild } from "./child.ts";
import type { Contender, Heat, Outcome } from "./contender.ts";
import { judge, median, round } from "./figures.ts";
import { startBenchModel } from "./model-server.ts";
import { newJob } from "./workload.ts";

const TURNS = 99;
/** All of them are still being compiled in the first runs, which a service soon leaves behind. */
const WARM_UPS = 4;
const HEATS = 5;
const CONTENDERS: Contender[] = ["floor", "langgraph", "langgraph-delta", "sop", "auto", "llm"];

type Row = Record<"calls" | "requestKb" | "cpuMs" | "storedMb", number>;

export async function sideBySide(): Promise<void> {
  installPeers();
  const model = await startBenchModel({ comparesRequests: false });
  const lanes = CONTENDERS.map((contender) => ({
    contender,
    child: startChild<Heat, Outcome>("./contender.ts"),
    rows: [] as Row[],
  }));
  for (let heat = -WARM_UPS; heat < HEATS; heat++) {
    for (const { contender, child, rows } of lanes) {
      const job = newJob(TURNS);
      const outcome = await child.ask({ contender, baseUrl: model.baseUrl, job, turns: TURNS });
      const { turns, calls, bytes } = model.tallyOf(job);
      if (turns !== TURNS) throw new Error(`${contender} took ${turns} turns, not ${TURNS}.`);
      if (heat < 0) continue;
      rows.push({
        calls: calls / TURNS,
        requestKb: bytes / TURNS / 1000,
        cpuMs: outcome.cpuMs / TURNS,
        storedMb: outcome.storedBytes / 1e6,
      });
    }
  }
  for (const { child } of lanes) child.close();
  model.close();
  const medians = lanes.map(({ contender, rows }) => [contender, medianOf(rows)]);
  report(Object.fromEntries(medians));
}

function installPeers(): void {
  const cwd = fileURLToPath(new URL("../peers", import.meta.url));
  if (existsSync(`${cwd}/node_modules`)) return;
  const { status } = spawnSync("npm", ["ci", "--ignore-scripts"], { cwd, stdio: "inherit" });
  if (status !== 0) throw new Error("LangGraph could not be installed in bench/peers.");
}

function medianOf(rows: Row[]): Row {
  const names = Object.keys(rows[0] ?? {}) as (keyof Row)[];
  const entries = names.map((name) => [name, round(median(rows.map((row) => row[name])))]);
  return Object.fromEntries(entries);
}

function report(table: Record<Contender, Row>): void {
  console.log(`Per worker turn (stored: the whole run), the median of ${HEATS} runs of ${TURNS}:`);
  console.table(table);
  const { sop, auto, llm, langgraph } = table;
  const bestCpu = Math.min(langgraph.cpuMs, table["langgraph-delta"].cpuMs);
  judge("model calls in auto", auto.calls, { atMost: 1.35 });
  judge("model calls in sop", sop.calls, { atMost: 1 });
  judge("request bytes in llm, to LangGraph's", llm.requestKb / langgraph.requestKb, {
    atMost: 0.6,
  });
  for (const mode of ["auto", "llm"] as const) {
    console.log(`CPU in ${mode}, to the better LangGraph's: ${round(table[mode].cpuMs / bestCpu)}`);
  }
  for (const mode of ["sop", "auto", "llm"] as const) {
    judge(`MB stored in ${mode}`, table[mode].storedMb, { atMost: 0.4 });
  }
}
