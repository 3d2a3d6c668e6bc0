import { READING_TOOLS, WEB_GROUPS, WRITING_TOOLS } from "../library/helpers.ts";
import type { Channel, HandOff, RoleInput } from "../library/index.ts";
import { USER_REQUIREMENT } from "../library/index.ts";

const ANSWER = `Answer the newest message, as briefly as it allows. Look up what you do not know, and \
name the files and lines, pages or messages that your answer rests on. Any commands run in a copy that is \
thrown away, so try things freely, but nothing that you change is kept. Say so when you cannot find out. \
If a file is wanted, attach it.

If you are asked to look into a fault, find its cause. Say where it is, how you showed it and what \
change would mend it, so that a colleague could start from there. Then offer to have it fixed.`;

const WORK = `Do the whole task yourself. Put code in files, and run it if you can. Then say what you \
did, or give the text that was asked for.`;

export function answerer(channel: Channel, repo: string | undefined): HandOff {
  const tools = groupsFor(channel, repo, ["repo", "shell", "history", ...WEB_GROUPS]);
  const offer = [...READING_TOOLS, "search_by_meaning"];
  return alone("answer", "Answers a question, and changes nothing.", repo, {
    name: "Guide",
    goal: "Give a true and useful answer.",
    avatar: ":books:",
    actions: [{ name: "Answer", prompt: ANSWER, tools, offer, throwaway: true }],
  });
}

/** Takes a task for which no plan could be made. */
export function generalist(channel: Channel, repo: string | undefined): HandOff {
  const tools = groupsFor(channel, repo, ["files", "shell", "test", "history", ...WEB_GROUPS]);
  return alone("solo", "One agent does the whole task.", repo, {
    name: "Generalist",
    goal: "Get the task done, simply and correctly.",
    avatar: ":toolbox:",
    actions: [{ name: "Work", prompt: WORK, tools, offer: [...WRITING_TOOLS, "run_tests"] }],
  });
}

/** Those of the wanted groups that a team of the planner's making may have. */
export function groupsFor({ tools }: Channel, repo: string | undefined, wanted = tools): string[] {
  const closed = repo === undefined ? [] : WEB_GROUPS;
  return wanted.filter((name) => tools.includes(name) && !closed.includes(name));
}

function alone(
  name: string,
  description: string,
  repo: string | undefined,
  role: RoleInput,
): HandOff {
  const roles = [{ ...role, watch: [USER_REQUIREMENT] }];
  return { design: { name, description, roles }, once: true, repo };
}
