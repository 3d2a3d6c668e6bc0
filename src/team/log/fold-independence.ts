/** Which of its colleagues' earlier turns a new turn may not read. */
import type { Role } from "../definitions.ts";
import { rolesCalled } from "../message.ts";
import { awaitsBranch, wakeReason } from "../teams/watching.ts";
import { openDebate, yetToSpeak } from "./fold-debate.ts";
import { messagesAfter, type Run, type ThreadState, type Turn } from "./state.ts";

/** Turns that start together never see each other, so this is for those that start one after another. */
export function hiddenTurns(
  state: ThreadState,
  run: Run,
  turn: Turn,
): Pick<Turn, "repliesTo" | "unseen"> {
  const { team } = run;
  const colleagues = [...run.ended, ...run.open.values()].filter(({ role }) => role !== turn.role);
  const debate = openDebate(run);
  if (debate?.round === 0 && yetToSpeak(run, debate).includes(turn.role)) {
    // Whoever has spoken since the debate began may have repeated an opening.
    return { unseen: colleagues.filter(({ start }) => start >= debate.start).map(({ id }) => id) };
  }
  const role = team.roles.find(({ name }) => name === turn.role);
  if (!role?.independent || turn.debateRound !== undefined) return {};
  const repliesTo = repliedTo(state, run, role, turn);
  const feeds = (name: string): boolean =>
    awaitsBranch(
      team,
      role,
      team.roles.filter((other) => other.name === name),
    );
  const peersOnSameMessage = colleagues.filter(
    (other) => other.repliesTo?.some((seq) => repliesTo.includes(seq)) && !feeds(other.role),
  );
  return { repliesTo, unseen: peersOnSameMessage.map(({ id }) => id) };
}

/** The messages that woke or named the role. For the supervisor's own pick, the newest that is not a peer's. */
function repliedTo(state: ThreadState, run: Run, role: Role, turn: Turn): number[] {
  const since = run.ended.findLast((ended) => ended.role === role.name)?.start ?? run.id;
  const news = messagesAfter(state, since).filter(({ quiet }) => !quiet);
  const causes = news.filter(
    (message) => wakeReason(role, message) || rolesCalled(message).includes(role.name),
  );
  if (causes.length > 0 || !turn.byModel) return causes.map(({ seq }) => seq);
  const peers = run.team.roles.filter(({ independent }) => independent).map(({ name }) => name);
  const newest = news.findLast(({ person, from }) => person || !peers.includes(from));
  return newest ? [newest.seq] : [];
}
