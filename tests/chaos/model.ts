/** The scripted model: it notes what each request shows, answers in words of its own, and sometimes fails. */
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type ModelServer, type SeenRequest, startModelServer } from "../servers/model/index.ts";
import { turnsOf } from "../servers/model/turns.ts";
import type { Answer, Body, Reply } from "../servers/model/types.ts";
import { violationsOf } from "../servers/model/violations.ts";
import { Dice } from "./dice.ts";
import { type Call, count } from "./records.ts";
import type { Scene } from "./scene.ts";
import { MENDER, PRICES, WATCHER } from "./teams.ts";
import { answersIn, answerWords, askWordsIn, personWordsIn, serialOf } from "./words.ts";

export const SUPERVISOR = "Supervisor";

const FAULTS = { none: 85, "429": 2, "500": 2, outage: 1, stall: 2, drop: 3, end: 2, slow: 3 };
/** Words in an answer, and the pause between its pieces. A long one needs several messages. */
const MANNERS: Record<string, { words: number; pieceMs?: number }> = {
  slow: { words: 40, pieceMs: 250 },
  long: { words: 260 },
  epic: { words: 260, pieceMs: 250 },
};
export const BRIEF_WORDS = 8;
const BRIEF = { words: BRIEF_WORDS, pieceMs: undefined };
/** Long enough for runs to give up their slots and change their cards. */
const OUTAGE_MS = 5000;
const PIECES = 9;
const CHARGES_A_TURN = 2;
const RELAY = ["Alice", "Bob", "Carol"];

function callOf({ records }: Scene, request: SeenRequest): Call {
  const { text, system, toolNames, path, body } = request;
  const role = toolNames.includes("route") ? SUPERVISOR : /^You are (\w+)/.exec(system)?.[1];
  const job = role === WATCHER || role === MENDER ? "0" : /\bjob(\d+)\b/.exec(text)?.[1];
  if (!role || !job) throw new Error(`This request names no role or job: ${text.slice(0, 2000)}`);
  const toolCalls = body.messages.flatMap((message: Body) => message.tool_calls ?? []);
  const shown = [...answersIn(text), ...answersIn(JSON.stringify(toolCalls))];
  // A person's message changes no role's step, but it does ask for a new choice of speaker.
  const asked = role === SUPERVISOR ? text : `${stepIn(text)} ${shown}`;
  return {
    serial: records.calls.length + 1,
    at: Date.now(),
    life: Number(/\/life(\d+)\//.exec(path)?.[1]),
    job: Number(job),
    role,
    step: `${role} ${createHash("sha256").update(asked).digest("hex").slice(0, 8)}`,
    heard: personWordsIn(text),
    shown,
    words: 0,
    usd: 0,
  };
}

function stepIn(text: string): string {
  return /\bstep-(\w+)/.exec(text)?.[1] ?? "";
}

function route({ records }: Scene, call: Call): Answer {
  const latest = records.calls[serialOf(call.shown.at(-1) ?? "a0") - 1];
  const next = RELAY[RELAY.indexOf(latest?.role ?? "") + 1] ?? "FINISH";
  return { toolCalls: [{ name: "route", arguments: { next } }] };
}

/** Adds a file for the newest ask, and then says so. */
function mend({ text, body }: SeenRequest): Answer {
  const word = askWordsIn(text).at(-1);
  const write = { name: "write_file", arguments: { path: `tests/${word}`, content: "Done.\n" } };
  if (turnsOf(body).at(-1)?.role !== "tool") return { toolCalls: [write] };
  const comment = [...text.matchAll(/comment (\d+), by/g)].at(-1)?.[1] ?? 0;
  return { text: `Reply to comment ${comment}: Added ${word}.` };
}

function speak(call: Call, request: SeenRequest, bait: string): Answer {
  if (call.role === WATCHER) return { text: "All is well." };
  if (call.role === MENDER) return mend(request);
  const step = stepIn(request.text);
  const results = turnsOf(request.body).filter(({ role }) => role === "tool");
  if (step === "charge" && results.length < CHARGES_A_TURN) {
    const [ticket] = answerWords(call.serial, 1);
    return { toolCalls: [{ name: "charge", arguments: { job: call.job, ticket } }] };
  }
  const { words, pieceMs } = MANNERS[step] ?? BRIEF;
  Object.assign(call, { words, isSlow: pieceMs !== undefined });
  const [first, ...rest] = answerWords(call.serial, words);
  const lines = rest.map((word, index) => word + (index % 10 === 9 ? "\n\n" : " "));
  const text = `${first} ${bait} ${lines.join("").trimEnd()}`;
  return { text, pieceMs, pieceSize: Math.ceil(text.length / PIECES) };
}

/** Every answer is billed in full, even one that never arrives. The dear model writes all that it may. */
function bill(call: Call, { body, text }: SeenRequest): Answer["usage"] {
  const most = body.max_completion_tokens ?? body.max_tokens;
  const output = body.model === "dear" ? most : 50;
  const input = Math.ceil(text.length / 4);
  const price = PRICES[body.model];
  if (!price || !output)
    throw new Error(`No bill can be made for ${body.model} and ${most} tokens.`);
  call.usd = (input * price.input + output * price.output) / 1e6;
  return { input, output };
}

/** `bait` is text that would notify people if it were posted as it is. */
export function startModel(scene: Scene, bait: (job: number) => string): Promise<ModelServer> {
  const dice = new Dice(scene.seed, "model");
  // The first use compiles a large schema, which would hold up every server in the middle of the run.
  violationsOf({ messages: [] });
  let downUntil = 0;
  return startModelServer(async (request): Promise<Reply> => {
    const call = callOf(scene, request);
    scene.records.calls.push(call);
    scene.arrivals.emit("model", call.life);
    const drawn = scene.isStormy ? dice.weighted(FAULTS) : "none";
    if (drawn === "outage") downUntil = Date.now() + OUTAGE_MS;
    const fault = drawn === "outage" || Date.now() < downUntil ? "500" : drawn;
    if (fault !== "none") count(scene.records, `model: ${fault}`);
    if (fault !== "none" && fault !== "slow") call.fault = fault;
    if (fault === "429" || fault === "500") {
      const body = { error: { message: "Not now.", type: "server_error" } };
      return { status: Number(fault), body, headers: { "retry-after": "1" } };
    }
    const answer =
      call.role === SUPERVISOR ? route(scene, call) : speak(call, request, bait(call.job));
    const usage = bill(call, request);
    await sleep(fault === "slow" ? dice.between(1000, 2500) : dice.between(0, 300));
    return { ...answer, usage, fault: fault === "none" || fault === "slow" ? undefined : fault };
  });
}
