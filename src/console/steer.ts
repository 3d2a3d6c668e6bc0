import { randomUUID } from "node:crypto";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { CONSOLE } from "../adapters/console/console-chat.ts";
import { TERMINAL } from "../ports/chat.ts";
import type { QueuedCommand, Thread } from "../ports/store.ts";
import { currentRun, type Run, type ThreadState } from "../team/log/state.ts";
import type { Person } from "../team/message.ts";
import { parseDollars } from "../threads/parsing/options.ts";
import { Refusal } from "../threads/refusal.ts";
import type { ConsolePorts } from "./ports.ts";
import type { RunAction, RunView } from "./views.ts";

/** The console's names are nobody's on another platform. */
const OPERATOR = { id: "operator", name: "The operator" };

const ACTIONS: Record<Run["status"], RunAction[]> = {
  running: ["stop", "finish", "budget"],
  waiting: ["stop", "finish", "budget"],
  paused: ["resume", "finish", "budget"],
  finished: [],
};

export const ORDER = z.union([
  z.object({ action: z.enum(["stop", "resume", "finish"]) }),
  z.object({ action: z.literal("budget"), amount: z.string().max(30) }),
]);

interface Target {
  thread: Thread;
  state: ThreadState;
  run: Run;
}

/** What the run's page offers. Where it offers nothing to an open run, it says why. */
export function controlsOf(
  { platforms }: Pick<ConsolePorts, "platforms">,
  { thread, state, run }: Target,
): Pick<RunView, "actions" | "whyNoActions"> {
  if (run !== currentRun(state) || run.status === "finished") return { actions: [] };
  // A run that works has a process to read its inbox, which may be another server.
  if (run.status === "running" || [TERMINAL, ...platforms].includes(thread.platform))
    return { actions: ACTIONS[run.status] };
  const whyNoActions = `This server does not run ${thread.platform} threads, so it cannot carry this one on.`;
  return { actions: [], whyNoActions };
}

/** Puts the command in the thread's inbox, where whichever process has the thread reads it. */
export async function steer(
  ports: Pick<ConsolePorts, "platforms" | "store" | "wake" | "orderTerminalRun">,
  target: Target,
  order: z.infer<typeof ORDER>,
  person: Person,
): Promise<void> {
  const { actions, whyNoActions } = controlsOf(ports, target);
  if (!actions.includes(order.action)) {
    const message = whyNoActions ?? `This run is ${target.run.status} now, so nothing was done.`;
    throw new HTTPException(409, { message });
  }
  const { id, platform, address } = target.thread;
  const command: QueuedCommand = {
    kind: "order",
    text: order.action === "budget" ? `budget +${dollarsIn(order.amount)}` : order.action,
    author: platform === CONSOLE ? person : OPERATOR,
    byOperator: true,
    at: Date.now(),
  };
  if (platform === TERMINAL) {
    return ports.orderTerminalRun(target.thread, command).catch((error: unknown) => {
      throw error instanceof Refusal ? new HTTPException(409, { message: error.message }) : error;
    });
  }
  await ports.store.enqueue(platform, address, `order:${randomUUID()}`, command);
  if (ports.platforms.includes(platform)) ports.wake(id);
}

function dollarsIn(amount: string): string {
  try {
    return parseDollars(amount.replace(/^\s*\+/, "")).toFixed(8);
  } catch (error) {
    throw error instanceof Refusal ? new HTTPException(400, { message: error.message }) : error;
  }
}
