import { createHash } from "node:crypto";
import { fittedCall } from "../budget/window.ts";
import { isFromChat } from "../log/pull-request.ts";
import type { Journal } from "../runtime/journal.ts";
import { findJsonObject } from "../text/text.ts";
import type { Consultation, People, Preparer } from "../tool.ts";

/** Characters of a question for each token of the window, with room to spare. */
const CHARACTERS_PER_TOKEN = 2;

/**
 * Lets a tool's preparation reach people and the model from inside a call. Its steps are asides, as
 * a replay may find the work done. `approved` is what people have approved with the call itself.
 */
export function preparerFor(journal: Journal, approved: string | undefined): Preparer {
  const { turn } = journal;
  return {
    role: turn.role,
    async approve(text) {
      if (text === approved) return true;
      const name = createHash("sha256").update(text).digest("hex").slice(0, 8);
      const question = { kind: "approval", from: turn.role, text } as const;
      return (await journal.aside(`approve-${name}`).ask(question)).verdict === "approved";
    },
    consult: (question) => consult(journal.aside("consult"), question),
  };
}

export function peopleFor(journal: Journal): People {
  const { state } = journal.runtime.env;
  return {
    said: () =>
      state.messages.flatMap((each) => (isFromChat(each) && !each.quiet ? each.text : [])),
    approve: preparerFor(journal, undefined).approve,
  };
}

/** The model sees nothing of the thread, so its answer may serve other threads too. */
async function consult(journal: Journal, { system, text, tool }: Consultation): Promise<unknown> {
  const { runtime, turn } = journal;
  const role = runtime.team.roles.find(({ name }) => name === turn.role);
  const { reply } = await journal.step(["consult"], async (step, recorded) => {
    if (recorded?.reply) return { reply: recorded.reply };
    return fittedCall(runtime, {
      model: runtime.model(role?.model ?? runtime.team.supervisor.model),
      step,
      build: async ({ input }) => ({
        request: {
          caller: turn.role,
          system,
          messages: [
            { role: "user", text: text.slice(0, input * CHARACTERS_PER_TOKEN).toWellFormed() },
          ],
          tools: [tool],
          expectsCall: true,
        },
        seen: runtime.env.state.seq,
      }),
    });
  });
  return findJsonObject(reply.toolCalls[0]?.arguments ?? reply.text);
}
