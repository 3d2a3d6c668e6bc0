/** Small teams for the end-to-end tests. `pair` is the default: Alice, then Bob, with no routing call. */

const ALICE = "{ name: Alice, profile: Writer, watch: [UserRequirement], actions: [Draft] }";
const BOB = "{ name: Bob, profile: Tester, watch: [Draft], actions: [Check] }";
const LEAD =
  "{ name: Lead, human: true, watch: [Draft], actions: [{ name: Review, prompt: Is it ready? }] }";

function team(supervisor: string, ...roles: string[]): string {
  return `supervisor: ${supervisor}\nroles:\n${roles.map((role) => `  - ${role}\n`).join("")}`;
}

const TEAMS: Record<string, string> = {
  pair: team("sop", ALICE, BOB),
  led: team("auto", ALICE, BOB),
  routed: team("llm", ALICE, BOB),
  namesake: team("llm", ALICE, BOB.replace("Bob", "Dana")),
  board: team("llm", ALICE, LEAD),
  minutes: team(
    "sop",
    "{ name: Alice, watch: [UserRequirement, Check], actions: [Draft] }",
    BOB,
    LEAD,
    "{ name: Cem, watch: [Review.approved], actions: [Send] }",
  ),
  seat: team(
    "sop",
    "{ name: Alice, watch: [UserRequirement, Review.rejected], actions: [Draft] }",
    LEAD,
    "{ name: Bob, watch: [Review.approved], actions: [Send] }",
  ),
  handy: team(
    "sop",
    "{ name: Alice, watch: [UserRequirement], actions: [{ name: Draft, tools: [files, ask] }] }",
  ),
  odd: team(
    "sop",
    "{ name: Discord Expert, watch: [UserRequirement], actions: [Draft] }",
    "{ name: Chart Generator, watch: [Draft], actions: [Chart] }",
  ),
  homemade: team("sop", ALICE.replace("profile:", "model: homemade, profile:")),
};

/** Its tools print what they are called with. `wait` lasts until it is stopped, and `deploy` needs approval. */
const CODED_TEAM = `
const tool = (name, extras) => ({
  name,
  description: name,
  parameters: { type: "object", properties: { job: { type: "string" } } },
  async run({ job }, { signal }) {
    console.log(name, job);
    if (name === "wait") await new Promise((resolve) => signal.addEventListener("abort", resolve));
    return "Done";
  },
  ...extras,
});
const tools = [tool("wait"), tool("mark"), tool("deploy", { approval: true })];
export default {
  name: "coded",
  supervisor: "sop",
  roles: [{ name: "Alice", watch: ["UserRequirement"], actions: [{ name: "Work", tools }] }],
};`;

/** Alice returns what `parseCode` gives, and attaches it too. */
const PARSING_TEAM = `
import { parseCode } from "${new URL("../../dist/team/text/code-blocks.js", import.meta.url)}";
async function run(context) {
  const text = parseCode(await context.ask());
  return { text, files: [{ name: "main.py", text }] };
}
export default {
  name: "parsing",
  supervisor: "sop",
  roles: [
    { name: "Alice", watch: ["UserRequirement"], actions: [{ name: "Code", run }] },
    { name: "Bob", watch: ["Code"], actions: [{ name: "Check" }] },
  ],
};`;

/** `troupe.yaml` and its team files. With `account`, the team `own` gives Bob that bot account. */
export function teamFiles(account?: Record<string, string>): Record<string, string> {
  const teams = { ...TEAMS };
  if (account) {
    const bob = BOB.replace("profile:", `account: ${JSON.stringify(account)}, profile:`);
    teams.own = team("sop", ALICE, bob);
  }
  const files = Object.entries(teams).map(([name, text]) => [
    `teams/${name}.yaml`,
    `name: ${name}\n${text}`,
  ]);
  files.push(["teams/coded.mjs", CODED_TEAM], ["teams/parsing.mjs", PARSING_TEAM]);
  const settings = `models:
  homemade: { model: homemade-7b, baseUrl: "\${OPENAI_BASE_URL}", apiKey: "\${OPENAI_API_KEY}", contextWindow: 32000 }
teams: [${files.map(([path]) => `./${path}`).join(", ")}]
defaultTeam: pair
`;
  return { ...Object.fromEntries(files), "troupe.yaml": settings };
}
