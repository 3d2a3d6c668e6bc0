import { type HintPlace, howTo } from "../../delivery/render/how-to.ts";
import type { IncomingMessage } from "../../ports/chat.ts";
import type { Event } from "../../team/log/events.ts";
import { currentRun, type Run } from "../../team/log/state.ts";
import { formatCap } from "../../team/spend.ts";
import { usableRepos, usableTeams } from "../access/offers.ts";
import { savedTeams } from "../channel/saved-teams.ts";
import { isForBot, opensWithPerson, withNames } from "../parsing/mentions.ts";
import { findNearOptions } from "../parsing/near-options.ts";
import { type Options, parseOptions } from "../parsing/options.ts";
import { Refusal } from "../refusal.ts";
import { usualCap } from "../runs/budget.ts";
import { notice, type ThreadContext } from "../runs/context.ts";
import { isAfterWork } from "../wrap-up.ts";

const MID_RUN_OPTIONS =
  "Options only count at the start of a run, so I have not passed that on. Send it again without " +
  "them, use `budget 5` to change the cap, or `finish` this run first.";

interface Task {
  options: Options;
  task: string;
  hints: Event[];
}

/** Splits a message into its options and its task. One that is in doubt is refused, since it would cost money. */
export async function readOptions(
  context: ThreadContext,
  incoming: IncomingMessage,
  body: string,
  namesRole: boolean,
): Promise<Task> {
  const { host, state } = context;
  const run = currentRun(state);
  const isMidRun = run !== undefined && !isAfterWork(run);
  const mentioned = isForBot(incoming);
  const exact = mentioned ? parseOptions(body) : { options: {}, task: body };
  if (isMidRun && Object.keys(exact.options).length > 0) throw new Refusal(MID_RUN_OPTIONS);
  const askers = [state.changesFrom?.id, state.muted ? undefined : run?.starter.id];
  const isForTeam =
    mentioned ||
    namesRole ||
    (askers.includes(incoming.author.id) && !opensWithPerson(incoming.text));
  if (incoming.isLiteral || !isForTeam) return { ...exact, hints: [] };

  const teams = [
    ...usableTeams(host),
    ...(isMidRun ? [] : await savedTeams(host, incoming.address)),
  ];
  const near = findNearOptions(exact.task, {
    teams: teams.map(({ name }) => name),
    repos: usableRepos(host, incoming.address.channel),
    capUsd: isMidRun ? run.capUsd : usualCap(host, state).capUsd,
  });
  if (isMidRun)
    return { ...exact, hints: capHints(host.chat, run, { ...near.options, ...near.doubts }) };
  // Where an option was given properly, the same name in the task is only words.
  const isNew = ([name]: [string, string]): boolean => !(name in exact.options);
  const plain = Object.entries(near.options);
  const doubts = [...(mentioned ? [] : plain), ...Object.entries(near.doubts)].filter(isNew);
  if (doubts.length > 0) {
    const meant = { ...exact.options, ...near.options, ...Object.fromEntries(doubts) };
    throw new Refusal(askAbout(host.chat, meant, incoming));
  }
  const task = plain.length > 0 && plain.every(isNew) ? near.task : exact.task;
  return { options: { ...near.options, ...exact.options }, task, hints: [] };
}

function askAbout(place: HintPlace, meant: Options, incoming: IncomingMessage): string {
  const options = Object.entries(meant).map(([name, value]) => `${name}=${value}`);
  const lead = withNames(options.join(" "), incoming).replaceAll("`", "");
  return (
    `Did you mean the option \`${lead}\`? I have started nothing. If so, ${howTo(place, `\`${lead}\``)} first ` +
    "and the task after it. If those words are part of the task, put them in a code block."
  );
}

function capHints(place: HintPlace, { capUsd }: Run, { budget }: Options): Event[] {
  if (budget === undefined) return [];
  const advice = `To change it, ${howTo(place, `\`budget ${budget}\``)} alone.`;
  return [notice(`The cap is still ${formatCap(capUsd)}. ${advice}`)];
}
