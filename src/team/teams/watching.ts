import { canWake, type Role, type TeamDefinition } from "../definitions.ts";
import {
  BUILT_IN_CAUSES,
  HUMAN_REVIEW,
  hasCause,
  isObservedBy,
  type Message,
  USER_REQUIREMENT,
} from "../message.ts";
import { onceFor } from "../util/once-for.ts";

/** For each role, those that its work can come to wake. A rejection leads back, so it does not count. */
const downstreamOf = onceFor((team: TeamDefinition): Map<Role, Set<Role>> => {
  const { roles } = team;
  const watchersOf = (role: Role): Role[] => {
    const causes = role.actions.flatMap(({ name }) => [name, `${name}.approved`]);
    return roles.filter(
      (other) =>
        canWake(team, role.name, other.name) && other.watch.some((cause) => causes.includes(cause)),
    );
  };
  return new Map(
    roles.map((role) => {
      const reached = new Set(watchersOf(role));
      for (const each of reached) for (const watcher of watchersOf(each)) reached.add(watcher);
      return [role, reached];
    }),
  );
});

/**
 * Whether a role still has work coming from one of the `woken`, in a team with independent branches or a debate.
 * A role in a cycle never waits, so one of the woken is always free.
 */
export function awaitsBranch(team: TeamDefinition, role: Role, woken: Role[]): boolean {
  if (!team.debate && !team.roles.some(({ independent }) => independent)) return false;
  const leadsHere = (from: Role): boolean => downstreamOf(team).get(from)?.has(role) ?? false;
  return !leadsHere(role) && woken.some(leadsHere);
}

export function wakeReason(role: Role, message: Message): string | undefined {
  // A person may have a role's name.
  const isOwn = message.from === role.name && !BUILT_IN_CAUSES.includes(message.causeBy);
  if (message.quiet || isOwn || !isObservedBy(message, role.name)) return undefined;
  if (message.to) return `${message.from} addressed ${role.name}`;
  const cause = role.watch.find((watched) => hasCause(message, watched));
  if (cause) return `${role.name} watches ${cause}`;
  const reopens = hasCause(message, `${HUMAN_REVIEW}.rejected`) && !message.calls;
  return reopens && role.watch.includes(USER_REQUIREMENT)
    ? `${message.from} asked for changes`
    : undefined;
}
