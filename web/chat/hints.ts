import type { Overview } from "../../src/console/views.ts";
import type { Cast } from "../parts/cast.tsx";

export interface Hint {
  label: string;
  detail: string;
  /** All of the text before the caret, once the hint is taken. */
  text: string;
}

type Choice = [label: string, detail: string];

/** Completions for the word that `before`, the text up to the caret, ends in. */
export function hintsFor(before: string, overview: Overview, cast: Cast): Hint[] {
  const offer = (
    typed: string,
    choices: Choice[],
    start = before.slice(0, before.length - typed.length),
  ): Hint[] =>
    choices
      .filter(([label]) => label.toLowerCase().startsWith(typed.toLowerCase()))
      // Enter sends a word that is complete, and must not lengthen it.
      .sort(([a], [b]) => Number(b === typed) - Number(a === typed))
      .map(([label, detail]) => ({ label, detail, text: `${start}${label} ` }));

  const commands = overview.commands.map(
    ({ name, lead = name, description }): Choice => [lead, description],
  );
  const slashed = /^\/(?:troupe +)?(\w*)$/i.exec(before)?.[1];
  if (slashed !== undefined) {
    const isPrefix = /^\/tr\w*$/i.test(before) && "troupe".startsWith(slashed.toLowerCase());
    return isPrefix ? offer("", commands, "/troupe ") : offer(slashed, commands);
  }
  const afterMention = /^@troupe +([a-z]{2,})$/i.exec(before)?.[1];
  if (afterMention) return offer(afterMention, commands);

  const word = /(?:^|[\s=])(@\S*|(?:team|repo)=\S*)$/i.exec(before.slice(-100))?.[1];
  if (!word) return [];
  const others = overview.people.filter(({ id }) => id !== overview.me.id);
  return offer(word, [
    ["@Troupe", "Give the team a task or a command"],
    ...cast.map(({ name, profile }): Choice => [`@${name}`, `${profile}, who then speaks next`]),
    ...others.map(({ name }): Choice => [`@${name}`, "A person"]),
    ...overview.teams.map(({ name, description }): Choice => [`team=${name}`, description]),
    ...overview.repos.map((name): Choice => [`repo=${name}`, "Work in this repository"]),
  ]);
}
