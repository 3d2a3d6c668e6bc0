import type { IncomingMessage } from "../../ports/chat.ts";
import type { Event, Notice } from "../../team/log/events.ts";
import { findMessage } from "../../team/log/state.ts";
import { describeError } from "../../team/util/errors.ts";
import { untilAborted } from "../../team/util/timing.ts";
import { isHeardApp } from "../access/apps.ts";
import { ifKnown, patientCheck, visitorOf } from "../access/lookups.ts";
import { isAdmitted } from "../access/policy.ts";
import { parseCommand } from "../commands/parse.ts";
import { deletedLately } from "../history/deletions.ts";
import { isAside, isForBot, withoutBot } from "../parsing/mentions.ts";
import { notice, quietly, type ThreadContext } from "../runs/context.ts";
import { readContent } from "./content.ts";

const MOST_LOOKED_AT = 500;
const HISTORY_LIMIT = 100;
const APP_POSTS_LIMIT = 20;
const MOST_LINES = 10;
/** Only the first and the newest messages of a history have their files fetched, so that the card is not kept waiting. */
const HISTORY_WITH_FILES = 10;
const TOO_LONG =
  "The team has not read all of this thread's earlier messages: it reads the newest " +
  `${HISTORY_LIMIT} by people and ${APP_POSTS_LIMIT} by apps.`;
const SOME_UNCHECKED =
  "The team has not read some of this thread's earlier messages: I could not check who wrote them.";

/** What other apps and people who are admitted wrote in the thread before the bot was called in. */
export function readHistory(context: ThreadContext, mention: IncomingMessage): Promise<Event[]> {
  return untilAborted(read(context, mention), context.signal).catch((error: unknown) => {
    if (!context.signal.aborted) throw error;
    return [
      notice(`The team has not read this thread's earlier messages: ${describeError(error)}`),
    ];
  });
}

async function read(context: ThreadContext, mention: IncomingMessage): Promise<Event[]> {
  const { host, held } = context;
  let history: IncomingMessage[];
  try {
    history = await host.chat.history(mention.address, mention.id, MOST_LOOKED_AT);
  } catch (error) {
    return [notice(`The team cannot read this thread's earlier messages: ${describeError(error)}`)];
  }
  const { heard, notices } = await whichAreHeard(context, history, mention);
  const byApps = heard.filter(({ app }) => app).slice(-APP_POSTS_LIMIT);
  const byPeople = heard.filter(({ app }) => !app).slice(-HISTORY_LIMIT);
  // The first says what the thread is about.
  const kept = new Set([heard[0], ...byApps, ...byPeople]);
  const readable = heard.filter((each) => kept.has(each));
  await held.adopt(readable.map(({ id }) => id));

  const events: Event[] = [];
  // One message at a time, or all of their files would be in memory at once.
  for (const [index, earlier] of readable.entries()) {
    const hasFiles = index === 0 || index >= readable.length - HISTORY_WITH_FILES;
    const shown = hasFiles ? earlier : withoutFiles(earlier);
    const content = await readContent(context, shown, withoutBot(earlier.text));
    events.push(quietly(content.message));
    notices.push(...content.notices);
  }
  if (readable.length < heard.length || history.length === MOST_LOOKED_AT)
    notices.unshift(notice(TOO_LONG));
  return [...events, ...asOne(notices)];
}

/**
 * The message that a reply answers, where that is outside the thread. Any number of threads may answer
 * it, so each keeps a copy.
 */
export async function readAnswered(
  context: ThreadContext,
  reply: IncomingMessage,
): Promise<Event[]> {
  if (!reply.repliesTo) return [];
  const { heard, notices } = await whichAreHeard(context, [reply.repliesTo], reply);
  const [answered] = heard;
  if (!answered) return notices;
  const content = await readContent(context, answered, withoutBot(answered.text));
  const copies = [answered.id];
  if ((await deletedLately(context.host))(copies)) return [];
  // With a time of writing, a comparison with the thread would take it for deleted.
  const copy = { ...content.message, copies, writtenAt: undefined };
  return [quietly(copy), ...content.notices];
}

/** Commands, asides and the words of those who are not admitted stay out, with no notice. */
async function whichAreHeard(
  context: ThreadContext,
  messages: IncomingMessage[],
  mention: IncomingMessage,
): Promise<{ heard: IncomingMessage[]; notices: Notice[] }> {
  const { host, state } = context;
  const said = messages.filter((earlier) => {
    const isCommand = isForBot(earlier) && parseCommand(withoutBot(earlier.text));
    return !isCommand && !isAside(earlier.text, earlier.direct) && !findMessage(state, earlier.id);
  });
  const admitted = await checkAuthors(
    context,
    said.filter(({ app }) => !app),
    mention,
  );
  return {
    heard: said.filter((each) =>
      each.app ? isHeardApp(host, each) : admitted.get(each.author.id),
    ),
    notices: [...admitted.values()].includes(undefined) ? [notice(SOME_UNCHECKED)] : [],
  };
}

function withoutFiles({ files, unread = [], ...message }: IncomingMessage): IncomingMessage {
  const names = files.map(({ name }) => `${name}: it is too far up the thread, so attach it again`);
  return { ...message, files: [], unread: [...unread, ...names] };
}

/** A long thread must not begin with a post for each thing that is left out. */
function asOne(notices: Notice[]): Notice[] {
  if (notices.length < 2) return notices;
  const lines = [...new Set(notices.map(({ text }) => text))];
  const more = lines.length > MOST_LINES ? [`And ${lines.length - MOST_LINES} more.`] : [];
  const quotes = [...new Set(notices.flatMap((each) => each.quotes ?? []))];
  return [notice([...lines.slice(0, MOST_LINES), ...more].join("\n"), { quotes })];
}

/** Whether each author is admitted, where that could be found out. */
async function checkAuthors(
  { host, signal }: ThreadContext,
  messages: IncomingMessage[],
  mention: IncomingMessage,
): Promise<Map<string, boolean | undefined>> {
  const { server, channel, direct } = visitorOf(mention, mention.address.channel);
  const admitted = new Map<string, boolean | undefined>([[mention.author.id, true]]);
  for (const earlier of messages) {
    if (admitted.has(earlier.author.id)) continue;
    const visitor = { ...visitorOf(earlier, channel), server, direct };
    admitted.set(visitor.user, await ifKnown(patientCheck(host, visitor, signal)(isAdmitted)));
  }
  return admitted;
}
