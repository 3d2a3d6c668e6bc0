import { limitsOf } from "../budget/window.ts";
import { type KeptAsk, withoutDeleted } from "../log/kept-asks.ts";
import { Quotations } from "../requests/quotations.ts";
import { type Runtime, record } from "../runtime/runtime.ts";
import { abridged, paragraphs } from "../text/text.ts";
import { onceFor } from "../util/once-for.ts";
import { earlierAsks, lastOffered, ownAsk } from "./earlier-asks.ts";
import { type Conversation, promptOf } from "./role-request.ts";

const MOST_NAMED_FILES = 30;

const quotationsFor = onceFor((_: Runtime) => new Quotations({ onlyPeople: true }));

/** Runs an ask, and adds it to the role's conversation if it belongs there. */
export async function askAndKeep<T>(conversation: Conversation, ask: () => Promise<T>): Promise<T> {
  if (!conversation.isKept) return ask();
  const { journal } = conversation;
  const { runtime, turn } = journal;
  conversation.suffix = paragraphs(conversation.suffix, await changedFilesLine(conversation));
  const result = await ask();
  await runtime.env.append(() => {
    runtime.signal.throwIfAborted();
    return ownAsk(journal)
      ? []
      : [{ type: "ask.kept", role: turn.role, ask: toKeep(conversation) }];
  });
  return result;
}

function toKeep(conversation: Conversation): KeptAsk {
  const { journal, role, position, lastWords } = conversation;
  const { runtime, turn, key } = journal;
  const { state } = runtime.env;
  const exchanges = conversation.exchanges.map((exchange) => withoutDeleted(state, exchange));
  const prompt = promptOf(conversation, limitsOf(runtime, runtime.model(role.model)));
  const tools = conversation.fixedTools ?? conversation.tools;
  const json = JSON.stringify(tools);
  return {
    turn: turn.id,
    key,
    position: position > turn.start ? position : undefined,
    prompt: quotationsFor(runtime)
      .follow(state)
      .split(prompt)
      .map(({ part }) => part),
    exchanges,
    last: lastWords,
    checkpoint: state.checkpoint,
    tools: tools.length > 0 && json !== JSON.stringify(lastOffered(journal)) ? json : undefined,
  };
}

/** What the role remembers of these files is out of date. Journaled, because its own calls change more. */
async function changedFilesLine({ journal, briefing }: Conversation): Promise<string> {
  const { runtime, turn } = journal;
  const { state } = runtime.env;
  const last = earlierAsks(journal, state.seq).at(-1);
  const hasBegun = [...turn.steps.keys()].some((key) => key.startsWith(journal.key));
  const isStale = briefing !== "" && last && last.checkpoint !== state.checkpoint && !hasBegun;
  return journal.aside("files").step(["changed files"], async (step, recorded) => {
    if (recorded) return String(recorded.value);
    const paths = isStale
      ? await runtime.toolbox.changedSince?.(last.checkpoint, runtime.signal)
      : [];
    if (!paths?.length) return "";
    const names = abridged(paths, MOST_NAMED_FILES, "and ").join(", ");
    const value = `These files have changed since your last turn: ${names}.`;
    await record(runtime, [{ type: "step.ended", step, value }]);
    return value;
  });
}
