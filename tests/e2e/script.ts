/** One model server for many tests at once: a marker in each task says whose script answers. */
import { type Reply, type SeenRequest, startModelServer } from "../servers/model/index.ts";

type Line = Reply | Promise<Reply>;
/** What each role, or `Supervisor`, answers in turn. Past its lines a role says "Alice, take 3", and the supervisor finishes. */
export type Script = Record<string, Line[] | ((request: SeenRequest) => Line)>;

export interface Part {
  marker: string;
  /** The requests so far, of one role or of all. */
  requests(role?: string): SeenRequest[];
}

export const HANG = new Promise<Reply>(() => {});

/** A reply that the test lets through when it chooses. */
export function held(): Promise<Reply> & { release(reply: Reply): void } {
  let release: (reply: Reply) => void = () => {};
  const reply = new Promise<Reply>((resolve) => {
    release = resolve;
  });
  return Object.assign(reply, { release });
}

export function calls(name: string, args: object): Reply {
  return { toolCalls: [{ name, arguments: args }] };
}

export function route(next: string, instruction?: string): Reply {
  return calls("route", { next, instruction });
}

export function refusal(status: number, code: string, message: string): Reply {
  return { status, body: { error: { code, type: code, message } } };
}

function callerOf({ toolNames, system }: SeenRequest): string {
  return toolNames.includes("route") ? "Supervisor" : (/^You are ([^,.]+)/.exec(system)?.[1] ?? "");
}

export async function startScriptedModel() {
  const parts = new Map<string, { script: Script; seen: SeenRequest[] }>();
  const server = await startModelServer((request) => {
    const part = parts.get(request.text.match(/\bjob\d+\b/g)?.at(-1) ?? "");
    if (!part) throw new Error(`No test expects this request: ${request.text}`);
    part.seen.push(request);
    const caller = callerOf(request);
    const lines = part.script[caller];
    if (typeof lines === "function") return lines(request);
    const take = part.seen.filter((each) => callerOf(each) === caller).length;
    const usual = caller === "Supervisor" ? route("FINISH") : `${caller}, take ${take}`;
    return lines?.[take - 1] ?? usual;
  });
  return {
    ...server,
    cast(script: Script = {}): Part {
      const marker = `job${parts.size + 1}`;
      const seen: SeenRequest[] = [];
      parts.set(marker, { script, seen });
      return {
        marker,
        requests: (role) => seen.filter((each) => !role || callerOf(each) === role),
      };
    },
  };
}

export type ScriptedModel = Awaited<ReturnType<typeof startScriptedModel>>;

const PRODUCT = `def product(numbers):
    result = 1
    for number in numbers:
        result *= number
    return result`;
const FIVE_TESTS = [1, 2, 3, 4, 5]
  .map((n) => `def test_${n}():\n    assert product([${n}, 2]) == ${n * 2}`)
  .join("\n\n");

/** The built-in dev team, getting it right the first time. */
export const DEV_SCRIPT: Script = {
  Alice: [calls("write_file", { path: "product.py", content: PRODUCT }), "I wrote `product`."],
  Bob: [
    calls("write_file", {
      path: "test_product.py",
      content: `from product import product\n\n${FIVE_TESTS}`,
    }),
    "My tests double five numbers.",
  ],
  Charlie: [
    calls("submit", { verdict: "approved", text: "The empty list gives 1, as it should." }),
  ],
};
