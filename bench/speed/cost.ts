/** Scripted tool loops through Anthropic's SDK, against a server that bills like its cache. */
import { startThread } from "../../src/app/testing.ts";
import { createModel } from "../../src/models/served/index.ts";
import { startModelServer } from "../../tests/servers/model/index.ts";
import { blocksOf } from "../../tests/servers/model/prompt-cache.ts";
import { judge, round, sum } from "./figures.ts";

/** In units of the price of plain input. */
const WRITE = 1.25;
const READ = 0.1;

interface Figures {
  /** The bill, to one that writes each token once and reads all that the request holds besides. */
  toFloor: number;
  /** The same, had the window been large enough to cut nothing. */
  toUncutFloor: number;
  repeatedPercent: number;
  cuts: number;
  mostTokens: number;
}

async function toolLoop(steps: number, resultBytes: number): Promise<Figures> {
  const server = await startModelServer(
    () => {
      const page = server.requests.length;
      const call = {
        reasoning: `Page ${page} is next.`,
        toolCalls: [{ name: "read", arguments: { page } }],
      };
      return page <= steps ? call : "I have read them all.";
    },
    { dialect: "anthropic" },
  );
  const read = {
    name: "read",
    description: "Reads a page.",
    parameters: { type: "object", properties: { page: { type: "integer" } } },
    run: async ({ page }: Record<string, unknown>) =>
      "".padEnd(resultBytes, `Words of page ${page}. `),
  };
  const actions = [{ name: "Read", tools: [read] }];
  const thread = await startThread({
    team: {
      name: "reader",
      supervisor: "sop",
      roles: [{ name: "Alice", watch: ["UserRequirement"], actions }],
    },
    model: createModel("default", {
      model: "claude-sonnet-5-5",
      api: "anthropic",
      baseUrl: server.url,
      apiKey: server.env.OPENAI_API_KEY,
      contextWindow: 200_000,
    }),
  });
  const { status, reason } = await thread.say("ann", "@Troupe budget=20 read every page");
  await thread.close();
  await server.close();
  if (server.requests.length !== steps + 1 || server.refused.length > 0) {
    const counts = `${server.requests.length} calls and ${server.refused.length} refusals`;
    throw new Error(`The loop of ${steps} steps ${status} after ${counts}: ${reason}`);
  }

  const known = new Set<string>();
  let [floor, uncutFloor, allNew, repeated, sent, cuts] = [0, 0, 0, 0, 0, 0];
  let before: string[] = [];
  for (const { body } of server.requests) {
    const blocks = blocksOf(body);
    const fresh = sum(blocks.filter(({ json }) => !known.has(json)).map(({ tokens }) => tokens));
    floor += fresh * WRITE + (sum(blocks.map(({ tokens }) => tokens)) - fresh) * READ;
    uncutFloor += fresh * WRITE + allNew * READ;
    allNew += fresh;
    const texts = blocks.map(({ json }) => json);
    const differs = before.findIndex((json, index) => json !== texts[index]);
    if (differs >= 0) cuts++;
    repeated += before.slice(0, differs < 0 ? undefined : differs).join("").length;
    sent += texts.join("").length;
    for (const json of texts) known.add(json);
    before = texts;
  }
  const paid = sum(
    server.bill.map(
      ({ input, cached = 0, written = 0 }) =>
        input - cached - written + cached * READ + written * WRITE,
    ),
  );
  return {
    toFloor: paid / floor,
    toUncutFloor: paid / uncutFloor,
    repeatedPercent: (100 * repeated) / sent,
    cuts,
    mostTokens: Math.max(...server.bill.map(({ input }) => input)),
  };
}

export async function cost(): Promise<void> {
  for (const [steps, kilobytes] of [
    [38, 2],
    [38, 16],
    [80, 16],
  ] as const) {
    const { toFloor, toUncutFloor, repeatedPercent, cuts, mostTokens } = await toolLoop(
      steps,
      kilobytes * 1024,
    );
    const loop = `${steps} steps of ${kilobytes} KB`;
    console.log(
      `${loop}: ${cuts} cuts, at most ${mostTokens} tokens, ${toFloor.toFixed(3)} times the floor, ` +
        `${round(toUncutFloor)} times that with no cut, ${round(repeatedPercent)}% repeated`,
    );
    if (steps === 38) judge(`${loop}, to the floor`, toFloor, { atMost: 1.05 });
    else judge(`${loop}, % of bytes repeated`, repeatedPercent, { atLeast: 85 });
  }
}
