import type { ActionContext, AskOptions } from "../action-context.ts";
import { converse } from "../conversation/converse.ts";
import { lastOffered } from "../conversation/earlier-asks.ts";
import { askAndKeep } from "../conversation/keep-conversation.ts";
import {
  type Conversation,
  instructionOf,
  specOf,
  visibleTo,
} from "../conversation/role-request.ts";
import { tidy } from "../conversation/tidy.ts";
import type { Action, Role } from "../definitions.ts";
import { subtaskOf } from "../log/subtasks.ts";
import { Memory } from "../message.ts";
import { bodyOf } from "../prompt/transcript.ts";
import { type Journal, recordValue } from "../runtime/journal.ts";
import { forkGroups } from "../tool-calls/fork.ts";
import {
  type ActionTools,
  askPerson,
  callTool,
  narrowTools,
  resolveTools,
} from "../tool-calls/tool-calls.ts";
import { type Actor, promptOf, startConversation } from "./actor.ts";
import { checked, publish } from "./publish.ts";
import { converseForDocument } from "./submit.ts";
import { undoneAfter } from "./undone.ts";

export function createContext(
  journal: Journal,
  actor: Actor,
  action: Action,
  tools: ActionTools,
  note: string,
  isBranch = false,
): ActionContext {
  const { runtime, turn } = journal;
  const { position } = actor;
  const memory = new Memory(() => visibleTo(runtime, turn, position, turn.start));
  const { roles } = runtime.team;
  const subtask = subtaskOf(runtime.run, turn.id);
  const isAnswer = runtime.run.inquiry !== undefined || turn.cutsIn === "answer";
  const roleNamed = (name = actor.role.name): Role => {
    const role = roles.find((each) => each.name === name);
    if (role) return role;
    const names = roles.map((each) => each.name).join(", ");
    throw new Error(`${action.name} names "${name}", but the roles are ${names}.`);
  };
  const begin = (prompt: string | undefined, options: AskOptions): [Conversation, ActionTools] => {
    const offered = narrowTools(tools, options);
    const role = roleNamed(options.role);
    const speaker = { ...actor, role: { ...role, model: options.model ?? role.model } };
    const conversation = startConversation(journal.branch(), speaker, prompt ?? promptOf(action));
    const selection = options.messages ?? action.memory?.(memory);
    const isOwn = role.name === actor.role.name && speaker.role.model === role.model;
    const specs = offered.tools.map(specOf);
    const guides = specs.map(({ name }) => tools.guides?.get(name));
    return [
      {
        ...conversation,
        inputs: { ...action.inputs, ...options.inputs },
        suffix: [note, tools.note, ...guides, conversation.suffix].filter(Boolean).join("\n"),
        selection,
        // Anything else is a side question, which neither sees the role's work nor adds to it.
        isKept: isOwn && !isBranch && !selection && !conversation.template.includes("{context}"),
        large: options.previews === false ? "name" : "preview",
        tools: specs,
        fixedTools: isAnswer ? (lastOffered(journal) ?? specs) : undefined,
        hearsFirst: runtime.team.supervisor.hearsFirst && isOwn && !isBranch && !isAnswer,
        briefing: tools.briefing,
      },
      offered,
    ];
  };
  // Only what the turn's own role says by itself is likely to be posted as it stands.
  const isStreamed = ({ role }: Conversation, { stream = false }: AskOptions): boolean =>
    stream && !isBranch && role.name === actor.role.name;
  return {
    get instruction() {
      return instructionOf(runtime, bodyOf);
    },
    prompt: promptOf(action),
    inputs: action.inputs ?? {},
    memory,
    get undone() {
      return undoneAfter(runtime.env.state, runtime.run, memory.all());
    },
    calledBy: actor.calledBy,
    subtask: subtask && { from: subtask.from, text: subtask.text },
    repo: runtime.run.repo,
    candidates: runtime.run.candidates,
    colleagues: roles.map(({ name }) => name).filter((name) => name !== actor.role.name),
    signal: runtime.signal,
    whoDoes: (wanted) =>
      roles.find(({ actions }) => actions.some(({ name }) => name === wanted))?.name,
    otherModels: (role) =>
      runtime.modelNames?.filter((name) => name !== roleNamed(role).model) ?? [],
    async ask(prompt, options = {}) {
      const [conversation, offered] = begin(prompt, options);
      const { reply } = await conversation.journal.contain(() =>
        askAndKeep(conversation, () =>
          converse(conversation, offered, isStreamed(conversation, options)),
        ),
      );
      return tidy(reply.text, conversation.role.name, reply.cutOff);
    },
    askFor(schema, prompt, options = {}) {
      const [conversation, offered] = begin(prompt, options);
      const how = { plain: options.plain, stream: isStreamed(conversation, options) };
      return conversation.journal.contain(() =>
        askAndKeep(conversation, () => converseForDocument(conversation, offered, schema, how)),
      );
    },
    tool: (name, args = {}) => callTool(journal.branch(), tools, name, args),
    needsApproval: (tool) => tools.tools.some(({ name, approval }) => name === tool && approval),
    askPerson: (question) => askPerson(journal, question),
    post: (message) =>
      publish(journal, actor, action.name, {
        ...checked(runtime, action, message),
        quiet: true,
      }),
    hasChangedFiles: () => recordValue(journal, "changed", () => turn.changedFiles ?? false),
    hasNewMessages: () =>
      recordValue(journal, "new messages", async () => {
        await runtime.env.drain();
        return runtime.env.state.peopleSeq > journal.heard;
      }),
    channel: () => recordValue(journal, "channel", () => runtime.channel.describe()),
    checkHandOff: (handOff) =>
      recordValue(journal, "hand-off", () => runtime.channel.faultsOf(handOff)),
    step: (name, effect) => recordValue(journal, name, effect),
    async fork({ pull } = {}) {
      const branch = journal.branch();
      const forked = await resolveTools(branch, action, await forkGroups(branch, false, pull));
      return createContext(branch, actor, action, forked, note, true);
    },
    async parallel(branches) {
      // All settle first, so that one branch's wait does not waste the calls of the others.
      const outcomes = await Promise.allSettled(
        branches.map(async (branch) =>
          branch(createContext(journal.branch(), actor, action, tools, note, true)),
        ),
      );
      return outcomes.map((outcome) => {
        if (outcome.status === "rejected") throw outcome.reason;
        return outcome.value;
      });
    },
  };
}
