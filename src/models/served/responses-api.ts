import type {
  Response,
  ResponseInputImage,
  ResponseInputItem,
  ResponseInputText,
  ResponseStreamEvent,
} from "openai/resources/responses/responses";
import { imagesIn } from "../../team/images.ts";
import type { Json } from "../../team/message.ts";
import type { ModelMessage, ModelReply, ModelRequest, Usage } from "../../team/model.ts";
import { Failure, failureFrom } from "../failure.ts";
import { isCutOff } from "../finish-reason.ts";
import type { Fields } from "../json.ts";
import type { Quirks } from "./quirks.ts";
import { dataUrl, echoOf, type ReplyReader, usageFrom } from "./wire.ts";

const SMALLEST_OUTPUT_LIMIT = 16;

function contentOf(turn: ModelMessage): string | (ResponseInputText | ResponseInputImage)[] {
  const images = imagesIn(turn).map(
    (image) => ({ type: "input_image", image_url: dataUrl(image), detail: "auto" }) as const,
  );
  return images.length > 0 ? [{ type: "input_text", text: turn.text }, ...images] : turn.text;
}

function inputItems(turn: ModelMessage, echo: Fields): ResponseInputItem[] {
  if (turn.role === "tool") {
    return [{ type: "function_call_output", call_id: turn.toolCallId, output: contentOf(turn) }];
  }
  if (turn.role === "user") return [{ role: "user", content: contentOf(turn) }];
  const items: ResponseInputItem[] = Array.isArray(echo.reasoning) ? [...echo.reasoning] : [];
  // Unmarked, a remark made on the way to a call reads to the model as its final answer.
  const phase = echo.phase === "commentary" ? "commentary" : undefined;
  if (turn.text) items.push({ role: "assistant", content: turn.text, phase });
  for (const { id, name, arguments: written } of turn.toolCalls ?? []) {
    items.push({ type: "function_call", call_id: id, name, arguments: written });
  }
  return items;
}

export function responsesBody(model: string, request: ModelRequest, quirks: Quirks): Fields {
  return {
    model,
    instructions: request.system || undefined,
    // This API defaults to strict schemas, which would make every optional argument required.
    tools: request.tools?.map(({ name, description, parameters }) => ({
      type: "function",
      name,
      description,
      parameters,
      strict: false,
    })),
    input: request.messages.flatMap((turn) =>
      inputItems(turn, quirks.echoes ? echoOf(turn, model) : {}),
    ),
    store: false,
    include: request.tools && quirks.echoes ? ["reasoning.encrypted_content"] : undefined,
    max_output_tokens: Math.max(request.maxOutputTokens, SMALLEST_OUTPUT_LIMIT),
    temperature: quirks.temperature,
    reasoning: quirks.reasoningEffort ? { effort: quirks.reasoningEffort } : undefined,
    stream: quirks.stream || undefined,
  };
}

function usageOf({ usage }: Response): Usage | undefined {
  if (!usage) return undefined;
  return usageFrom(usage.input_tokens, usage.output_tokens, usage.input_tokens_details);
}

function echoFrom({ output }: Response, model: string): Json | undefined {
  // Nothing is stored at the server, so an item without its content could not be found again.
  const reasoning = output.flatMap((item) =>
    item.type === "reasoning" && item.encrypted_content
      ? [{ type: item.type, id: item.id, summary: [], encrypted_content: item.encrypted_content }]
      : [],
  );
  const phase = output.find((item) => item.type === "message")?.phase ?? null;
  return reasoning.length > 0 || phase ? { model, reasoning, phase } : undefined;
}

export class ResponsesReader implements ReplyReader {
  text = "";
  hasOutput = false;
  readonly reasonedApart = true;
  readonly #model: string;
  #response: Response | undefined;

  constructor(model: string) {
    this.#model = model;
  }

  event(fields: Fields): void {
    const event = fields as unknown as ResponseStreamEvent;
    this.hasOutput ||= /^response\.(output|reasoning|function_call)/.test(event.type);
    switch (event.type) {
      case "response.output_text.delta":
        this.text += event.delta;
        break;
      case "response.completed":
      case "response.incomplete":
      case "response.failed":
        this.#response = event.response;
        break;
      case "error":
        throw failureFrom(event);
    }
  }

  whole(body: Fields): void {
    if (!Array.isArray(body.output)) throw new Failure("foreign");
    this.#response = body as unknown as Response;
  }

  finish(): ModelReply {
    const response = this.#response;
    if (response?.error) throw failureFrom({ error: response.error }, { usage: usageOf(response) });
    if (response?.status !== "completed" && response?.status !== "incomplete") {
      throw new Failure("broken", "", { billed: true });
    }
    const usage = usageOf(response);
    const cutOff = isCutOff(response.incomplete_details?.reason ?? "", usage);
    const text = response.output
      .flatMap((item) => (item.type === "message" ? item.content : []))
      .map((part) => (part.type === "refusal" ? part.refusal : part.text))
      .join("\n\n");
    const toolCalls = response.output
      .filter((item) => item.type === "function_call")
      .map((item) => ({ id: item.call_id, name: item.name, arguments: item.arguments }));
    return {
      text,
      toolCalls,
      cutOff: cutOff || response.status === "incomplete",
      usage,
      echo: toolCalls.length > 0 ? echoFrom(response, this.#model) : undefined,
    };
  }
}
