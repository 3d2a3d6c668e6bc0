import { randomUUID } from "node:crypto";
import { LocalChat, type LocalChatOptions } from "../adapters/local/local-chat.ts";
import { evidenceOf } from "../delivery/render/closing.ts";
import type { IncomingMessage, ThreadAddress } from "../ports/chat.ts";
import type { InboxItem, RunRequest } from "../ports/store.ts";
import { createRedactor, createSecretCheck, redactAll } from "../redaction/redact.ts";
import { type Logged, WORK_SO_FAR } from "../team/log/events.ts";
import { fold } from "../team/log/fold.ts";
import {
  currentRun,
  emptyState,
  hasFailed,
  messagesAfter,
  type Run,
  spendAtMost,
  type ThreadState,
} from "../team/log/state.ts";
import type { FileContent, Message, Person } from "../team/message.ts";
import { loadFiles, storeFile } from "../team/workbench.ts";
import { notice } from "../threads/runs/context.ts";
import { startTroupe, type Troupe, type Wiring } from "./wire.ts";

export interface RunResult {
  status: "finished" | "paused" | "waiting" | "failed";
  reason: string;
  /** What was said in this run, the task first. */
  messages: Message[];
  /** The deliverables: a file, a zip or a patch. */
  files: FileContent[];
  /** Why the files could not be packed, as when they are too large. */
  failure?: string | undefined;
  /** The paths that would show a secret. With any, there are no files. */
  withheld?: string[] | undefined;
  /** What the team made that the files do not hold. A folder ends in a slash. */
  leftOut?: string[] | undefined;
  /** Leaves out models with no known price. */
  usd: number;
  /** A call's usage never arrived, so `usd` is the most that the run can have cost. */
  estimated?: boolean | undefined;
  modelCalls: number;
}

const LOOK_EVERY_MS = 1000;

export function newAddress(): ThreadAddress {
  return { channel: "local", thread: randomUUID() };
}

/** One thread in this process, on the same service that runs Slack's and Discord's. */
export class LocalThread {
  readonly chat: LocalChat;
  readonly address: ThreadAddress;
  readonly #wiring: Wiring;
  #troupe: Troupe | undefined;
  #state = emptyState();
  #last: Logged | undefined;
  #id: number | undefined;
  #looking: NodeJS.Timeout | undefined;
  #onNextEvent = (): void => {};

  constructor(wiring: Omit<Wiring, "chats">, chat: LocalChatOptions, address = newAddress()) {
    this.address = address;
    this.chat = new LocalChat(chat);
    const onEvent: Wiring["onEvent"] = (event, state, thread) => {
      this.#state = state;
      this.#last = event;
      this.#id = thread.id;
      wiring.onEvent?.(event, state, thread);
      this.#onNextEvent();
    };
    this.#wiring = { ...wiring, chats: [this.chat], onEvent };
  }

  get state(): ThreadState {
    return this.#state;
  }

  /** Only the latest caller is answered. */
  nextEvent(): Promise<void> {
    return new Promise((resolve) => {
      this.#onNextEvent = resolve;
    });
  }

  /** After `stop`, this takes the thread up where it was left. */
  async start(): Promise<void> {
    this.#troupe = await startTroupe(this.#wiring);
    const { store } = this.#wiring;
    this.#id = (await store.threadAt(this.chat.platform, this.address))?.id;
    if (this.#id !== undefined) {
      this.#state = fold(await store.events(this.#id));
      this.#troupe.service.wake(this.#id);
    }
    // A store that fails is reported by the runner.
    this.#looking = setInterval(() => this.#wakeIfOrdered().catch(() => {}), LOOK_EVERY_MS).unref();
  }

  /** The console writes to the inbox from another process, which cannot wake this one. */
  async #wakeIfOrdered(): Promise<void> {
    const id = this.#id;
    if (id !== undefined && (await this.#wiring.store.hasUnread(id)))
      this.#troupe?.service.wake(id);
  }

  async stop(): Promise<void> {
    clearInterval(this.#looking);
    await this.#troupe?.stop();
  }

  /** Resolves once the request is stored. `settled` then gives the run's result. */
  async requestRun(request: Omit<RunRequest, "kind" | "id" | "place">): Promise<void> {
    if (!this.#troupe) throw new Error("The thread has not been started.");
    await this.#troupe.service.requestRun(this.chat, {
      ...request,
      id: randomUUID(),
      place: this.address,
    });
  }

  /** For a thread that exists. The item is not redacted. */
  async enqueue(item: InboxItem): Promise<void> {
    const { store } = this.#wiring;
    const id = await store.enqueue(this.chat.platform, this.address, randomUUID(), item);
    if (id !== undefined) this.#troupe?.service.wake(id);
  }

  /** Logs the files of a run that stopped short, so that its page has them. */
  async keepFiles({ files }: RunResult): Promise<void> {
    const run = currentRun(this.#state);
    const once = `${WORK_SO_FAR}left-${this.#state.checkpoint}`;
    if (this.#id === undefined || files.length === 0) return;
    if (!run || run.status === "finished" || run.noticesGiven.has(once)) return;
    const blobs = this.#wiring.store.blobs(this.#id);
    const stored = await Promise.all(files.map((file) => storeFile(blobs, file)));
    await this.enqueue({
      kind: "notice",
      notice: notice("The work so far:", { files: stored, once }),
    });
    await this.#troupe?.service.idle();
  }

  /** Gives the message's id. Left as it is, the message counts as addressed to the bot. */
  async say(author: Person, text: string, extras: Partial<IncomingMessage> = {}): Promise<string> {
    const id = randomUUID();
    const { address } = this;
    const defaults = { topLevel: false, direct: true, mentions: [], files: [] };
    await this.chat.deliver({ kind: "message", id, address, author, text, ...defaults, ...extras });
    return id;
  }

  /** Those of a run that stopped short are worth having too, so they are packed as they stand. */
  async #deliverables(
    run: Run,
  ): Promise<Pick<RunResult, "files" | "failure" | "withheld" | "leftOut">> {
    const { store, settings } = this.#wiring;
    const thread = await store.threadAt(this.chat.platform, this.address);
    const { checkpoint } = this.#state;
    if (!thread || !this.#troupe || !checkpoint || run.status === "running") return { files: [] };
    if (run.deliverables) {
      const files = await loadFiles(store.blobs(thread.id), run.deliverables);
      return { files, failure: run.packingFailure, withheld: run.withheld, leftOut: run.leftOut };
    }
    const showsSecret = createSecretCheck(settings.secrets);
    const request = { id: thread.uid, blobs: store.blobs(thread.id), repo: run.repo, checkpoint };
    const workbench = this.#troupe.workbenches.open({ ...request, showsSecret });
    try {
      const { files, failure, withheld, leftOut } = await workbench.handOver(
        new AbortController().signal,
        evidenceOf(run, true),
      );
      // These names have not been through the log.
      return {
        files,
        ...redactAll({ failure, withheld, leftOut }, createRedactor(settings.secrets)),
      };
    } finally {
      await workbench.close();
    }
  }

  /** Waits until the run has finished, paused or come to wait for a person, and all is posted. */
  async settled(): Promise<RunResult> {
    await this.#troupe?.service.idle();
    const state = this.#state;
    const run = currentRun(state);
    if (!run) {
      const reason = this.#last?.type === "notice" ? this.#last.text : "No run has started.";
      return { status: "failed", reason, messages: [], files: [], usd: 0, modelCalls: 0 };
    }
    const { usd, estimated } = spendAtMost(run);
    const [question] = run.questions.values();
    const status = run.status === "running" ? "paused" : run.status;
    return {
      status: hasFailed(run) ? "failed" : status,
      reason: run.reason || (question ? question.text || `${question.from} needs an answer` : ""),
      messages: messagesAfter(state, run.id),
      ...(await this.#deliverables(run)),
      usd,
      estimated,
      modelCalls: run.modelCalls,
    };
  }
}
