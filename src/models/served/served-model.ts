import { type AskServer, PROVIDERS, type Provider, providerOf } from "../../config/providers.ts";
import type { Api, ModelSettings } from "../../config/settings.ts";
import { whenGrown } from "../../team/conversation/tidy.ts";
import type {
  CallOptions,
  Model,
  ModelError,
  ModelReply,
  ModelRequest,
  Usage,
} from "../../team/model.ts";
import { abortable } from "../abort.ts";
import { Failure, unlessBarred } from "../failure.ts";
import { explain, isNotServed, type Subject, windowIn } from "../faults.ts";
import type { Fields } from "../json.ts";
import { liveText } from "../live-text.ts";
import { withoutTools } from "../no-tools/index.ts";
import { Profile } from "../profile.ts";
import { ReasoningFilter } from "../reasoning.ts";
import { withoutLoop } from "../repetition.ts";
import { type Complete, withRecoveredCalls, withTextTools } from "../text-protocol.ts";
import { settleCalls, tidy } from "../turns.ts";
import { AnthropicReader } from "./anthropic-reader.ts";
import { anthropicBody } from "./anthropic-request.ts";
import { ChatReader } from "./chat-reader.ts";
import { chatBody } from "./chat-request.ts";
import { addressOf, ownAddress } from "./endpoint.ts";
import { describeModels } from "./model-list.ts";
import { type Adaptation, adapt, firstQuirks, type Quirks } from "./quirks.ts";
import { ResponsesReader, responsesBody } from "./responses-api.ts";
import { checkedSubject, settingName } from "./subject.ts";
import { loadClient, type Receiver, Transport } from "./transport.ts";
import type { Wire } from "./wire.ts";

const WIRES: Record<Api, Wire> = {
  chat: { body: chatBody, reader: (model) => new ChatReader(model) },
  responses: { body: responsesBody, reader: (model) => new ResponsesReader(model) },
  anthropic: { body: anthropicBody, reader: (model, body) => new AnthropicReader(model, body) },
};

const QUESTION_WAIT_MS = 30_000;
/** With a smaller output limit, a local model's thinking often leaves no room for its answer. */
const LEAST_OUTPUT_FOR_THINKING = 8192;

/** llama.cpp's description of itself. A proxy or an older build may not serve one. */
interface LlamaProps {
  chat_template_caps?: { supports_tools?: boolean };
  default_generation_settings?: { n_ctx?: number };
}

/** A model behind a server. */
export class ServedModel implements Model {
  readonly name: string;
  readonly #key: string;
  readonly #settings: ModelSettings;
  readonly #profile: Profile;
  readonly #quirks: Quirks;
  readonly #reasoning: ReasoningFilter;
  #llamaProps: Promise<LlamaProps> | undefined;
  #provider: Provider | undefined;
  #hasThoughtTooLong = false;
  #transport: Promise<Transport> | undefined;

  constructor(key: string, settings: ModelSettings) {
    this.name = settings.model;
    this.#key = key;
    this.#settings = settings;
    this.#profile = new Profile(settings);
    this.#quirks = firstQuirks(settings);
    this.#provider = providerOf(settings);
    this.#reasoning = new ReasoningFilter(settings.model, settings.stream === true);
  }

  get contextWindow(): number {
    return this.#profile.contextWindow;
  }

  get maxOutputTokens(): number {
    return Math.min(this.#profile.maxOutputTokens, this.#quirks.outputCap);
  }

  get vision(): boolean {
    return this.#profile.vision && this.#quirks.images;
  }

  get provider(): string {
    const { baseUrl = "" } = this.#settings;
    return URL.canParse(baseUrl) ? new URL(baseUrl).host : "its server";
  }

  get windowAdvice(): string {
    const setting = settingName(this.#key, this.#settings, "contextWindow");
    const advice = this.#provider?.windowAdvice ?? "Use a model with a larger one.";
    if (this.#profile.isServersWindow) return advice;
    return `${advice} Set ${setting} to what the server holds.`;
  }

  /** Asked afresh each time, because the operator may have restarted the server with another window. */
  async checkWindow(signal: AbortSignal): Promise<boolean> {
    const local = this.#provider?.local;
    if (!local) return true;
    const ask: AskServer = async (path, body) =>
      (await this.#connect())
        .ask(ownAddress(this.#settings.baseUrl, path), signal, body)
        .catch(unlessBarred);
    try {
      const tokens = await local.askWindow(ask, this.#settings);
      if (tokens) this.#profile.setWindow(tokens);
      return true;
    } catch {
      // The call that follows meets the same trouble, and explains it.
      return false;
    }
  }

  cost(usage: Usage): number | undefined {
    return this.#profile.cost(usage);
  }

  complete(request: ModelRequest, options: CallOptions): Promise<ModelReply> {
    const complete: Complete = (asked, how) =>
      abortable(how.signal, () => this.#negotiate(asked, how));
    return (this.#settings.tools === "none" ? withoutTools(complete) : complete)(request, options);
  }

  /** Sends again after each refusal that says what to change. Only the last request can be billed. */
  async #negotiate(request: ModelRequest, options: CallOptions): Promise<ModelReply> {
    const subject = checkedSubject(this.#key, this.#settings);
    const hadVision = this.vision;
    const quirks = { ...this.#quirks, images: hadVision };
    const hasRoom =
      request.maxOutputTokens >= LEAST_OUTPUT_FOR_THINKING && !this.#hasThoughtTooLong;
    if (this.#provider?.local && !hasRoom) quirks.reasoningEffort ??= "none";
    const learned: Partial<Quirks> = {};
    const tried = new Set([JSON.stringify(quirks)]);
    for (;;) {
      let sent: Fields = {};
      const send: Complete = async (asked, callOptions) => {
        const maxOutputTokens = Math.min(asked.maxOutputTokens, quirks.outputCap);
        const rules = { ...quirks, imagesInResults: quirks.api !== "chat" };
        const tidied = tidy({ ...asked, maxOutputTokens }, rules);
        sent = WIRES[quirks.api].body(this.name, tidied, quirks);
        const reply = await this.#exchange(quirks.api, sent, asked, callOptions);
        return { ...reply, toolCalls: settleCalls(reply.toolCalls, asked.tools) };
      };
      const complete = quirks.tools === "text" ? withTextTools(send) : withRecoveredCalls(send);
      try {
        const reply = await complete(request, options);
        // Only now, so that a change which did not help is not kept.
        Object.assign(this.#quirks, learned);
        return hadVision && !quirks.images ? { ...reply, imagesRefused: true } : reply;
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        const next = this.#fitWindow(error) ?? adapt(error, sent, quirks, this.#settings);
        const changed = JSON.stringify(Object.assign(quirks, next?.change));
        if (!next || tried.has(changed)) throw await this.#explain(error, subject);
        tried.add(changed);
        if (!next.once) Object.assign(learned, next.change);
      }
    }
  }

  #connect(): Promise<Transport> {
    this.#transport ??= loadClient(this.#quirks.api).then(
      (createClient) => new Transport(createClient(this.#settings), this.#settings),
    );
    return this.#transport;
  }

  /** Empty when the server gives no answer. */
  async #ask(address: string): Promise<Fields> {
    const transport = await this.#connect();
    return transport.ask(address, AbortSignal.timeout(QUESTION_WAIT_MS)).catch(() => ({}));
  }

  async #explain(failure: Failure, subject: Subject): Promise<ModelError> {
    if (!isNotServed(failure)) return explain(failure, subject);
    const list = await this.#ask(addressOf(this.#settings.baseUrl, "models"));
    const local = this.#provider?.local;
    const pull = local ? ` \`${local.fetchCommand} ${this.name}\` fetches this one.` : "";
    return explain(failure, subject, (describeModels(list, this.name) + pull).trim());
  }

  async #exchange(
    api: Api,
    body: Fields,
    request: ModelRequest,
    { signal, onText }: CallOptions,
  ): Promise<ModelReply> {
    const transport = await this.#connect();
    const reader = WIRES[api].reader(this.name, body);
    const show = liveText({ signal, onText });
    const showSoFar = whenGrown((raw) =>
      show(this.#reasoning.soFar(raw, request, reader.reasonedApart)),
    );
    const receiver: Receiver = {
      begin: async (headers) => {
        if (headers.get("server") === "llama.cpp") await this.#adaptToLlamaCpp(body);
      },
      whole: (reply) => reader.whole(reply),
      event: (event) => {
        reader.event(event);
        if (onText) showSoFar(reader.text);
      },
    };
    const reply = await transport
      .send(addressOf(this.#settings.baseUrl, api), body, receiver, signal)
      .then(() => reader.finish())
      .catch((error: unknown) => {
        if (error instanceof Failure && reader.hasOutput) error.details.billed = true;
        throw error;
      });
    this.#recognise(reader.fingerprint);
    const text = this.#reasoning.final(reply.text, request, reader.reasonedApart, reply.cutOff);
    show(text);
    this.#hasThoughtTooLong ||= reply.cutOff && !text.trim() && reply.toolCalls.length === 0;
    // Asked to go on, a model that has fallen into a loop only loops further.
    const unlooped = reply.cutOff && reply.toolCalls.length === 0 ? withoutLoop(text) : undefined;
    return unlooped ? { ...reply, text: unlooped, cutOff: false } : { ...reply, text };
  }

  /** llama.cpp drops tools silently when the chat template has no place for them. */
  async #adaptToLlamaCpp(sent: Fields): Promise<void> {
    this.#llamaProps ??= this.#ask(ownAddress(this.#settings.baseUrl, "/props"));
    const props = await this.#llamaProps;
    const window = props.default_generation_settings?.n_ctx;
    if (window) this.#profile.limitWindow(window);
    if (props.chat_template_caps?.supports_tools !== false) {
      this.#quirks.forcesCalls ??= true;
    } else if (this.#settings.tools === undefined) {
      this.#quirks.tools = "text";
      if (sent.tools) throw new Failure("answered", "tools are not supported", { status: 400 });
    }
  }

  /** A server on an address of the operator's choosing is known by its replies. */
  #recognise(fingerprint = ""): void {
    if (fingerprint.startsWith("vllm")) {
      this.#quirks.forcesCalls ??= true;
    }
    const known = Object.values(PROVIDERS).find(({ local }) => local?.fingerprint === fingerprint);
    if (known && known !== this.#provider) {
      this.#provider = known;
      this.#quirks.limitField = known.limitField ?? "max_tokens";
      this.#profile.assumeWindow(known.window);
    }
  }

  /** Learns the window from an overflow. vLLM reports one when the output limit alone is too large. */
  #fitWindow(failure: Failure): Adaptation | undefined {
    const window = windowIn(failure);
    if (window === undefined) return undefined;
    this.#profile.limitWindow(window);
    if (failure.details.billed || !/tokens' is too large/.test(failure.message)) return undefined;
    return { change: { outputCap: Math.floor(window / 4) } };
  }
}
