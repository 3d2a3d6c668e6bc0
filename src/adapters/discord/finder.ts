import type { APIMessage } from "discord.js";
import { type Persona, type Post, type ThreadAddress, timeOfTopLevel } from "../../ports/chat.ts";
import { isFromPerson } from "./incoming.ts";
import { idBefore, pagesAfter, pagesBefore, warnIfUnreadable } from "./pages.ts";
import { answeredBy, BLANK, contentOf, isDraft, nonceOf, targetOf } from "./payload.ts";
import { webhookName } from "./persona.ts";
import type { Session } from "./session.ts";

/** A webhook's post bears no key, so a part is known by its author, its text and its files. */
export async function findCopies(
  session: Session,
  address: ThreadAddress,
  part: Post,
  { after, firstOnly = false }: { after: string | undefined; firstOnly?: boolean },
): Promise<string[]> {
  const isPart = await matcherFor(session, address, part);
  if (after === undefined && address.thread === address.channel) {
    // Here a message from before a person's latest one may belong to an earlier conversation.
    const latest = await latestIn(session, address);
    const since = latest.slice(latest.findLastIndex(isFromPerson) + 1);
    return since.filter(isPart).map(({ id }) => id);
  }
  const copies: string[] = [];
  for await (const page of pagesSince(session, address, targetOf(address, part), after)) {
    copies.push(...page.filter(isPart).map(({ id }) => id));
    if (firstOnly && copies.length > 0) break;
  }
  return copies;
}

export async function findDrafts(
  session: Session,
  address: ThreadAddress,
  persona: Persona,
  after: string | undefined,
): Promise<string[]> {
  const isByPersona = await authorMatcher(session, persona);
  const isUnbounded = after === undefined && address.thread === address.channel;
  const pages = isUnbounded
    ? [await latestIn(session, address)]
    : pagesSince(session, address, address.thread, after);
  const drafts: APIMessage[] = [];
  for await (const page of pages) {
    drafts.push(...page.filter((message) => isByPersona(message) && isDraft(message.content)));
  }
  return drafts.map(({ id }) => id);
}

/** Any webhook of the application counts: another process's, and one that has been deleted. */
export async function authorMatcher(
  session: Session,
  persona: Persona | undefined,
): Promise<(message: APIMessage) => boolean> {
  if (!persona) return () => false;
  const account = await session.accounts.of(persona);
  const name = essenceOf(webhookName(persona.name));
  return ({ author, webhook_id, application_id }) => {
    if (!webhook_id) return author.id === account?.id;
    return application_id === session.applicationId && essenceOf(author.username) === name;
  };
}

async function* pagesSince(
  session: Session,
  address: ThreadAddress,
  target: string,
  after: string | undefined,
): AsyncGenerator<APIMessage[]> {
  await warnIfUnreadable(session, address.channel);
  const since = timeOfTopLevel(address);
  // Nothing that belongs to a thread is older than it.
  yield* pagesAfter(session, target, after ?? (since ? idBefore(since) : address.thread));
}

/** One page, oldest first. */
async function latestIn(session: Session, { channel }: ThreadAddress): Promise<APIMessage[]> {
  await warnIfUnreadable(session, channel);
  const { value = [] } = await pagesBefore(session, channel, { mostPages: 1 }).next();
  return value.reverse();
}

async function matcherFor(
  session: Session,
  address: ThreadAddress,
  part: Post,
): Promise<(message: APIMessage) => boolean> {
  const isByPersona = await authorMatcher(session, part.persona);
  const plain = essenceOf(contentOf(part, "plain"));
  const prefixed = essenceOf(contentOf(part, "prefixed"));

  return (message) => {
    const { author, content, edited_timestamp: editedAt } = message;
    const isByApp = author.id === session.botId;
    if (!isByApp && !isByPersona(message)) return false;
    if (isDraft(content) || (content === BLANK && editedAt)) return false;
    // Discord seldom gives the nonce back, but when it does, that settles it.
    if (message.nonce) return message.nonce === nonceOf(address, part);
    const repliesTo = message.message_reference?.message_id;
    if (repliesTo && repliesTo !== answeredBy(address, part)) return false;
    const isSameText = essenceOf(content) === (isByApp ? prefixed : plain);
    return isSameText && hasFilesOf(message, part);
  };
}

/** Discord rewrites file names and strips images of their metadata, so a match of either name or size is enough. */
function hasFilesOf({ attachments }: APIMessage, { files = [] }: Post): boolean {
  const letters = (name: string): string => name.replace(/[^a-z0-9]/gi, "");
  return (
    attachments.length === files.length &&
    files.every(({ name, bytes }) =>
      attachments.some(
        ({ filename, size }) => size === bytes.length || letters(filename) === letters(name),
      ),
    )
  );
}

/** What is left of a text whatever Discord trims from it. */
function essenceOf(text: string): string {
  return text.replace(/[\s\p{C}\ufffd]|\ufe0f/gu, "");
}
