import { actionOf, stagesOf } from "../../config/team-file/team-graph.ts";
import { escapeMarkdown } from "../../delivery/render/escape.ts";
import type { Role, TeamDefinition } from "../../team/definitions.ts";
import { listOf, oneLine, plural } from "../../team/text/text.ts";

/** What a model wrote, as a sentence that shows just that. */
function sentence(text: string): string {
  const line = escapeMarkdown(oneLine(text, 200));
  return line === "" || /[.!?…。]$/.test(line) ? line : `${line}.`;
}

function bold(name: string): string {
  return `**${escapeMarkdown(name)}**`;
}

function words(...parts: (string | false)[]): string {
  return parts.filter(Boolean).join(" ");
}

export function describePick({ name }: { name: string }, repo: string | undefined): string {
  return `This is one for the ${bold(name)} team${repo ? `, on ${bold(repo)}` : ""}.`;
}

export function describeDesign(
  team: TeamDefinition,
  { opening, removed, canSave }: { opening: string; removed: string[]; canSave: boolean },
): string {
  const stages = stagesOf(team);
  const steps = stages.map((roles, index) => {
    const parts = roles.map((role) => describeRole(role, team));
    const step = parts.length > 1 ? ["At the same time:", ...parts].join("\n   - ") : parts[0];
    return `${index + 1}. ${step}`;
  });
  const onCall = team.roles
    .filter((role) => !stages.flat().includes(role))
    .map((role) => describeRole(role, team));
  const { debate } = team;
  const notes = [
    debate &&
      `${escapeMarkdown(listOf(debate.roles))} debate: they open without seeing each other, then answer each other for at most ${plural(debate.rounds, "round")}.`,
    removed.length > 0 &&
      `I left out ${listOf(removed.map(escapeMarkdown))}, which nobody would have read.`,
    canSave && "To keep this team for the channel, mention me with `save as NAME`.",
  ];
  const sections = [
    words(opening, `${bold(team.name)}${team.description ? ":" : "."}`, sentence(team.description)),
    steps.join("\n"),
    onCall.length > 0 && ["When needed:", ...onCall].join("\n- "),
    notes.filter(Boolean).join("\n"),
  ];
  return sections.filter(Boolean).join("\n\n");
}

function describeRole(role: Role, { roles }: TeamDefinition): string {
  const tools = new Set(role.actions.flatMap((action) => action.tools ?? []).map(String));
  const uses = tools.size > 0 ? ` (with ${escapeMarkdown(listOf([...tools]))})` : "";
  const isRework = (cause: string): boolean =>
    cause.endsWith(".rejected") && role.actions.some(({ name }) => name === actionOf(cause));
  const redoers = roles
    .filter((other) => other !== role && other.watch.some(isRework))
    .map(({ name }) => name);
  return words(
    `${bold(role.name)}${uses}:`,
    sentence(role.goal || listOf(role.actions.map(({ name }) => name))),
    redoers.length > 0 && `Faults go back to ${escapeMarkdown(listOf(redoers))}.`,
  );
}
