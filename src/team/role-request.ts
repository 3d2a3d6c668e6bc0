import { recollect } from "./compaction.ts";
import type { Role } from "./definitions.ts";
import { estimateMessage, estimateRequest } from "./estimate.ts";
import type { Journal } from "./journal.ts";
import { isObservedBy, type Message } from "./message.ts";
import type { Model, ModelMessage, ModelRequest, ToolSpec } from "./model.ts";
import type { Limits, Stage } from "./stage.ts";
import { standingOrders } from "./standing.ts";
import { messagesAfter, type Turn, tasksOf } from "./state.ts";
import { clip, fillTemplate, listOf, oneLine } from "./text.ts";
import { alternate, bodyOf, type Entry, imagesOf, isOwn, quote } from "./transcript.ts";

/** A longer task is already whole in the memory above the prompt. */
const INLINE_TASK_TOKENS = 1500;
export const YOUR_TURN = "[Your turn]";
const EXCHANGES_SHARE = 0.55;

/** A reply of the model and what answered it, which must stay together. */
export interface Exchange {
  /** The log position that the request before the reply saw. */
  seen: number;
  messages: ModelMessage[];
}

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
  briefing: string;
  expectsCall?: boolean;
  exchanges: Exchange[];
}

/** People are heard at once. Other roles are heard from the next turn on, so a round is fair. */
export function visibleTo(stage: Stage, turn: Turn, position: number, people: number): Message[] {
  return stage.env.state.messages.filter((message) => {
    if (message.person) return message.seq <= people;
    const limit = message.turn === turn.id ? position : turn.start;
    return message.seq <= limit && isObservedBy(message, turn.role);
  });
}

export function instructionOf(stage: Stage, textOf: (task: Message) => string): string {
  const tasks = tasksOf(stage.env.state, stage.run).map(textOf);
  return tasks.join("\n\nThe follow-up, which is the job now: ");
}

function systemPrompt(stage: Stage, role: Role, briefing: string): string {
  const others = stage.team.roles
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
    standingOrders(stage),
    briefing,
  ]
    .filter(Boolean)
    .join("\n");
}

/** The stable parts come first, so that providers can cache all but the end. */
export async function buildRequest(
  conversation: Conversation,
  model: Model,
  limits: Limits,
): Promise<{ request: Omit<ModelRequest, "maxOutputTokens">; seen: number }> {
  const { journal, role, template, selection, expectsCall, exchanges } = conversation;
  const { stage, turn } = journal;
  const seen = stage.env.state.seq;
  const system = systemPrompt(stage, role, conversation.briefing);
  const tools = conversation.tools.length > 0 ? conversation.tools : undefined;
  const tail = await tailOf(conversation, model, limits.input * EXCHANGES_SHARE);
  const prompt = (context: string): string => promptOf(conversation, context, limits);
  const fixed = [{ role: "user" as const, text: prompt("") }, ...tail];
  const visible = visibleTo(stage, turn, conversation.position, exchanges[0]?.seen ?? seen);
  const { summary, entries } = await recollect(stage, {
    caller: role.name,
    model,
    limits,
    messages: selection ? selected(stage, visible, selection) : visible,
    room: limits.input - estimateRequest({ system, tools, messages: fixed }),
    summarise: !selection,
    horizon: horizonOf(conversation, visible),
  });
  const earlier = summary ? [`[A summary of earlier messages]\n${summary}`] : [];
  const history = await Promise.all(entries.map((entry) => toTurn(stage, role, model, entry)));
  const images = history.flatMap((each) => (each.role === "user" && each.images) || []);
  const opening: ModelMessage[] = template.includes("{context}")
    ? [
        {
          role: "user",
          text: prompt([...earlier, ...entries.map(quote)].join("\n\n")),
          ...(images.length > 0 && { images }),
        },
      ]
    : [
        ...earlier.map((text) => ({ role: "user" as const, text })),
        ...history,
        { role: "user", text: `${YOUR_TURN}\n${prompt("")}` },
      ];
  const messages = alternate([...opening, ...tail]);
  return { request: { caller: role.name, system, messages, tools, expectsCall }, seen };
}

function horizonOf({ journal }: Conversation, visible: Message[]): number {
  const since = messagesAfter(journal.stage.env.state, journal.turn.start);
  const hidden = since.find((message) => !message.to && !visible.includes(message));
  return hidden?.seq ?? Number.POSITIVE_INFINITY;
}

function selected(stage: Stage, visible: Message[], selection: Message[]): Message[] {
  const ids = new Set([...selection, ...tasksOf(stage.env.state, stage.run)].map(({ id }) => id));
  return visible.filter(({ id, person, seq }) => ids.has(id) || (person && seq > stage.run.id));
}

function promptOf(conversation: Conversation, context: string, limits: Limits): string {
  const { journal, template, inputs, suffix } = conversation;
  const instruction = instructionOf(journal.stage, (task) =>
    clip(
      task.text || "(see the attached files)",
      Math.min(INLINE_TASK_TOKENS, limits.input / 4 + 200),
    ),
  );
  const filled = fillTemplate(template, { instruction, context, ...inputs });
  return [filled, suffix].filter(Boolean).join("\n\n");
}

async function toTurn(stage: Stage, role: Role, model: Model, entry: Entry): Promise<ModelMessage> {
  if (isOwn(entry.message, role.name)) return { role: "assistant", text: entry.body };
  const images = model.vision ? await imagesOf(entry.message, stage.shelf) : [];
  return { role: "user", text: quote(entry), ...(images.length > 0 && { images }) };
}

/** The exchanges so far, with what people said between them. The oldest shrink to a note when room runs out. */
async function tailOf(
  conversation: Conversation,
  model: Model,
  room: number,
): Promise<ModelMessage[]> {
  const { journal, role, exchanges } = conversation;
  const { stage } = journal;
  const tail: ModelMessage[][] = [];
  let left = room;
  for (const [index, exchange] of [...exchanges.entries()].reverse()) {
    const until = exchanges[index + 1]?.seen ?? Number.POSITIVE_INFINITY;
    const said = messagesAfter(stage.env.state, exchange.seen)
      .filter((message) => message.person && message.seq <= until)
      .map((message) => ({ message, body: clip(bodyOf(message), room / 2) }));
    const heard = await Promise.all(said.map((entry) => toTurn(stage, role, model, entry)));
    const share = room / Math.max(2, exchange.messages.length);
    const messages = exchange.messages.map((message) =>
      message.role === "tool" ? { ...message, text: clip(message.text, share) } : message,
    );
    left -= [...messages, ...heard].reduce((sum, each) => sum + estimateMessage(each), 0);
    const fits = left >= 0 || tail.length === 0;
    tail.unshift([...(fits ? messages : noteOf(exchange)), ...heard]);
  }
  return tail.flat();
}

function noteOf({ messages: [reply] }: Exchange): ModelMessage[] {
  const calls = (reply?.role === "assistant" && reply.toolCalls) || [];
  return calls.map(({ name, arguments: args }) => ({
    role: "user",
    text: `(You called ${name} ${oneLine(args, 80)}; its result is left out, to fit.)`,
  }));
}
