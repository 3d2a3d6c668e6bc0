import type { AskOptions } from "../action-context.ts";
import { meterFor } from "../budget/meter.ts";
import type { Action } from "../definitions.ts";
import type { Event, StepRef } from "../log/events.ts";
import { findMessage, tasksOf } from "../log/state.ts";
import type { Json } from "../message.ts";
import { ModelError } from "../model.ts";
import { isGuarded, whyDenied, whyNotBoth } from "../reach.ts";
import type { Journal } from "../runtime/journal.ts";
import { Halt, type Runtime, record } from "../runtime/runtime.ts";
import { fenced } from "../text/code-blocks.ts";
import { paragraphs } from "../text/text.ts";
import {
  asText,
  failure,
  kindOfGroup,
  type LangChainTool,
  type Tool,
  type Toolbox,
  type ToolGroup,
  type ToolOptions,
  type ToolOutput,
  type ToolResult,
} from "../tool.ts";
import { describeError } from "../util/errors.ts";
import { untilAborted } from "../util/timing.ts";
import { assigneeOf, awaitSubtask, declareSubtask, delegateGroup, isDelegate } from "./delegate.ts";
import { forkGroups } from "./fork.ts";
import { fromLangChainTool } from "./langchain-tool.ts";
import { peopleFor, preparerFor } from "./prepare.ts";
import { storeOutput } from "./store-output.ts";

/** An `offer` with `shell` leaves these jobs to commands, so they come back when none can be run freely. */
const SHELL_SUBSTITUTES = ["list_files", "delete_file", "move_file"];

export function usesWorkspace({ tools = [] }: Action): boolean {
  return tools.some((entry) => kindOfGroup(entry) === "workspace");
}

/** The journal answers it, because the wait outlives the process. */
const ASK_PERSON: Tool = {
  name: "ask_person",
  description:
    "Ask the people in the thread something that only they know, and wait for the answer.",
  parameters: {
    type: "object",
    properties: { question: { type: "string" } },
    required: ["question"],
  },
  run: async () => failure("Give `question` as text."),
};

export type Groups = Pick<Toolbox, "group"> & Partial<Pick<Toolbox, "briefing">>;

export interface ActionTools {
  tools: Tool[];
  /** Why some of the action's groups are missing. */
  off: string[];
  briefing: string;
  /** For the model, in place of a notice that people may not need. */
  note?: string | undefined;
  /** By the name of their tool. */
  guides?: Map<string, string>;
  onCall?: AskOptions["onTool"];
}

export const NO_TOOLS: ActionTools = { tools: [], off: [], briefing: "" };

/** An action's tools. Those that its `offer` leaves out are marked as internal. */
export async function toolsOf(
  runtime: Runtime,
  role: string,
  action: Action,
  groups: Groups = runtime.toolbox,
): Promise<Pick<ActionTools, "tools" | "off">> {
  const tools = new Map<string, Tool>();
  const off = new Set<string>();
  const inWorkspace = new Set<Tool>();
  const { tools: own = [] } = action;
  // The code of a tester or a reviewer may ask for the trial. No model is offered those tools.
  const mayTry = action.run && (own.includes("test") || own.includes("repo"));
  const readsGitHub = runtime.run.repo !== undefined && usesWorkspace(action);
  const implied = [...(mayTry ? ["evidence"] : []), ...(readsGitHub ? ["github"] : [])];
  for (const entry of [...own, ...implied]) {
    const group = await resolveEntry(runtime, role, groups, entry);
    // Such code says itself that a page was not seen, and only of work that has one.
    if ("off" in group && mayTry && entry === "browser") continue;
    if ("off" in group) off.add(group.off);
    else if (group.leftOut) off.add(group.leftOut);
    for (const tool of "off" in group ? [] : group.tools) {
      // A tool that is in two groups needs approval when either does.
      if (!tools.get(tool.name)?.approval) tools.set(tool.name, tool);
      if (kindOfGroup(entry) === "workspace") inWorkspace.add(tool);
    }
  }
  const shell = tools.get("shell");
  const lacksShell = action.offer?.includes("shell") && (!shell || shell.approval);
  const offer = action.offer?.concat(lacksShell ? SHELL_SUBSTITUTES : []);
  for (const [name, tool] of tools) {
    const isLeftOut = offer && inWorkspace.has(tool) && !offer.includes(name);
    if (isLeftOut) tools.set(name, { ...tool, internal: true });
  }
  return { tools: [...tools.values()], off: [...off] };
}

export async function resolveTools(
  journal: Journal,
  action: Action,
  groups?: Groups,
): Promise<ActionTools> {
  const { runtime, turn } = journal;
  const isCopied = !groups && action.throwaway && usesWorkspace(action);
  const source = isCopied ? await forkGroups(journal, true) : groups;
  const { tools, off } = await toolsOf(runtime, turn.role, action, source);
  const needless = await needlessNotice(runtime, action, tools);
  await runtime.env.append(() => {
    runtime.signal.throwIfAborted();
    return off
      .filter((reason) => reason !== needless && !runtime.run.noticesGiven.has(reason))
      .map((reason) => ({ type: "notice", text: reason, once: reason }));
  });
  const { signal, toolbox } = runtime;
  const briefing = usesWorkspace(action)
    ? await (source?.briefing?.(signal) ?? toolbox.briefing(signal))
    : "";
  const note =
    needless &&
    `You cannot search the web. If the task suffers from that, tell the people: ${needless}`;
  const guides = new Map<string, string>();
  for (const { name, internal, guide } of tools) {
    if (guide && !internal) guides.set(name, await guide(runtime.signal));
  }
  return { tools, off, briefing, note, guides };
}

/** Why search is off, when people have given addresses that the role can read instead. */
async function needlessNotice(
  runtime: Runtime,
  action: Action,
  tools: Tool[],
): Promise<string | undefined> {
  if (!action.tools?.includes("search") || !tools.some(({ name }) => name === "fetch_page")) return;
  const hasAddress = tasksOf(runtime.env.state, runtime.run).some(({ text }) =>
    /https?:\/\//.test(text),
  );
  const group = hasAddress ? await runtime.toolbox.group("search", runtime.signal) : undefined;
  return group && "off" in group ? group.off : undefined;
}

async function resolveEntry(
  runtime: Runtime,
  role: string,
  groups: Groups,
  entry: string | Tool | LangChainTool,
): Promise<ToolGroup> {
  if (entry === "ask") return { tools: [ASK_PERSON] };
  if (entry === "delegate") return delegateGroup(runtime, role);
  if (typeof entry === "string") {
    const off = whyDenied(runtime.run, entry);
    const group = off ? { off } : await groups.group(entry, runtime.signal);
    if ("off" in group || !isGuarded(runtime.run, entry)) return group;
    return { ...group, tools: group.tools.map((tool) => ({ ...tool, approval: true })) };
  }
  return { tools: ["invoke" in entry ? await fromLangChainTool(entry) : entry] };
}

export function asksPerson(
  runtime: Runtime,
  { tools }: ActionTools,
  name: string,
  args: Record<string, unknown>,
): boolean {
  const tool = tools.find((each) => each.name === name);
  return tool && isDelegate(tool) ? Boolean(assigneeOf(runtime, args)?.human) : tool === ASK_PERSON;
}

/** The tools that one request offers. */
export function narrowTools(all: ActionTools, options: AskOptions): ActionTools {
  const { tools = true, without = [], onTool } = options;
  const offered = all.tools
    .filter(({ name }) => !without.includes(name))
    .filter(
      ({ name, internal }) => !internal && (Array.isArray(tools) ? tools.includes(name) : tools),
    );
  return { ...all, tools: offered, onCall: onTool };
}

export async function askPerson(journal: Journal, text: string): Promise<string> {
  const answer = await journal.ask({ kind: "answer", from: journal.turn.role, text });
  return (
    findMessage(journal.runtime.env.state, answer.message)?.text ?? "(The answer was deleted.)"
  );
}

/** A call that has been made: its result, or the id of the sub-task that will give one. */
export type Call = ToolResult | number;

export async function callTool(
  journal: Journal,
  tools: ActionTools,
  name: string,
  args: Record<string, unknown>,
): Promise<ToolResult> {
  return finishCall(journal, await startCall(journal, tools, name, args));
}

export async function finishCall(journal: Journal, call: Call): Promise<ToolResult> {
  return typeof call === "number" ? awaitSubtask(journal, call) : call;
}

export async function startCall(
  journal: Journal,
  { tools, off }: ActionTools,
  name: string,
  args: Record<string, unknown>,
): Promise<Call> {
  const tool = tools.find((each) => each.name === name);
  if (!tool) {
    const choices = tools.map((each) => each.name).join(", ") || "none";
    return failure(
      [`There is no tool called ${name}. The tools are: ${choices}.`, ...off].join(" "),
    );
  }
  if (isDelegate(tool)) return declareSubtask(journal, args);
  if (tool === ASK_PERSON && typeof args.question === "string" && args.question.trim()) {
    return { text: await askPerson(journal, args.question) };
  }
  if (!tool.approval) return runTool(journal, tool, args);
  // A failure here comes again in the call, which reports it.
  const pending = await tool.prepare?.pending(journal.runtime.signal).catch(() => undefined);
  const refusal = await seekApproval(journal, name, args, pending);
  return refusal ?? runTool(journal, tool, args, pending);
}

async function seekApproval(
  journal: Journal,
  name: string,
  args: Record<string, unknown>,
  pending: string | undefined,
): Promise<ToolResult | undefined> {
  const from = journal.turn.role;
  const text = `${from} wants to call \`${name}\` with:\n${fenced(JSON.stringify(args, null, 2), "json")}`;
  const { verdict, person } = await journal.ask({ kind: "approval", from, text }, pending);
  if (verdict === "approved") return undefined;
  return failure(`${person.name} refused this call, so it was not made. Do not try it again.`);
}

function runTool(
  journal: Journal,
  tool: Tool,
  args: Record<string, unknown>,
  approved?: string,
): Promise<ToolResult> {
  const { runtime, turn } = journal;
  return journal.step([tool.name, args], async (step, recorded) => {
    if (recorded?.result) return recorded.result;
    let result = failure(
      "Outcome unknown: this call was interrupted and is not safe to repeat. " +
        "Check whether it took effect before you try again.",
    );
    if (!recorded || tool.repeatable) {
      const note = await prepare(journal, tool, approved);
      await runtime.env.drain();
      const refusal = await recordStart(journal, step, tool, args);
      if (refusal) return refusal;
      const output = await execute(tool, args, {
        signal: runtime.signal,
        meter: meterFor(runtime, turn.role),
        people: peopleFor(journal),
      });
      result = await storeOutput(runtime, output);
      if (note) result = { ...result, text: paragraphs(result.text, note) };
    }
    const [ended] = await record(runtime, [{ type: "tool.ended", step, result }]);
    return ended?.type === "tool.ended" ? ended.result : result;
  });
}

/** Gives the result of a call that is refused. It is decided inside the append, as calls may run side by side. */
async function recordStart(
  { runtime, turn }: Journal,
  step: StepRef,
  { name: tool }: Tool,
  args: Record<string, unknown>,
): Promise<ToolResult | undefined> {
  const { env, run } = runtime;
  const started = {
    type: "tool.started",
    step,
    role: turn.role,
    tool,
    args: args as Json,
  } as const;
  const logged = await env.append((): Event[] => {
    runtime.signal.throwIfAborted();
    const why = runtime.historyOrWeb && whyNotBoth(env.state.reached, tool);
    if (!why) return [started];
    const result = failure(`${why}\nThe people have been told. Go on without ${tool}.`);
    const told: Event[] = run.noticesGiven.has(why)
      ? []
      : [{ type: "notice", text: why, once: why }];
    return [{ ...started, isRefused: true }, { type: "tool.ended", step, result }, ...told];
  });
  return logged.find((event) => event.type === "tool.ended")?.result;
}

async function prepare(
  journal: Journal,
  tool: Tool,
  approved: string | undefined,
): Promise<string> {
  const { signal } = journal.runtime;
  const preparing = tool.prepare?.run(preparerFor(journal, approved), signal);
  return untilAborted(preparing ?? Promise.resolve(""), signal).catch((error: unknown) => {
    signal.throwIfAborted();
    if (error instanceof Halt || error instanceof ModelError) throw error;
    // The call meets the same fault, and reports it.
    return "";
  });
}

async function execute(
  tool: Tool,
  args: Record<string, unknown>,
  options: ToolOptions,
): Promise<ToolOutput> {
  const { signal } = options;
  try {
    signal.throwIfAborted();
    const output = await untilAborted(Promise.resolve(tool.run(args, options)), signal);
    const isResult = typeof output === "object" && typeof output?.text === "string";
    return isResult ? output : { text: asText(output) };
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof Halt) throw error;
    return failure(
      `${tool.name} failed: ${describeError(error)}\nCheck the arguments, or try another way.`,
    );
  }
}
