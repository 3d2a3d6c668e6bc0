import type { Model } from "../team/model.ts";
import { fileName } from "../team/text/file-name.ts";
import { failure, kindOfGroup, type Tool, type Toolbox } from "../team/tool.ts";
import { overriding } from "../team/util/overriding.ts";
import type { Placeholders } from "./placeholders.ts";
import { redactAll } from "./redact.ts";

type Redact = (text: string) => string;

/** Their text is for people. */
const REPORTING_TOOLS = ["record_evidence", "attach_file", "describe_change"];

export const WOULD_SHOW_A_SECRET = "it would show a secret from Troupe's settings or .env";

/** What a model writes reaches the workspace exactly, though the log hides some of it. */
export function modelWithPlaceholders(model: Model, placeholders: Placeholders): Model {
  return overriding(model, {
    async complete(...request) {
      const reply = await model.complete(...request);
      return placeholders.hide((redact) => ({
        ...reply,
        text: redact(reply.text),
        toolCalls: reply.toolCalls.map((call) => ({
          ...call,
          arguments: redactJson(call.arguments, redact),
        })),
      }));
    },
  });
}

/** Value by value, since a placeholder is put back after the escapes have been read. */
function redactJson(json: string, redact: Redact): string {
  try {
    const value: unknown = JSON.parse(json);
    const redacted = JSON.stringify(redactAll(value, redact));
    return redacted === JSON.stringify(value) ? json : redacted;
  } catch {
    // Such a call is never run.
    return json;
  }
}

/** The workspace's tools show placeholders for hidden text, and take them for that text. */
export function toolboxWithPlaceholders<Box extends Toolbox>(
  toolbox: Box,
  placeholders: Placeholders,
  holdsSecret: (bytes: Uint8Array) => Promise<boolean>,
): Box {
  const wrap = ({ guide, ...tool }: Tool): Tool => ({
    ...tool,
    ...(guide && {
      async guide(signal) {
        const text = await guide(signal);
        return placeholders.hide((redact) => redact(text));
      },
    }),
    async run(given, options) {
      const args = REPORTING_TOOLS.includes(tool.name) ? given : await placeholders.restore(given);
      const output = await tool.run(args, options);
      if (typeof output === "string") return placeholders.hide((redact) => redact(output));
      const { images, attach, ...result } = output;
      for (const { name, bytes } of attach ?? []) {
        if (!(await holdsSecret(bytes))) continue;
        const notice = `${fileName(name)} was not attached, because ${WOULD_SHOW_A_SECRET}.`;
        return { ...failure(notice), notice };
      }
      const hidden = await placeholders.hide((redact) => redactAll(result, redact));
      return { ...hidden, ...(images && { images }), ...(attach && { attach }) };
    },
  });
  const { fork } = toolbox;
  return overriding<Toolbox>(toolbox, {
    async group(name, signal) {
      const group = await toolbox.group(name, signal);
      // Any other tool would carry the hidden text off the machine.
      const isWrapped = "tools" in group && kindOfGroup(name) === "workspace";
      return isWrapped ? { tools: group.tools.map(wrap) } : group;
    },
    async briefing(signal) {
      const briefing = await toolbox.briefing(signal);
      return placeholders.hide((redact) => redact(briefing));
    },
    fork:
      fork &&
      ((...request) => toolboxWithPlaceholders(fork(...request), placeholders, holdsSecret)),
  }) as Box;
}
