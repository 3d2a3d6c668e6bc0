/** A person who reviews has the last word. */
import type { Role } from "../definitions.ts";
import type { Message } from "../message.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Ruling } from "./ruling.ts";

/** The run cannot end over a person's rejection. The review of `review=` comes at every end anyway. */
export function askAgainIfRejected({ run, team }: Runtime): Ruling | undefined {
  const rejection = [...run.rejections.values()].find(({ seat }) =>
    team.roles.some(({ name }) => name === seat),
  );
  if (!rejection) return undefined;
  const reason = `${rejection.by.name} has not approved the work`;
  return { next: [rejection.seat], reason, instruction: undefined };
}

/** Whether the role wrote, before a position, something that the seat reviews. */
function isAuthor({ run, team }: Runtime, name: string, seat: string, before: number): boolean {
  const reviewed = team.roles.find((role) => role.name === seat && role.human)?.watch ?? [];
  const actions = team.roles.find((role) => role.name === name && !role.human)?.actions ?? [];
  return (
    actions.some((action) => reviewed.includes(action.name)) &&
    run.ended.some(({ role, seq }) => role === name && seq < before)
  );
}

/** An author does not rewrite work in the round in which a person reviews it. It stays woken. */
export function withoutRewrites(runtime: Runtime, ruling: Ruling): Ruling {
  const { next, debate } = ruling;
  if (typeof debate === "number") return ruling;
  const waits = (name: string): boolean =>
    next.some((seat) => isAuthor(runtime, name, seat, Number.POSITIVE_INFINITY));
  return { ...ruling, next: next.filter((name) => !waits(name)) };
}

/**
 * Whether an approval has dropped this wake-up. It drops those from the time of the review, and for
 * the work's authors all that come from a turn which began before the verdict.
 */
export function isSettled(runtime: Runtime, role: Role, message: Message): boolean {
  const { approvals, ended } = runtime.run;
  if (message.person && message.verdict) return false;
  return approvals.some(({ seat, from, to }) => {
    // One person's approval does not stand in for another's review.
    if (role.human && role.name !== seat) return false;
    if (message.seq > from && message.seq < to) return true;
    const begun = ended.findLast(({ id }) => id === message.turn)?.start ?? message.seq;
    return begun < to && isAuthor(runtime, role.name, seat, from);
  });
}
