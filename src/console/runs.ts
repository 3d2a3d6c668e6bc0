import { HTTPException } from "hono/http-exception";
import { LRUCache } from "lru-cache";
import type { z } from "zod";
import type { RunFilter } from "../ports/run-index.ts";
import type { Store, Thread } from "../ports/store.ts";
import { fold } from "../team/log/fold.ts";
import { currentRun, type Run } from "../team/log/state.ts";
import type { FileContent, Person } from "../team/message.ts";
import { giveWay } from "../team/util/timing.ts";
import { found } from "./input.ts";
import type { ConsolePorts } from "./ports.ts";
import { detailOf, type Log, storedAt, summarise, viewOf } from "./run-views.ts";
import { controlsOf, type ORDER, steer } from "./steer.ts";
import { thumbsBySeq } from "./thumbs.ts";
import type { RunList, RunSummary, RunView, StepDetail, ThumbsView } from "./views.ts";

const CACHED_THREADS = 2000;

interface Summary {
  length: number;
  runs: RunSummary[];
  /** Made when the thread is first opened at this length. */
  thumbs?: Map<number, ThumbsView>;
}

/** Reads runs from the store, so it sees those of every platform and process. */
export class Runs {
  readonly #ports: ConsolePorts;
  readonly #store: Store;
  readonly #summaries = new LRUCache<number, Summary>({ max: CACHED_THREADS });

  constructor(ports: ConsolePorts) {
    this.#ports = ports;
    this.#store = ports.store;
  }

  /** The index picks the runs, so only the logs of those that are shown are read. */
  async list(filter: RunFilter, limit: number): Promise<RunList> {
    const hits = await this.#store.runs.find(filter, limit + 1);
    const runs: RunSummary[] = [];
    for (const { thread, run } of hits.slice(0, limit))
      runs.push(...(await this.of({ id: thread })).filter(({ id }) => id === run));
    return { runs, hasMore: hits.length > limit, teams: await this.#store.runs.teams() };
  }

  /** Oldest first. A log is folded again only when it has grown. */
  async of(thread: Pick<Thread, "id">): Promise<RunSummary[]> {
    const known = this.#summaries.get(thread.id);
    if (known?.length === (await this.#ports.records.logLength(thread.id))) return known.runs;
    await giveWay();
    const log = await this.#read(thread.id);
    if (!log) return [];
    const runs = log.state.runs.map((run) => summarise(log, run));
    this.#summaries.set(thread.id, { length: log.state.seq, runs });
    return runs;
  }

  /** By the position of each event whose post can be rated. */
  async thumbs(thread: Thread): Promise<Map<number, ThumbsView>> {
    await this.of(thread);
    const known = this.#summaries.get(thread.id);
    if (known?.thumbs) return known.thumbs;
    const log = await this.#read(thread.id);
    const thumbs = log ? thumbsBySeq(log.events, log.state) : new Map();
    if (known) known.thumbs = thumbs;
    return thumbs;
  }

  async view(threadId: number, runId: number): Promise<RunView | undefined> {
    const log = await this.#readRun(threadId, runId);
    const view = log && viewOf(log, log.run);
    return view && { ...view, ...controlsOf(this.#ports, log) };
  }

  async steer(
    threadId: number,
    runId: number,
    order: z.infer<typeof ORDER>,
    by: Person,
  ): Promise<void> {
    await steer(this.#ports, found(await this.#readRun(threadId, runId), "run"), order, by);
  }

  async step(threadId: number, seq: number): Promise<StepDetail | undefined> {
    const log = await this.#read(threadId);
    const event = log?.events.find((each) => each.seq === seq);
    return log && event && detailOf(log, event);
  }

  async file(threadId: number, seq: number, index: number): Promise<FileContent | undefined> {
    const log = await this.#read(threadId);
    const event = log?.events.find((each) => each.seq === seq);
    const file = log && event && storedAt(log, event)[index];
    const bytes = file && (await this.#store.blobs(threadId).get(file.key));
    return file && bytes && { name: file.name, bytes };
  }

  /** Erases the thread, with all of its runs. Sweeps then remove its folders. */
  async delete(threadId: number): Promise<void> {
    const { state } = found(await this.#read(threadId), "run");
    if (currentRun(state)?.status === "running") {
      throw new HTTPException(409, { message: "This run is working. Stop or finish it first." });
    }
    await this.#store.deleteThread(threadId);
    this.#summaries.delete(threadId);
  }

  async #readRun(threadId: number, runId: number): Promise<(Log & { run: Run }) | undefined> {
    const log = await this.#read(threadId);
    const run = log?.state.runs.find(({ id }) => id === runId);
    return log && run && { ...log, run };
  }

  async #read(id: number): Promise<Log | undefined> {
    const thread = await this.#store.thread(id);
    if (!thread) return undefined;
    const events = await this.#store.events(id);
    return { thread, events, state: fold(events) };
  }
}
