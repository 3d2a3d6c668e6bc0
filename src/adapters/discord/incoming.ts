import { type APIMessage, type APIUser, MessageType } from "discord.js";
import {
  BOT_MENTION,
  type IncomingMessage,
  type IncomingText,
  type Origin,
} from "../../ports/chat.ts";
import type { Person } from "../../team/message.ts";
import { outsideCode } from "../markdown/inline-code.ts";
import { remoteFile } from "./download.ts";
import type { Member } from "./members.ts";
import { timeOf } from "./pages.ts";
import { addressOf, type Place } from "./places.ts";
import type { Session } from "./session.ts";

interface Membership {
  member?: Member | undefined;
}

type NamedUser = APIUser & Membership;

const MARKUP = /<(@!?|@&|#)(\d+)>|<a?(:\w+:)\d+>/g;
/** Someone who types our stand-in for the bot has not mentioned it. */
const NOT_THE_BOT = "<@\u200bbot>";

export function isFromPerson(message: APIMessage): boolean {
  const isWritten = message.type === MessageType.Default || message.type === MessageType.Reply;
  // An update that adds a link's preview can come without an author.
  const author: APIUser | undefined = message.author;
  return isWritten && author !== undefined && !author.bot && !author.system && !message.webhook_id;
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
  const { edited_timestamp: edited } = message;
  return {
    kind: "message",
    id: message.id,
    origin: originOf(place, message.member),
    at: timeOf(message.id),
    ...(edited ? { editedAt: Date.parse(edited) } : {}),
    address: addressOf(place, message.id),
    topLevel: place.kind === "channel",
    direct: place.kind === "direct",
    author: toPerson({ ...message.author, member: message.member }),
    files: (message.attachments ?? []).map((attachment) => remoteFile(message, attachment)),
    ...(await readMessageText(session, place, message)),
  };
}

/** A message's own words, then what it forwards, then the title of the forum post that it opens. */
export async function readMessageText(
  session: Session,
  place: Place,
  message: APIMessage,
): Promise<IncomingText> {
  const { text, mentions } = await readText(session, place, message.content, message.mentions);
  const forwarded = (message.message_snapshots ?? [])
    .filter((snapshot) => snapshot.message.content)
    .map((snapshot) => snapshot.message.content.replace(/^/gm, "> "));
  const title = place.isForumPost && message.id === place.id ? [`Post title: ${place.name}`] : [];
  const added = [...forwarded, ...title].map((part) => part.replaceAll(BOT_MENTION, NOT_THE_BOT));
  return { text: [text, ...added].join("\n\n").trim(), mentions };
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
