import type { Role } from "../definitions.ts";
import { attachedImages } from "../images.ts";
import { type Exchange, readPrompt, scrubberSince, withoutDeleted } from "../log/kept-asks.ts";
import { findMessage, messagesAfter, type Turn } from "../log/state.ts";
import { isObservedBy, type Message } from "../message.ts";
import type { Model, ModelRequest, ToolSpec } from "../model.ts";
import { isLarge, readAttachment, type Shown } from "../prompt/previews.ts";
import { standingInstructions, taskInContext } from "../prompt/tasks.ts";
import { alternate, quote } from "../prompt/transcript.ts";
import { tellIfNoVision } from "../prompt/unseen-images.ts";
import { estimateRequest } from "../requests/estimate.ts";
import type { Journal } from "../runtime/journal.ts";
import type { Limits, Runtime } from "../runtime/runtime.ts";
import { clip, estimateTokens, fillTemplate, listOf, paragraphs } from "../text/text.ts";
import { fitMemory } from "./compaction.ts";
import { earlierAsks } from "./earlier-asks.ts";
import { type Ask, layOut, WORK_SHARE } from "./timeline.ts";
import { turnsOf } from "./timeline-turns.ts";

/** A longer task is already whole in the memory above the prompt. */
const INLINE_TASK_TOKENS = 1500;
const PROMPT_FRAME_TOKENS = 16;

/** One question to a role's model, and all that has followed from it. */
export interface Conversation {
  journal: Journal;
  role: Role;
  /** What the role's own turn has published up to here is in its memory. */
  position: number;
  template: string;
  inputs: Record<string, unknown>;
  /** Follows the filled template, as written. */
  suffix: string;
  selection: Message[] | undefined;
  tools: ToolSpec[];
  /** Offered in place of `tools`, so that the request begins as the role's last one did. */
  fixedTools?: ToolSpec[] | undefined;
  /** It does not end while a person's message waits that the role has not read. */
  hearsFirst?: boolean | undefined;
  briefing: string;
  /** How much it is shown of a large attachment. */
  large: Shown;
  /** It follows the role's earlier asks, and later ones will follow it. */
  isKept: boolean;
  expectsCall?: boolean;
  exchanges: Exchange[];
  /** The reply in words that ended it. */
  lastWords?: { seen: number; text: string } | undefined;
}

/** People are heard at once. Other roles are heard from the next turn on, so a round is fair. */
export function visibleTo(
  runtime: Runtime,
  turn: Turn,
  position: number,
  people: number,
): Message[] {
  return runtime.env.state.messages.filter((message) => {
    if (message.person) return message.seq <= people;
    if (turn.unseen?.includes(message.turn ?? 0)) return false;
    const limit = message.turn === turn.id ? position : turn.start;
    return message.seq <= limit && isObservedBy(message, turn.role);
  });
}

/** The newest request is the task. Earlier ones are in the conversation. */
export function instructionOf({ env, run }: Runtime, textOf: (task: Message) => string): string {
  const task = findMessage(env.state, run.task);
  return task ? textOf(task) : "";
}

function systemPrompt(runtime: Runtime, role: Role, briefing: string): string {
  const others = runtime.team.roles
    .filter(({ name }) => name !== role.name)
    .map(({ profile }) => profile);
  return [
    `You are ${role.name}${role.profile === role.name ? "" : `, the team's ${role.profile}`}.`,
    role.goal && `Your goal: ${role.goal}`,
    others.length > 0 && `Other parts of the work belong to the ${listOf(others)}. Do only yours.`,
    "You work in a chat thread that people read. What others wrote is headed by their name in " +
      "square brackets. Write only your own next message, in Markdown, with no such heading. " +
      "When a person corrects the task, the correction counts. Never claim to have run or checked " +
      "something that you did not.",
    standingInstructions(runtime),
    briefing,
  ]
    .filter(Boolean)
    .join("\n");
}

/** Each request repeats the one before and adds to its end, so that providers can cache it. */
export async function buildRequest(
  conversation: Conversation,
  model: Model,
  limits: Limits,
): Promise<{ request: Omit<ModelRequest, "maxOutputTokens">; seen: number }> {
  const { journal, role, template, selection, position, large } = conversation;
  const { runtime, turn } = journal;
  const { state } = runtime.env;
  const seen = state.seq;
  const exchanges = conversation.exchanges.map((exchange) => withoutDeleted(state, exchange));
  const begun = exchanges[0]?.seen ?? seen;
  const visible = visibleTo(runtime, turn, position, seen);
  const messages = selection ? selected(runtime, visible, selection) : visible;
  const work = exchanges.flatMap((exchange) => exchange.messages);
  await tellIfNoVision(runtime, model, messages, work);
  const system = systemPrompt(runtime, role, conversation.briefing);
  const reader =
    messages.some(({ files }) => files?.some(isLarge)) &&
    readAttachment(journal, large, conversation.tools);
  const offered = [
    ...(conversation.fixedTools ?? conversation.tools),
    ...(reader ? [specOf(reader)] : []),
  ];
  const tools = offered.length > 0 ? offered : undefined;
  const expectsCall = reader ? undefined : conversation.expectsCall;

  const room = limits.input - estimateRequest({ system, tools, messages: [] });
  const mayWork = exchanges.length > 0 || (tools && !expectsCall);
  const forWork = mayWork ? Math.min(limits.input * WORK_SHARE, room / 2) : 0;
  const prompt = promptOf(conversation, limits);
  const { summary, entries } = await fitMemory(runtime, {
    caller: role.name,
    model,
    limits,
    messages,
    large,
    room: room - forWork - estimateTokens(prompt) - PROMPT_FRAME_TOKENS,
    summarise: !selection,
    horizon: horizonOf(conversation, visible),
  });
  const opening = summary ? [`[A summary of earlier messages]\n${summary.text}`] : [];
  // Such a prompt places the messages that precede it.
  const isWhole = template.includes("{context}");
  const placed = isWhole ? entries.filter(({ message }) => message.seq <= begun) : [];
  const context = paragraphs(...opening, ...placed.map(quote));
  const images = placed.flatMap(({ message }) => attachedImages(message));
  const earlier = (conversation.isKept ? earlierAsks(journal, begun) : [])
    // An ask with no tool calls is left out once the summary covers its reply.
    .filter((ask) => ask.exchanges.length > 1 || ask.seen > (summary?.upTo ?? 0))
    .map(
      (ask): Ask => ({
        ...ask,
        prompt: readPrompt(state, ask),
        exchanges: ask.exchanges.map((exchange) => withoutDeleted(state, exchange)),
      }),
    );
  const current: Ask = {
    turn: turn.id,
    start: turn.start,
    unseen: turn.unseen,
    position,
    seen: begun,
    prompt: isWhole ? promptOf(conversation, limits, context) : prompt,
    whole: isWhole ? { images } : undefined,
    exchanges,
  };
  const items = layOut({
    role: role.name,
    model,
    input: limits.input,
    room: room - (isWhole ? 0 : estimateTokens(context)),
    entries: entries.filter((entry) => !placed.includes(entry)),
    asks: [...earlier, current],
  });
  const turns = await turnsOf(items, {
    current,
    offered,
    model,
    blobs: runtime.blobs,
    role: role.name,
  });
  const first = isWhole ? [] : opening.map((text) => ({ role: "user" as const, text }));
  return {
    request: {
      caller: role.name,
      system,
      messages: alternate([...first, ...turns]),
      tools,
      expectsCall,
    },
    seen,
  };
}

export function specOf({ name, description, parameters }: ToolSpec): ToolSpec {
  return { name, description, parameters };
}

function horizonOf({ journal }: Conversation, visible: Message[]): number {
  const { runtime, turn } = journal;
  const since = messagesAfter(runtime.env.state, turn.unseen?.length ? runtime.run.id : turn.start);
  const hidden = since.find((message) => !message.to && !visible.includes(message));
  return hidden?.seq ?? Number.POSITIVE_INFINITY;
}

function selected(runtime: Runtime, visible: Message[], selection: Message[]): Message[] {
  const ids = new Set(
    [...selection, ...taskInContext(runtime.env.state, runtime.run)].map(({ id }) => id),
  );
  return visible.filter(({ id, person, seq }) => ids.has(id) || (person && seq > runtime.run.id));
}

export function promptOf(conversation: Conversation, limits: Limits, context = ""): string {
  const { journal, template, inputs, suffix } = conversation;
  const { runtime, turn } = journal;
  const instruction = instructionOf(runtime, (task) =>
    clip(
      task.text || "(see the attached files)",
      Math.min(INLINE_TASK_TOKENS, limits.input / 4 + 200),
    ),
  );
  // An action's code may have pasted in a message that has been deleted since.
  const scrub = scrubberSince(runtime.env.state, turn.start);
  const given = Object.entries(inputs).map(([name, value]) => [name, scrub(String(value))]);
  const values = { instruction, context, ...Object.fromEntries(given) };
  return paragraphs(fillTemplate(scrub(template), values), scrub(suffix));
}
