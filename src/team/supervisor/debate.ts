/** A debate opens blind, goes through a bounded number of rounds, and then wakes those who watch it. */
import { type Debate, isDebater, type Role, type TeamDefinition } from "../definitions.ts";
import { FINISH, HUMAN } from "../log/events.ts";
import { openDebate, turnsInRound, yetToSpeak } from "../log/fold-debate.ts";
import { type DebateState, messagesAfter } from "../log/state.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { listOf } from "../text/text.ts";
import { askRouter } from "./router.ts";
import { type Ruling, together } from "./ruling.ts";
import { callOn, newInterjections, readyRoles, unreadMessages, wokenRoles } from "./waking.ts";

const SETTLED = "Nobody has anything new to say";

/** `usual` gives the mode's own ruling, for when the debate has none. */
export async function byDebate(runtime: Runtime, usual: () => Promise<Ruling>): Promise<Ruling> {
  const { team, run } = runtime;
  const rules = team.debate;
  if (!rules) return usual();
  const debate = openDebate(run);
  if (!debate) return startIfWoken(runtime, rules) ?? unlessDebateIsOver(runtime, await usual());

  const left = yetToSpeak(run, debate);
  if (debate.round === 0 && left.length > 0) return openings(left);
  const end = async (reason: string): Promise<Ruling> => ({
    ...(toWatchers(runtime, reason) ?? unlessDebateIsOver(runtime, await usual())),
    debate: "end",
  });
  if (left.length === 0 && debate.round >= rules.rounds) return end("The last round is over");
  const passed = whoPassed(runtime, debate);
  if (passed.length === rules.roles.length && unreadMessages(runtime).length === 0)
    return end(SETTLED);
  if (team.supervisor.mode === "sop") return wholeRound(rules, debate, left);

  const callable = debate.round < rules.rounds ? rules.roles : left;
  const choice = await askRouter(runtime, situationOf(runtime, callable, passed));
  if (!choice) return { ...wholeRound(rules, debate, left), byModel: true };
  const { next, instruction, reason = `The supervisor chose ${next}` } = choice;
  const chosen = { next: [next], reason, instruction, byModel: true, hasRead: true };
  if (next === HUMAN) return { ...chosen, instruction: instruction ?? choice.reason };
  if (callable.includes(next)) {
    return { ...chosen, debate: left.includes(next) ? debate.round : debate.round + 1 };
  }
  if (isDebater(team, next)) return end(`${next} has spoken in the last round`);
  if (next !== FINISH) return { ...chosen, debate: "end" };
  const ending = choice.reason ?? SETTLED;
  const after = toWatchers(runtime, ending) ?? { next: [FINISH], reason: ending };
  return { ...after, byModel: true, debate: "end" };
}

/** A debater that is given the turn while the openings are due makes its opening, and the rest make theirs. */
export function withOpenings(runtime: Runtime, ruling: Ruling): Ruling {
  const { team, run } = runtime;
  if (!team.debate || ruling.debate !== undefined) return ruling;
  const named = ruling.next.filter((name) => isDebater(team, name));
  if (named.length === 0) return ruling;
  const debate = openDebate(run);
  const left = debate ? yetToSpeak(run, debate) : team.debate.roles;
  // A person who names one debater asks for its answer, and not for a debate.
  const isCalled = team.roles.some((role) => named.includes(role.name) && callOn(runtime, role));
  const isDue = debate
    ? debate.round === 0 && named.every((name) => left.includes(name))
    : wokenRoles(runtime).some(({ role }) => isDebater(team, role.name)) ||
      (!run.debate && !isCalled);
  if (!isDue) return ruling;
  return { ...ruling, ...openings([...new Set([...ruling.next, ...left])]) };
}

function openings(next: string[]): Ruling {
  return { next, reason: "Each opens without seeing the others", debate: 0 };
}

function startIfWoken(runtime: Runtime, { roles }: Debate): Ruling | undefined {
  const { team } = runtime;
  const ready = readyRoles(runtime).map(({ role }) => role);
  if (!ready.some(({ name }) => roles.includes(name))) return undefined;
  const others = ready.filter((role) => !roles.includes(role.name) && !watchesDebate(team, role));
  const beside = team.supervisor.mode === "sop" ? others.map(({ name }) => name) : [];
  return openings([...roles, ...beside]);
}

/** `left` are those who have yet to speak in this round, as after a pause at a limit. */
function wholeRound(rules: Debate, { round }: DebateState, left: string[]): Ruling {
  const [next, number] = left.length > 0 ? [left, round] : [rules.roles, round + 1];
  return { next, reason: `Round ${number} of at most ${rules.rounds}`, debate: number };
}

/** Those who had a turn in this round, and posted nothing. */
function whoPassed({ env, run }: Runtime, debate: DebateState): string[] {
  const posts = messagesAfter(env.state, debate.start);
  return turnsInRound(run, debate)
    .filter(({ id }) => !posts.some(({ turn }) => turn === id))
    .map(({ role }) => role);
}

export function watchesDebate(team: TeamDefinition, { name, watch }: Role): boolean {
  const debaters = team.roles.filter((role) => isDebater(team, role.name));
  const causes = debaters.flatMap(({ actions }) => actions.map((action) => action.name));
  return !isDebater(team, name) && watch.some((cause) => causes.includes(cause));
}

function toWatchers(runtime: Runtime, reason: string): Ruling | undefined {
  const { team } = runtime;
  // A debate in which everyone passed has published nothing, but it has still ended.
  const ready = readyRoles(runtime);
  const watchers = team.roles.filter((role) => watchesDebate(team, role));
  const woken = ready.length > 0 ? ready : watchers.map((role) => ({ role, reason }));
  if (woken.length === 0) return undefined;
  const isParallel = team.supervisor.mode === "sop" || woken.every(({ role }) => role.independent);
  return { ...together(isParallel ? woken : woken.slice(0, 1)), reason };
}

/** The rounds would bound nothing if the supervisor could go on calling the debaters afterwards. */
function unlessDebateIsOver(runtime: Runtime, ruling: Ruling): Ruling {
  const { team, run, env } = runtime;
  const [next = ""] = ruling.next;
  if (!run.debate || !ruling.byModel || !isDebater(team, next)) return ruling;
  const since = run.ended.findLast(({ role }) => role === next)?.start ?? 0;
  const woken = wokenRoles(runtime);
  if (env.state.peopleSeq > since || woken.some(({ role }) => role.name === next)) return ruling;
  const over = { next: [FINISH], reason: "The debate is over" };
  return { ...(woken.length > 0 ? together(woken.slice(0, 1)) : over), byModel: true };
}

/** What the supervisor is told when it chooses a speaker after a debate. */
export function afterDebate({ team, run }: Runtime): string | undefined {
  if (!team.debate || !run.debate) return undefined;
  return `The debate is over. Call on ${listOf(team.debate.roles)} only for something that a person has said since they spoke.`;
}

function situationOf(runtime: Runtime, callable: string[], passed: string[]): string {
  const { team } = runtime;
  const closer = team.roles.find((role) => watchesDebate(team, role))?.name ?? FINISH;
  return [
    `A debate is under way, and these may still speak in it: ${callable.join(", ")}.`,
    passed.length > 0 && `${listOf(passed)} had a turn, and had nothing to add.`,
    "Call on the one who has most to answer: an objection to their view, a question put to them, " +
      "or evidence that may change their mind. Nobody needs a turn to applaud or to repeat themselves.",
    "Your reason is shown to the people, so name the point and whose it is. Give no instruction.",
    newInterjections(runtime).length > 0 &&
      "A person has just written. Call on whoever it bears on most, unless they want the debate to end.",
    `When no open point could still change the outcome, end the debate: choose ${closer}.`,
  ]
    .filter(Boolean)
    .join("\n");
}
