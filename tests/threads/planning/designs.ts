/** What a planner's model might write. */

import { parse } from "yaml";

const submits = (args: object) => ({ toolCalls: [{ name: "submit", arguments: args }] });

export const picks = (team: string, more = {}) => submits({ team, ...more });
export const ANSWER = picks("ANSWER");
export const DESIGN = picks("DESIGN");

/** Submits a team file's data. */
export function designs(file: string) {
  const team = parse(file);
  for (const role of team.roles) {
    role.watch ??= [];
    role.actions = role.actions.map((each) => (each.name ? each : { name: each }));
  }
  return submits(team);
}

/** Two branches of different lengths, a role that joins them, a review, and a step that nobody reads. */
export const LAUNCH = `name: Launch Post
description: Studies readers and rivals, then writes and checks a post
result: [WritePost]
roles:
  - name: Scout
    goal: Find out what rivals say.
    watch: [UserRequirement]
    actions: [{ name: FindRivals, prompt: List the rivals. }]
  - name: Analyst
    goal: Say how we differ.
    watch: [FindRivals]
    actions: [Compare]
  - name: Listener
    goal: Work out what readers care about.
    watch: [UserRequirement]
    actions: [StudyReaders]
  - name: Dreamer
    watch: [UserRequirement]
    actions: [Daydream]
  - name: Writer
    goal: Write the post.
    watch: [Compare, StudyReaders, CheckPost.rejected]
    actions: [WritePost]
  - name: Editor
    goal: Catch what is untrue or unclear.
    watch: [WritePost]
    actions: [CheckPost]`;

export const POET = `name: poet
description: Writes verse.
roles:
  - { name: Poet, watch: [UserRequirement], actions: [{ name: Rhyme, prompt: Write the verse. }] }`;

export const BROKEN = POET.replace("[UserRequirement]", "[UserRequirement, Muse]");
