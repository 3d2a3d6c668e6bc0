import { findMessage, type Run, type ThreadState, tasksOf } from "../log/state.ts";
import type { Message } from "../message.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { onlyAnswers } from "../teams/planning.ts";

const FEW_WORDS = 4;
const EARLIER_REQUESTS = 5;
const EARLIER_POSTS = 3;

/** Whether a request is too short to say what it is about, as "ok fix it" is. */
export function isBrief(request: Message | undefined): boolean {
  return (
    request !== undefined && request.text.trim().split(/\s+/, FEW_WORDS + 1).length <= FEW_WORDS
  );
}

/** The task and all that it may refer to, for a reader who is not shown the rest of the thread. */
export function taskInContext(state: ThreadState, run: Run): Message[] {
  const requests = state.runs.filter(({ id, inquiry }) => id < run.id && !inquiry);
  const earlier = requests
    .slice(-EARLIER_REQUESTS)
    .flatMap(({ task }) => findMessage(state, task) ?? []);
  return [...tasksOf(state, run), ...earlier, ...repliedTo(state, run), ...alertsFor(state, run)];
}

/** Other apps' posts before the task: the first, which the thread is about, and the latest. */
function alertsFor(state: ThreadState, run: Run): Message[] {
  const posts = state.messages.filter(({ isFromApp, seq }) => isFromApp && seq < run.id);
  return posts.filter((_post, index) => index === 0 || index >= posts.length - EARLIER_POSTS);
}

/** The answer, diagnosis or offer that came just before the task, with what had prompted it. */
function repliedTo(state: ThreadState, run: Run): Message[] {
  const taskSeq = findMessage(state, run.task)?.seq ?? run.id;
  const posts = state.messages.filter(({ person, seq }) => !person && seq < taskSeq);
  const last = posts.at(-1);
  const source = last && state.runs.findLast(({ id }) => id < last.seq);
  if (!source) return [];
  const isAnswer = source === run || source.inquiry || onlyAnswers(source.team);
  const isDiagnosis = source.repo !== undefined && !source.deliverables?.length;
  if (!isAnswer && !isDiagnosis && !last.text.trimEnd().endsWith("?")) return [];
  const said = posts.filter(({ seq }) => seq > source.id).slice(-EARLIER_POSTS);
  const prompt = findMessage(state, source.task);
  return prompt ? [prompt, ...said] : said;
}

/** What the channel's people have asked to be remembered, as a paragraph of a system prompt. */
export function standingInstructions({ standing = [] }: Runtime): string {
  if (standing.length === 0) return "";
  return [
    "The people of this channel have left these standing instructions. Follow those that bear " +
      "on your work, unless a person in this thread says otherwise:",
    ...standing.map((text) => `- ${text.replaceAll("\n", "\n  ")}`),
  ].join("\n");
}
