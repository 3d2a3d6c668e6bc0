import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { type Reply, type SeenRequest, startModelServer } from "../servers/model/index.ts";
import { makeFolder, removeFolder, startCli } from "../support/serve.ts";

export const jsonl = (rows: object[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
export const python = (code: string) => `\`\`\`python\n${code}\n\`\`\``;
export const isSingle = ({ system }: SeenRequest) => system.startsWith("You are Solo");

/** Task n asks for `add_n`. Whatever must stay hidden says so. */
export function addTask(n: number) {
  return {
    task_id: `Add/${n}`,
    prompt: `def add_${n}(x):\n    """Add ${n} to x."""\n`,
    entry_point: `add_${n}`,
    canonical_solution: `    return x + ${n}  # HIDDEN\n`,
    test: `def check(candidate):\n    assert candidate(100) == ${100 + n}  # HIDDEN\n`,
  };
}

export const addTasks = (count: number) =>
  jsonl(Array.from({ length: count }, (_, index) => addTask(index + 1)));
export const numberIn = ({ text }: SeenRequest) => Number(/add_(\d+)/.exec(text)?.[1]);
export const addCode = (n: number, added = n) => `def add_${n}(x):\n    return x + ${added}`;
export const solves = (request: SeenRequest) => python(addCode(numberIn(request)));

export const teamFile = (tools: string[] = []) => `name: small
supervisor: sop
roles:
  - { name: Ann, watch: [UserRequirement], actions: [{ name: Write, tools: [${tools}] }] }
`;

/** A folder, a model server and the built command. Assign `respond` to change the model's mind. */
export async function setUp(
  files: Record<string, string>,
  respond: (request: SeenRequest) => Reply | Promise<Reply> = solves,
) {
  const cwd = makeFolder({ "team.yaml": teamFile(), ...files });
  const model = await startModelServer((request) => scene.respond(request));
  onTestFinished(async () => {
    await model.close();
    removeFolder(cwd);
  });
  const start = (...args: string[]) => {
    const command = ["eval", "tasks.jsonl", "--team", "team.yaml", "--out", "out", ...args];
    const cli = startCli(command, { cwd, servers: [model], env: { TROUPE_TIME_SCALE: "0.01" } });
    onTestFinished(async () => void (await cli.signal("SIGKILL")));
    return cli;
  };
  const read = (name: string) => readFileSync(join(cwd, "out", name), "utf8");
  const scene = {
    cwd,
    model,
    respond,
    start,
    read,
    run: (...args: string[]) => start(...args).ended,
    write: (more: Record<string, string>) => makeFolder(more, cwd),
    report: () => JSON.parse(read("report.json")),
  };
  return scene;
}
