/** The settings and teams that the fault run gives Troupe. A prompt's `step-NAME` tells the model what to play. */
import { FILE_TEXT } from "./words.ts";

export const TEAMS = ["relay", "fan", "split", "till", "thrift"] as const;
export type TeamName = (typeof TEAMS)[number] | "solo";

export const AUDITOR = "Auditor";
/** The roles that work for routines and on pull requests. */
export const WATCHER = "Watcher";
export const MENDER = "Mender";
export const USER_CAP_USD = 6;
export const RAISE_USD = 1;
export const MODEL_TIMEOUT_MS = 5000;
/** Dollars per million tokens. */
export const PRICES: Record<string, { input: number; output: number }> = {
  cheap: { input: 0.25, output: 2 },
  dear: { input: 10, output: 1000 },
};

function role(name: string, watch: string[], step: string, model = "default"): string {
  const action = { name: `${name}Work`, prompt: `Play step-${step}.` };
  return JSON.stringify({ name, watch, model, actions: [action] });
}

function team(name: string, supervisor: string, roles: string[], preamble = ""): string {
  return `${preamble}
export default { name: "${name}", supervisor: "${supervisor}", maxTurns: 100, roles: [${roles.join(", ")}] };`;
}

const TASK = ["UserRequirement"];

/** Two branches of two calls each, and a file. */
const SPLIT = `
const branch = (side) => async (context) => {
  const first = await context.ask("Play step-" + side + ".");
  const second = await context.ask("Play step-" + side + " after {first}", { inputs: { first } });
  return first + "\\n\\n" + second;
};
const splitter = {
  name: "Alice",
  watch: ["UserRequirement"],
  actions: [{
    name: "AliceWork",
    async run(context) {
      const text = (await context.parallel([branch("left"), branch("right")])).join("\\n\\n");
      const name = /a\\d+/.exec(text)[0] + "file.txt";
      return { text, files: [{ name, text: ${JSON.stringify(FILE_TEXT)} }] };
    },
  }],
};`;

/** A tool that is not marked `repeatable`, and whose every run the counter sees. */
function till(counterUrl: string): string {
  return `
const charge = {
  name: "charge",
  description: "Charges a card.",
  parameters: { type: "object", properties: { job: { type: "number" }, ticket: { type: "string" } } },
  async run(args, { signal }) {
    const response = await fetch("${counterUrl}", { method: "POST", body: JSON.stringify(args), signal });
    return response.text();
  },
};
const cashier = {
  name: "Alice",
  watch: ["UserRequirement"],
  actions: [{ name: "AliceWork", prompt: "Play step-charge.", tools: [charge] }],
};`;
}

/** On Discord, only holders of `discordRole` are admitted. `more` is further settings. */
export function teamFiles(
  counterUrl: string,
  discordRole: string,
  more: object,
): Record<string, string> {
  const mend = { name: "Mend", prompt: "{instruction}", tools: ["files"] };
  const teams: Record<TeamName | "audit" | "watch" | "mend", string> = {
    relay: team("relay", "auto", [
      role("Alice", TASK, "quick"),
      role("Bob", ["AliceWork"], "slow"),
      role("Carol", ["BobWork"], "long"),
    ]),
    fan: team("fan", "sop", [
      role("Alice", TASK, "slow"),
      role("Bob", TASK, "long"),
      role("Carol", TASK, "quick"),
      role("Dan", ["BobWork"], "epic"),
    ]),
    split: team("split", "sop", ["splitter", role("Bob", ["AliceWork"], "quick")], SPLIT),
    till: team("till", "sop", ["cashier", role("Bob", ["AliceWork"], "slow")], till(counterUrl)),
    // These two answer each other until a cap stops them.
    thrift: team("thrift", "sop", [
      role("Alice", [...TASK, "BobWork"], "quick", "dear"),
      role("Bob", [...TASK, "AliceWork"], "quick", "dear"),
    ]),
    solo: team("solo", "sop", [role("Alice", TASK, "quick")]),
    audit: team("audit", "sop", [role(AUDITOR, TASK, "quick")]),
    watch: team("watch", "sop", [role(WATCHER, TASK, "quick")]),
    mend: team("mend", "sop", [JSON.stringify({ name: MENDER, watch: TASK, actions: [mend] })]),
  };
  const files = Object.entries(teams).map(([name, text]) => [`teams/${name}.mjs`, text]);
  const model = (name: string, maxOutputTokens: number) => ({
    model: name,
    baseUrl: `\${OPENAI_BASE_URL}`,
    apiKey: `\${OPENAI_API_KEY}`,
    // Wide enough that nothing is summarised, so that every request shows the whole thread.
    contextWindow: 1_000_000,
    maxOutputTokens,
    price: PRICES[name],
    timeout: `${MODEL_TIMEOUT_MS / 1000}s`,
  });
  const settings = {
    models: { default: model("cheap", 4000), dear: model("dear", 400) },
    teams: files.map(([path]) => `./${path}`),
    defaultTeam: "relay",
    budget: { run: 3, user: USER_CAP_USD, day: 100_000 },
    // Fewer than the threads that are open at once, so that some runs queue.
    limits: { runs: 5, messagesPerMinute: 1000 },
    access: { discord: { roles: [discordRole], teams: Object.keys(teams) } },
    ...more,
  };
  return { ...Object.fromEntries(files), "troupe.yaml": JSON.stringify(settings, null, 2) };
}
