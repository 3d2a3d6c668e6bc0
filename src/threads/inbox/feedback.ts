import { attemptsOf } from "../../delivery/send/attempts.ts";
import type { Rating } from "../../ports/store.ts";
import type { Logged } from "../../team/log/events.ts";
import { closingOf, type Feedback, replyOf, standingFeedback } from "../../team/log/outcome.ts";
import { currentRun, type ThreadState } from "../../team/log/state.ts";
import type { Person } from "../../team/message.ts";
import { ifKnown, quickCheck, visitorOf } from "../access/lookups.ts";
import { isAdmitted } from "../access/policy.ts";
import type { Decide, ThreadContext } from "../runs/context.ts";

/** Short, because the thread's other inbox items wait meanwhile. */
const LOOKUP_WAIT_MS = 5000;

type Target = Pick<Feedback, "on" | "role">;

/** A thumb only ever becomes `feedback` events, which no role reads and no post shows. */
export async function prepareRating(context: ThreadContext, rating: Rating): Promise<Decide> {
  const { host, held, state } = context;
  const { author, emoji, removed, at: reactedAt } = rating;
  const log = await host.store.events(held.thread.id);
  const reaction = `${rating.messageId} ${emoji?.name ?? ""}`;
  const standing = standingFeedback(log).filter(
    (given) =>
      (emoji ? given.reaction === reaction : given.reaction?.startsWith(reaction)) &&
      (!author || given.by.id === author.id),
  );
  if (removed && standing.length > 0) {
    return () => standing.map((given) => takenBack(given, reactedAt));
  }
  if (!author || !emoji || !(await isHeard(context, rating, author))) return () => [];
  // A removal that has overtaken its thumb is logged too, so that the thumb will not count.
  const given = {
    by: named(author, state),
    value: emoji.value,
    reaction,
    reactedAt,
    ...(removed && { removed }),
  };
  return () => {
    const target = targetOf(rating.post, log, state);
    return target ? [{ type: "feedback", ...target, ...given }] : [];
  };
}

function takenBack({ on, role, by, value, reaction }: Feedback, reactedAt: number): Feedback {
  return { type: "feedback", on, role, by, value, reaction, reactedAt, removed: true };
}

/** Not every platform's reaction comes with a name. */
function named(author: Person, { messages }: ThreadState): Person {
  if (author.name !== author.id) return author;
  return messages.findLast(({ person }) => person?.id === author.id)?.person ?? author;
}

async function isHeard(
  { host, held }: ThreadContext,
  rating: Rating,
  author: Person,
): Promise<boolean> {
  const visitor = visitorOf({ ...rating, author }, held.thread.address.channel);
  return (await ifKnown(quickCheck(host, visitor, LOOKUP_WAIT_MS)(isAdmitted))) === true;
}

/** Undefined for the card, a notice and all else that is not the team's work. */
function targetOf(post: Rating["post"], log: Logged[], state: ThreadState): Target | undefined {
  if (post.state === "live") return liveTarget(post, state);
  // A post's key is its event's position, with `#N` for the parts of a split one.
  const seq = Number(/^(\d+)(#\d+)?$/.exec(post.key)?.[1]);
  const event = log.find((each) => each.seq === seq);
  return event && ratedAs(event, state);
}

/** What a thumb on the event's post is about, if that post is an agent's message or a closing one. */
export function ratedAs(event: Logged, state: ThreadState): Target | undefined {
  if (event.type === "message" && !event.message.person) {
    return { on: event.message.id, role: event.message.from };
  }
  if (event.type !== "run.closed") return undefined;
  const run = state.runs.findLast(({ id }) => id < event.seq);
  return run && { on: closingOf(run.id) };
}

function liveTarget(post: Rating["post"], state: ThreadState): Target | undefined {
  const { seq: after = 0, role } = attemptsOf(post) ?? {};
  const written = state.messages.find(
    ({ seq, from, person }) => seq > after && from === role && !person,
  );
  if (written) return { on: written.id, role };
  const turns = [...(currentRun(state)?.open.values() ?? [])];
  const turn = turns.find((each) => each.role === role);
  return turn && { on: replyOf(turn.id, after), role };
}
