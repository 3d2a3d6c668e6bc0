/** Removing a routine, and turning a paused one back on. */

import { respell } from "../../../config/spelling.ts";
import { escapeMarkdown } from "../../../delivery/render/escape.ts";
import type { Asker } from "../../access/lookups.ts";
import { maySetDefaults } from "../../access/policy.ts";
import type { Host } from "../../host.ts";
import { quoted, Refusal } from "../../refusal.ts";
import { nameOf } from "./describe.ts";
import {
  changeProgress,
  changeRoutines,
  progressOf,
  type Routine,
  removeRoutines,
  routinesIn,
  wakeRoutine,
} from "./routine.ts";

/** By its name, or by its id from a button. It is its creator's, and that of whoever sets the channel's defaults. */
async function findOwn(
  host: Host,
  typed: string,
  { author, visitor, check }: Asker,
): Promise<Routine> {
  const all = await routinesIn(host, visitor.channel);
  const names = all.map(({ name }) => name);
  const routine = all.find(({ id, name }) => id === typed || name === respell(typed, names));
  if (!routine) {
    const choices =
      all.length > 0 ? `Choose one of ${names.map(escapeMarkdown).join(", ")}.` : "It has none.";
    throw new Refusal(
      `${typed ? `This channel has no routine called ${quoted(typed)}.` : "Which of this channel's routines?"} ${choices}`,
    );
  }
  if (routine.creator?.person.id === author.id || (await check(maySetDefaults))) return routine;
  const maker = routine.creator ? `${escapeMarkdown(routine.creator.person.name)} or ` : "";
  throw new Refusal(`Only ${maker}an admin can change this routine.`);
}

export async function forgetRoutine(host: Host, typed: string, asker: Asker): Promise<string> {
  const { store, chat } = host;
  const key = `routine-forgotten:${chat.platform}:${asker.visitor.channel}`;
  // A crash before the answer is logged repeats the command, with the routine gone.
  const done = await store.values.get<{ by: string; id: string; text: string }>(key);
  if (done?.by === asker.id) {
    await removeRoutines(host, asker.visitor.channel, ({ id }) => id === done.id);
    return done.text;
  }
  const routine = await findOwn(host, typed, asker);
  if (!routine.creator)
    throw new Refusal(
      `${nameOf(routine)} is written in the settings, under \`routines\`. The operator can remove it there.`,
    );
  await store.values.set(key, {
    by: asker.id,
    id: routine.id,
    text: `${nameOf(routine)} is removed.`,
  });
  return forgetRoutine(host, typed, asker);
}

/** Whoever turns it on pays for it from then on, since its creator may have lost access. */
export async function resumeRoutine(host: Host, typed: string, asker: Asker): Promise<string> {
  const routine = await findOwn(host, typed, asker);
  if (!(await progressOf(host, routine)).pause) return `${nameOf(routine)} is on.`;
  const creator = { person: asker.author, visitor: { ...asker.visitor, groups: undefined } };
  if (routine.creator)
    await changeRoutines(host, routine.channel, (all) =>
      all.map((each) => (each.id === routine.id ? { ...each, creator } : each)),
    );
  await changeProgress(host, routine, (progress) => {
    Object.assign(progress, {
      pause: undefined,
      failures: 0,
      since: Math.max(progress.since, Date.now()),
    });
  });
  await wakeRoutine(host, routine);
  const payer = routine.creator
    ? `, and spends ${escapeMarkdown(asker.author.name)}'s daily cap`
    : "";
  return `${nameOf(routine)} is on again${payer}.`;
}
