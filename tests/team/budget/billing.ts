import { onTestFinished } from "vitest";
import { startThread } from "../../../src/app/testing.ts";
import { createModel } from "../../../src/models/served/index.ts";
import { type Reply, type SeenRequest, startModelServer } from "../../servers/model/index.ts";

/** Dollars per million tokens, of a costly model. */
const PRICE = { input: 15, output: 75 };
const TOOL_PREAMBLE = 700;
const TOKENS_PER_IMAGE = 4784;

/** A short word is one token. Every other byte is one of its own, which is the worst that can be. */
function tokensOf(text: string): number {
  return Buffer.byteLength(text.replace(/ [a-z]{1,7}\b/g, "w"));
}

export const TEXTS = {
  prose: (bytes: number) => fill(bytes, (n) => ` the team has read${n % 9 ? "" : ` ${n}.\n`}`),
  csv: (bytes: number) => fill(bytes, (n) => `${n},${(n * 7919) % 1000},0.${(n * 31) % 97}\n`),
  base64: (bytes: number) => Buffer.from(TEXTS.csv(bytes * 0.75)).toString("base64"),
  emoji: (bytes: number) => "𓀀🜁".repeat(bytes / 8),
};

function fill(bytes: number, piece: (n: number) => string): string {
  let text = "";
  for (let n = 0; text.length < bytes; n++) text += piece(n);
  return text;
}

export const fileOf = (name: string, text: string) => ({ name, bytes: Buffer.from(text) });

/** How a call ends, and how many tokens the model writes for it, most of them as hidden reasoning. */
export interface Fate {
  end:
    | "answers"
    | "calls"
    | "no usage"
    | "zeros"
    | "breaks"
    | "refuses"
    | "stop"
    | "finish"
    | "kill";
  output: number;
  text?: string;
}

/** A thread whose model is behind the real SDK, on a server that keeps a bill. */
export async function openBilled(roles, fateOf: (call: number) => Fate, model = {}) {
  let bill = 0;
  let upsets = Promise.resolve();
  const respond = ({ body, text }: SeenRequest): Reply => {
    const serial = server.requests.length;
    const fate = fateOf(serial - 1);
    if (fate.end === "refuses") return { status: 429, body: { error: { message: "Slow down." } } };
    const sent = JSON.stringify(body.messages);
    const input =
      tokensOf(text + JSON.stringify(body.messages.map((each) => each.tool_calls))) +
      (body.tools ? TOOL_PREAMBLE + tokensOf(JSON.stringify(body.tools)) : 0) +
      (sent.split('"image_url":').length - 1) * TOKENS_PER_IMAGE;
    const output = Math.min(fate.output, body.max_tokens ?? body.max_completion_tokens);
    bill += (input * PRICE.input + output * PRICE.output) / 1e6;
    const answer = {
      text: fate.text ?? `Reply ${serial}.`,
      usage: { input, output },
      pieceSize: 1e6,
    };
    if (fate.end === "answers") return answer;
    if (fate.end === "calls")
      return { ...answer, toolCalls: [{ name: "look", arguments: { serial } }] };
    if (fate.end === "no usage") return { ...answer, usage: null };
    if (fate.end === "zeros")
      return { ...answer, usage: { input: serial % 2 && input, output: 0 } };
    if (fate.end === "breaks") return { ...answer, fault: "drop" };
    upsets = upsets.then(async () => {
      await (fate.end === "kill" ? thread.restart() : thread.send("ann", `@Troupe ${fate.end}`));
    });
    return { ...answer, fault: "stall" };
  };
  const server = await startModelServer(respond);
  const thread = await startThread({
    team: { name: "crew", supervisor: "sop", roles },
    model: createModel("default", {
      model: "claude-costly",
      baseUrl: server.url,
      apiKey: server.env.OPENAI_API_KEY,
      price: PRICE,
      ...model,
    }),
  });
  const close = async () => {
    await thread.close();
    await server.close();
  };
  return {
    thread,
    server,
    close,
    bill: () => Number(bill.toFixed(9)),
    /** Waits out the stops and kills too. */
    async say(text: string, files?) {
      await thread.send("ann", `@Troupe ${text}`, files);
      for (;;) {
        const before = upsets;
        await before;
        const result = await thread.settled();
        if (before === upsets) return result;
      }
    },
    /** The sum on the run's card. */
    card() {
      const [, usd, mark] = /\$([\d.]+)( \(estimated\))? of/.exec(thread.posts()[0].text) ?? [];
      return { usd: Number(usd), isEstimate: mark !== undefined };
    },
  };
}

export async function billed(...given: Parameters<typeof openBilled>) {
  const opened = await openBilled(...given);
  onTestFinished(opened.close);
  return opened;
}
