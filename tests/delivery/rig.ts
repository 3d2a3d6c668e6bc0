import { onTestFinished, vi } from "vitest";
import { Delivery } from "../../src/delivery/delivery.ts";
import { createRedactor } from "../../src/redaction/redact.ts";
import { openSqliteStore } from "../../src/store/sqlite/open.ts";
import { Environment } from "../../src/team/log/environment.ts";
import { fold } from "../../src/team/log/fold.ts";
import { NO_SPEND } from "../../src/team/spend.ts";
import { pinTeam } from "../../src/team/teams/pinned-team.ts";
import { defineTeam } from "../../src/team/teams/team-faults.ts";
import { SerialJob } from "../../src/threads/serial-job.ts";
import { solo, writer } from "../threads/support.ts";
import { Platform } from "./platform.ts";

export const ANA = { id: "U1", name: "Ana" };
export const SECRET = "open sesame 1234";
/** Past the last sweep. */
export const LONG = 200_000;

const silent = { debug() {}, info() {}, warn() {}, error() {} };
const team = defineTeam({ ...solo, roles: [writer, { ...writer, name: "Bob" }] });

/** Lets fake time go by, and the store answer. */
export async function pass(ms = 0) {
  await vi.advanceTimersByTimeAsync(ms);
  await vi.advanceTimersByTimeAsync(0);
}

/** Delivery on the real store and fake time, with a log that the test writes. */
export async function rig({ liveReplies = true } = {}) {
  const store = await openSqliteStore();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  onTestFinished(async () => {
    vi.useRealTimers();
    await store.close();
  });
  const chat = new Platform();
  const secrets = [SECRET];
  const host = {
    chat,
    store,
    teams: new Map(),
    settings: { liveReplies, secrets },
    redact: createRedactor(secrets),
  };
  let count = 0;

  /** Each runner sees the store through an object of its own, as another process would. */
  async function hold(id: number, name: string) {
    const held = await store.take(id);
    const log = await store.events(id);
    const state = fold(log);
    const life = new AbortController();
    let isDead = false;
    const destination = {
      chat,
      held: unless(() => isDead, held),
      logger: silent,
      signal: life.signal,
    };
    const numbers = { adjust: store.adjust.bind(store), events: store.events.bind(store) };
    const delivery = new Delivery(
      { ...host, store: runner.shares ? store : numbers },
      destination,
      state,
    );
    const errors: unknown[] = [];
    const posts = new SerialJob(() => delivery.flush());
    const flush = () => void posts.run().catch((error) => errors.push(error));
    const append = async (events) => {
      const logged = events.map((event, n) => ({
        ...event,
        seq: state.seq + n + 1,
        at: Date.now(),
      }));
      await held.append({ events: logged, ledger: [], erase: [] });
      return logged;
    };
    const env = new Environment({ append, drain: async () => {} }, state, (events) => {
      delivery.add(events);
      flush();
    });
    delivery.add(log);
    flush();
    const write = async (...events) => {
      const logged = await env.append(() => events);
      await pass();
      return logged[0].seq;
    };
    const shown = () => chat.messages.filter(({ thread }) => thread === name);
    return {
      held,
      delivery,
      errors,
      write,
      shown,
      log: () => store.events(id),
      card: () => shown()[0].text,
      /** What the agents have in the thread. A live message ends in an ellipsis. */
      said: () =>
        shown()
          .filter(({ persona }) => persona)
          .map(({ text, isLive }) => (isLive ? `${text}…` : text)),
      say: (text: string, from = "Wendy") =>
        write({ type: "message", message: { id: `m${count++}`, from, causeBy: "Draft", text } }),
      call: (role = "Wendy") =>
        write({
          type: "call.started",
          role,
          model: "m",
          reserved: NO_SPEND,
          estimate: NO_SPEND,
          seen: 0,
        }),
      endCall: (call: number, outcome = {}) =>
        write({ type: "call.ended", call, spend: NO_SPEND, ...outcome }),
      draft: (text: string, role = "Wendy") =>
        delivery.showDraft?.({ name: role, avatar: "" }, text),
      finish: () => write({ type: "run.finished", reason: "Enough.", by: ANA }),
      /** Another runner takes the thread, and this one is not told. */
      takeOver: () => hold(id, name),
      /** Nothing more is stored or begun, as after `kill -9`. */
      crash() {
        isDead = true;
        life.abort();
        return hold(id, name);
      },
      unfinished: () => held.postsIn(["sending", "doubted", "live"]),
    };
  }

  const runner = {
    chat,
    store,
    /** Whether all runners are of one process. */
    shares: true,
    async start(name = "t") {
      const mail = { kind: "order", text: "", author: ANA };
      const id = await store.enqueue("fake", { channel: "c", thread: name }, name, mail);
      const thread = await hold(id, name);
      const task = { id: name, from: "Ana", person: ANA, causeBy: "UserRequirement", text: "Go" };
      await thread.write(
        { type: "message", message: task },
        { type: "run.started", team: pinTeam(team), starter: ANA, task: name, capUsd: 3 },
      );
      return thread;
    },
  };
  return runner;
}

/** The same object, whose methods never answer once it is dead. */
function unless<T extends object>(isDead: () => boolean, target: T): T {
  return new Proxy(target, {
    get(_, name) {
      const value = target[name];
      if (typeof value !== "function") return value;
      return (...args) => (isDead() ? new Promise(() => {}) : value.apply(target, args));
    },
  });
}
