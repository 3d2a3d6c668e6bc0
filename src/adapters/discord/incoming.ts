import { type APIMessage, type APIUser, MessageType, Routes } from "discord.js";
import {
  BOT_MENTION,
  type IncomingMessage,
  type IncomingText,
  type Origin,
  type RemoteFile,
} from "../../ports/chat.ts";
import type { Person } from "../../team/message.ts";
import { outsideCode } from "../markdown/inline-code.ts";
import { ifAny, withPlainMentions } from "../shared/quoted.ts";
import { remoteFile } from "./download.ts";
import { attempt, isFault } from "./errors.ts";
import type { Member } from "./members.ts";
import { READING, timeOf } from "./pages.ts";
import { addressOf, type Place } from "./places.ts";
import type { Session } from "./session.ts";
import { lines, shownBeside } from "./shown.ts";

interface Membership {
  member?: Member | undefined;
}

type NamedUser = APIUser & Membership;

const MARKUP = /<(@!?|@&|#)(\d+)>|<a?(:\w+:)\d+>/g;
/** Someone who types our stand-in for the bot has not mentioned it. */
const NOT_THE_BOT = "<@\u200bbot>";

/** Other types are notices, such as a pin. An app's answer to a command has that command's type. */
const POSTED: (MessageType | undefined)[] = [
  MessageType.Default,
  MessageType.Reply,
  MessageType.ChatInputCommand,
  MessageType.ContextMenuCommand,
];

export function isFromPerson(message: APIMessage): boolean {
  const isWritten = message.type === MessageType.Default || message.type === MessageType.Reply;
  // An update that adds a link's preview can come without an author.
  const author: APIUser | undefined = message.author;
  return isWritten && author !== undefined && !author.bot && !author.system && !message.webhook_id;
}

/** Whether a person or another app wrote it. */
export function isFromOthers(session: Session, message: APIMessage): boolean {
  const { author, webhook_id, application_id, type } = message as Partial<APIMessage>;
  if (isFromPerson(message)) return true;
  if (!author || !(author.bot || webhook_id) || !POSTED.includes(type)) return false;
  const isOurs = author.id === session.botId || application_id === session.applicationId;
  return !isOurs && !session.accounts.withId(author.id);
}

export function toPerson(user: NamedUser): Person {
  return { id: user.id, name: user.member?.nick ?? user.global_name ?? user.username };
}

export function originOf({ guildId }: Place, member: Member | undefined): Origin {
  return guildId ? { server: guildId, ...(member && { groups: member.roles }) } : {};
}

export async function toIncomingMessage(
  session: Session,
  place: Place,
  message: APIMessage & Membership,
): Promise<IncomingMessage> {
  const { edited_timestamp: edited, webhook_id, application_id } = message;
  const author = toPerson({ ...message.author, member: message.member });
  const ids = [...new Set([author.id, webhook_id, application_id])].filter((id) => id != null);
  const isApp = !isFromPerson(message);
  const answered = await answeredBy(session, place, message);
  return {
    kind: "message",
    id: message.id,
    origin: originOf(place, message.member),
    at: timeOf(message.id),
    ...(edited ? { editedAt: Date.parse(edited) } : {}),
    address: addressOf(place, message.id),
    topLevel: place.kind === "channel",
    direct: place.kind === "direct",
    author,
    ...(isApp && { app: { ids } }),
    ...(answered && { repliesTo: await toIncomingMessage(session, place, answered) }),
    ...(await readContent(session, place, message, isApp ? author.name : undefined)),
  };
}

/** In a thread, the team has the earlier messages anyway. The answered one's own reference is not followed. */
async function answeredBy(
  session: Session,
  place: Place,
  message: APIMessage,
): Promise<APIMessage | undefined> {
  const { type, message_reference: reference, referenced_message: given } = message;
  const id = type === MessageType.Reply && place.kind !== "thread" && reference?.message_id;
  if (!id || !isFromPerson(message)) return undefined;
  // Null means deleted, and left out means that Discord did not look.
  const isWanted = given === undefined && /<@[!&]?\d/.test(message.content);
  const found = isWanted ? await readMessage(session, place.id, id) : given;
  if (!found || !isFromOthers(session, found)) return undefined;
  return { ...found, message_reference: undefined };
}

/** Undefined when it is deleted, or the bot may not read back there. */
async function readMessage(
  { rest }: Session,
  channel: string,
  id: string,
): Promise<APIMessage | undefined> {
  try {
    return (await attempt(READING, () =>
      rest.get(Routes.channelMessage(channel, id)),
    )) as APIMessage;
  } catch (error) {
    if (isFault(error, "busy")) throw error;
    return undefined;
  }
}

/** The title of the forum post that a message opens counts among its words. */
async function readContent(
  session: Session,
  place: Place,
  message: APIMessage,
  app: string | undefined,
): Promise<IncomingText & { files: RemoteFile[] }> {
  const { content, message_snapshots: forwards = [] } = message;
  const beside = shownBeside(message);
  const title = place.isForumPost && message.id === place.id ? `Post title: ${place.name}` : "";
  const whole = lines(title, content, ...beside.quoted.map(({ text }) => text));
  const parts =
    app === undefined ? beside.quoted : [{ source: `a post by the app ${app}`, text: whole }];
  const users = [message, ...forwards.map((each) => each.message)].flatMap(
    (each) => each.mentions ?? [],
  );
  const quoted = await Promise.all(
    parts.map(async ({ source, text }) => ({
      source,
      text: withPlainMentions(await readText(session, place, text, users)),
    })),
  );
  const files = beside.files.map((file) => remoteFile(message, file));
  const rest = { files, ...ifAny(quoted, beside.unread) };
  if (app !== undefined) return { text: "", mentions: [], ...rest };
  const { text, mentions } = await readText(session, place, content, message.mentions);
  return {
    text: `${text}\n\n${title.replaceAll(BOT_MENTION, NOT_THE_BOT)}`.trim(),
    mentions,
    ...rest,
  };
}

/** Only what is written counts as a mention, so neither @everyone nor a reply's ping does. */
export async function readText(
  session: Session,
  place: Place,
  content: string,
  users: NamedUser[] = [],
): Promise<IncomingText> {
  const { botId, accounts, servers, places } = session;
  const { guildId } = place;
  const server = guildId && /<(@&|#)\d/.test(content) ? await servers.get(guildId) : undefined;
  const mentions = new Map<string, Person>();

  const asOurs = (id: string): string | undefined => {
    if (id === botId) return BOT_MENTION;
    const roleName = accounts.withId(id)?.name;
    return roleName && `@${roleName}`;
  };
  const asPerson = (id: string): string => {
    const user = users.find((candidate) => candidate.id === id);
    mentions.set(id, user ? toPerson(user) : { id, name: id });
    return `<@${id}>`;
  };
  const asRole = (id: string): string => {
    const role = server?.roles.get(id);
    // The picker often offers a bot's role of the same name in place of the bot.
    return asOurs(role?.botId ?? "") ?? `@${role?.name ?? "unknown-role"}`;
  };
  const asChannel = (id: string): string => {
    const thread = places.peek(id);
    const isHere = server && thread?.guildId === server.id && !thread.isPrivate;
    const name = server?.channels.get(id)?.name ?? (isHere ? thread.name : undefined);
    return name ? `#${name}` : `<#${id}>`;
  };
  const translate = (_markup: string, sigil: string, id: string, emoji?: string): string => {
    if (emoji) return emoji;
    if (sigil === "#") return asChannel(id);
    return sigil === "@&" ? asRole(id) : (asOurs(id) ?? asPerson(id));
  };

  const written = content.replaceAll(BOT_MENTION, NOT_THE_BOT);
  const text = outsideCode(written, (prose) => prose.replace(MARKUP, translate));
  return { text, mentions: [...mentions.values()] };
}
