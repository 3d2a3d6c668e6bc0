/** What stands between a call and its effect: rate limits, and the mishaps that a test asks for. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Fault, Mishap, RealPlatformServer } from "../platform.ts";
import { displayed } from "./blocks.ts";
import { type Args, type Call, contentOf, HttpFailure, parseJson } from "./refusals.ts";
import type { Payload } from "./workspace.ts";

const WRITES = ["chat.postMessage", "chat.update", "chat.delete", "files.completeUploadExternal"];

/** For each app in the workspace. */
const PER_MINUTE: Record<string, number> = {
  "usergroups.users.list": 20,
  "chat.update": 50,
  "chat.delete": 50,
  "conversations.replies": 50,
  "conversations.history": 50,
  "conversations.info": 50,
  "files.delete": 50,
  "chat.postEphemeral": 100,
  "users.info": 100,
  "files.info": 100,
  "files.getUploadURLExternal": 100,
  "files.completeUploadExternal": 100,
  "chat.postMessage": 600,
};
/** Slack takes one post a second in a channel, and tolerates short bursts. */
const POST_EVERY_MS = 1000;
const POST_BURST = 5;

/** What the message reads after the write, or read before its deletion. */
function textOf(method: string, { workspace, args }: Call): string {
  const current = workspace.find(args.channel ?? "", args.ts);
  if (method === "chat.delete") return current ? displayed(current) : "";
  const content = contentOf({ text: args.initial_comment, ...args }, true);
  const files: { id: string }[] = parseJson(args.files ?? "[]", "invalid_arguments");
  const names = files.map(({ id }) => workspace.files.get(id)?.name);
  return [content.text, displayed(content), ...names].join("\n");
}

export class Trouble {
  readonly faults: Fault[] = [];
  readonly writes: RealPlatformServer["writes"] = [];
  decide: ((text: string) => Mishap | undefined) | undefined;
  limited = false;
  private readonly recentCalls = new Map<string, number[]>();
  private readonly quietAt = new Map<string, number>();

  /** A refusal is listed with status 200, as Slack answers it. */
  async record(method: string, args: Args, answer: () => Promise<Payload>): Promise<Payload> {
    if (!WRITES.includes(method)) return answer();
    const channel = args.channel ?? args.channel_id ?? "";
    const write = { at: Date.now(), method, channel, status: 200 };
    this.writes.push(write);
    try {
      return await answer();
    } catch (error) {
      if (error instanceof HttpFailure) write.status = error.status;
      throw error;
    }
  }

  async play(method: string, call: Call, run: (call: Call) => Payload): Promise<Payload> {
    if (this.limited) this.count(method, call);
    const mishap = WRITES.includes(method) ? this.mishapFor(textOf(method, call)) : undefined;
    if (!mishap) return run(call);
    if (mishap.kind === "slow") {
      const answer = run(call);
      await sleep(mishap.ms, undefined, { ref: false });
      return answer;
    }
    if (mishap.kind === "lost") run(call);
    if (mishap.kind === "late") {
      // By then it may be refused, and nobody is there to hear of it.
      sleep(mishap.ms, undefined, { ref: false })
        .then(() => run(call))
        .catch(() => {});
    }
    throw new HttpFailure(mishap.kind === "rateLimit" ? 429 : 500);
  }

  private mishapFor(text: string): Mishap | undefined {
    const index = this.faults.findIndex((fault) => text.includes(fault.containing));
    return index < 0 ? this.decide?.(text) : this.faults.splice(index, 1)[0];
  }

  private count(method: string, { bot, args }: Call): void {
    const now = Date.now();
    const key = `${bot.botId} ${method}`;
    const recent = (this.recentCalls.get(key) ?? []).filter((at) => at > now - 60_000);
    const [oldest = now] = recent;
    if (recent.length >= (PER_MINUTE[method] ?? Number.POSITIVE_INFINITY)) {
      throw new HttpFailure(429, Math.ceil((oldest + 60_000 - now) / 1000));
    }
    if (method === "chat.postMessage") {
      const place = `${bot.botId} ${args.channel}`;
      const quietAt = Math.max(now, this.quietAt.get(place) ?? 0) + POST_EVERY_MS;
      if (quietAt - now > POST_BURST * POST_EVERY_MS) throw new HttpFailure(429);
      this.quietAt.set(place, quietAt);
    }
    this.recentCalls.set(key, [...recent, now]);
  }
}
