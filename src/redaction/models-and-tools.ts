import type { Model } from "../team/model.ts";
import { kindOfGroup, type Tool, type Toolbox } from "../team/tool.ts";
import { overriding } from "../team/util/overriding.ts";
import type { Placeholders } from "./placeholders.ts";
import { redactAll } from "./redact.ts";

type Redact = (text: string) => string;

/** Its text is for people. */
const REPORTING_TOOL = "record_evidence";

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
): Box {
  const wrap = (tool: Tool): Tool => ({
    ...tool,
    async run(given, options) {
      const args = tool.name === REPORTING_TOOL ? given : await placeholders.restore(given);
      const output = await tool.run(args, options);
      if (typeof output === "string") return placeholders.hide((redact) => redact(output));
      const { images, ...result } = output;
      const hidden = await placeholders.hide((redact) => redactAll(result, redact));
      return { ...hidden, ...(images && { images }) };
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
    fork: fork && ((...request) => toolboxWithPlaceholders(fork(...request), placeholders)),
  }) as Box;
}
