import { type Model, ModelError, type ModelReply, type ModelRequest } from "../team/model.ts";
import { estimateTokens } from "../team/text/text.ts";
import { untilAborted } from "../team/util/timing.ts";

/** Text, or a reply with tool calls. An Error is thrown as the call's failure. */
type Line =
  | string
  | Error
  | { text?: string; toolCalls?: { name: string; arguments: object | string }[]; cutOff?: boolean };

type Step = Line | ((request: ModelRequest) => Line | Promise<Line>);

export interface ScriptedModel extends Model {
  /** Every request so far. */
  readonly requests: ModelRequest[];
  /** Throws when a reply was left unused, or a call had none. */
  assertDone(): void;
}

interface ScriptOptions {
  name?: string;
  contextWindow?: number;
  maxOutputTokens?: number;
  vision?: boolean;
  /** Dollars per million tokens; null for a model with no known price. */
  price?: { input: number; output: number } | null;
}

/** Replies by caller, in order: a role's name, or "Supervisor". A function answers every call instead. */
export function scriptedModel(
  script: Record<string, Step[]> | Exclude<Step, Line>,
  { price = { input: 1, output: 4 }, ...options }: ScriptOptions = {},
): ScriptedModel {
  const left = new Map(
    Object.entries(typeof script === "function" ? {} : script).map(([who, steps]) => [
      who,
      [...steps],
    ]),
  );
  const requests: ModelRequest[] = [];
  const faults: string[] = [];
  return {
    name: options.name ?? "scripted",
    contextWindow: options.contextWindow ?? 128_000,
    maxOutputTokens: options.maxOutputTokens ?? 4096,
    vision: options.vision ?? false,
    requests,
    cost: ({ inputTokens, outputTokens }) =>
      price ? (inputTokens * price.input + outputTokens * price.output) / 1e6 : undefined,
    async complete(request, { signal, onText }) {
      const id = requests.push(request);
      const step = typeof script === "function" ? script : left.get(request.caller)?.shift();
      if (step === undefined) {
        faults.push(`${request.caller} asked for a reply that the script does not have.`);
        throw new ModelError("refused", faults.at(-1) ?? "");
      }
      const line = await untilAborted(
        Promise.resolve(typeof step === "function" ? step(request) : step),
        signal,
      );
      if (line instanceof Error) throw line;
      const reply = toReply(line, id, request);
      onText?.(reply.text);
      return reply;
    },
    assertDone() {
      const unused = [...left].flatMap(([who, steps]) =>
        steps.length > 0 ? `${who} has ${steps.length} unused.` : [],
      );
      if (faults.length + unused.length > 0) throw new Error([...faults, ...unused].join(" "));
    },
  };
}

function toReply(line: Exclude<Line, Error>, id: number, request: ModelRequest): ModelReply {
  const {
    text = "",
    toolCalls = [],
    cutOff = false,
  } = typeof line === "string" ? { text: line } : line;
  const read = request.system + request.messages.map((message) => message.text).join("");
  return {
    text,
    cutOff,
    toolCalls: toolCalls.map(({ name, arguments: args }, index) => ({
      id: `call_${id}_${index}`,
      name,
      arguments: typeof args === "string" ? args : JSON.stringify(args),
    })),
    usage: {
      inputTokens: estimateTokens(read),
      outputTokens: Math.min(
        request.maxOutputTokens,
        estimateTokens(text + JSON.stringify(toolCalls)),
      ),
    },
  };
}
