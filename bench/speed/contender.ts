/** Plays one run for the side-by-side measurement. */
import { statSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { makeFolder, removeFolder } from "../../tests/support/serve.ts";
import { answerParent, cpuMs } from "./child.ts";
import { filesFor, MODEL, type Mode, taskOf, WORKERS } from "./workload.ts";

export type Contender = "floor" | "langgraph" | "langgraph-delta" | Mode;

export interface Heat {
  contender: Contender;
  baseUrl: string;
  job: string;
  turns: number;
}

export interface Outcome {
  cpuMs: number;
  storedBytes: number;
}

/** Gives the size of what it stored. Opening and closing the store are not timed. */
type Play = (heat: Heat, folder: string, timed: Timed) => Promise<number>;
type Timed = (work: () => Promise<unknown>) => Promise<void>;

const floor: Play = async ({ baseUrl, job, turns }, _folder, timed) => {
  const { default: OpenAI } = await import("openai");
  const client = new OpenAI({ baseURL: baseUrl, apiKey: "none" });
  const said = [taskOf(job)];
  await timed(async () => {
    for (let turn = 0; turn < turns; turn++) {
      const system = { role: "system" as const, content: `You are ${WORKERS[turn % 3]}.` };
      const messages = [system, ...said.map((content) => ({ role: "user" as const, content }))];
      const { choices } = await client.chat.completions.create({ model: MODEL, messages });
      said.push(choices[0]?.message.content ?? "");
    }
  });
  return Buffer.byteLength(said.join(""));
};

const langgraph: Play = async ({ contender, baseUrl, job }, folder, timed) => {
  const { runGraph } = await import("../peers/langgraph.ts");
  const file = join(folder, "graph.db");
  const database = new Sqlite(file);
  const useDeltas = contender === "langgraph-delta";
  const task = taskOf(job);
  await timed(() =>
    runGraph({ database, baseURL: baseUrl, model: MODEL, workers: WORKERS, task, useDeltas }),
  );
  database.close();
  return sizeAfterCheckpoint(file);
};

const troupe: Play = async ({ contender, baseUrl, job, turns }, folder, timed) => {
  const { openWiring } = await import("./wiring.ts");
  const { LocalThread } = await import("../../dist/app/local-thread.js");
  const wiring = await openWiring(makeFolder(filesFor(baseUrl, 1_000_000), folder));
  const thread = new LocalThread(wiring, { platform: "bench" });
  // The card is kept up to date as often as on Discord, and not after every event.
  Object.assign(thread.chat, { editIntervalMs: 2000 });
  await thread.start();
  await timed(async () => {
    // With no supervisor to say that it is done, a procedure ends at its limit of rounds.
    const fixed = { team: contender, rounds: contender === "sop" ? turns : undefined };
    const author = { id: "ana", name: "Ana" };
    await thread.requestRun({ task: taskOf(job), author, why: "library", fixed });
    await thread.settled();
  });
  await thread.stop();
  await wiring.store.close();
  return sizeAfterCheckpoint(join(wiring.settings.dataDir, "troupe.db"));
};

function sizeAfterCheckpoint(file: string): number {
  const database = new Sqlite(file);
  database.pragma("wal_checkpoint(TRUNCATE)");
  database.close();
  return statSync(file).size;
}

answerParent(async (heat: Heat): Promise<Outcome> => {
  const isGraph = heat.contender.startsWith("langgraph");
  const play = heat.contender === "floor" ? floor : isGraph ? langgraph : troupe;
  const folder = makeFolder();
  let took = 0;
  const storedBytes = await play(heat, folder, async (work) => {
    const began = cpuMs();
    await work();
    took = cpuMs() - began;
  });
  removeFolder(folder);
  return { cpuMs: took, storedBytes };
});
