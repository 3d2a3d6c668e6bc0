import type { TeamDefinition } from "../../team/definitions.ts";
import { escapeRegExp } from "../../team/text/text.ts";
import type { HandOffContext } from "./context.ts";

/** A shorter line turns up in texts that never quoted it. */
const SHORTEST_QUOTE = 12;

/**
 * A design outlives its task, in saved teams and in later runs. So it must not repeat what people
 * wrote, which they may delete, and which the next task will not want.
 */
export function withoutQuotes(
  team: TeamDefinition,
  { env, standing }: HandOffContext,
): TeamDefinition {
  const written = env.state.messages
    .filter(({ person }) => person)
    .flatMap(({ text, files = [] }) => [text, ...files.map((file) => file.text ?? "")]);
  const lines = [...written, ...standing]
    .flatMap((text) => text.split("\n"))
    .map((line) => line.trim().replace(/[.!?]$/, ""))
    .filter((line) => line.length >= SHORTEST_QUOTE)
    .sort((a, b) => b.length - a.length);
  const scrub = (text: string): string =>
    lines.reduce((rest, line) => withoutLine(rest, line), text);
  return {
    ...team,
    description: scrub(team.description),
    roles: team.roles.map((role) => ({
      ...role,
      goal: scrub(role.goal),
      actions: role.actions.map((action) => ({
        ...action,
        description: action.description && scrub(action.description),
        prompt: action.prompt && scrub(action.prompt),
      })),
    })),
  };
}

/** A model that quotes a line fits its letter case to the sentence. */
function withoutLine(text: string, line: string): string {
  if (!text.toLowerCase().includes(line.toLowerCase())) return text;
  const quote = new RegExp(escapeRegExp(line), "giu");
  return text.replace(quote, (_quote, at: number) => {
    const opensSentence = /(^|[.!?]\s|\n)$/.test(text.slice(0, at));
    return `${opensSentence ? "Do" : "do"} what the task asks`;
  });
}
