import type { IncomingMessage } from "../../ports/chat.ts";
import { BOT_MENTION, type IncomingText } from "../../ports/chat.ts";
import { currentRun, type ThreadState } from "../../team/log/state.ts";
import type { Message } from "../../team/message.ts";
import type { PinnedRole } from "../../team/teams/pinned-team.ts";

const PERSON_MENTION = /<@([^<>\s]+)>/g;

export function isForBot({ text, direct }: { text: string; direct: boolean }): boolean {
  return direct || text.includes(BOT_MENTION);
}

/** The text with no mention of the bot at either end. */
export function withoutBot(text: string): string {
  let rest = text.trim();
  while (rest.startsWith(BOT_MENTION))
    rest = rest.slice(BOT_MENTION.length).replace(/^[\s,:]+/, "");
  const last = rest.lastIndexOf(BOT_MENTION);
  if (last >= 0 && /^[\s.!?。]*$/.test(rest.slice(last + BOT_MENTION.length))) {
    rest = rest.slice(0, last).trimEnd().replace(/,$/, "");
  }
  return rest;
}

/** As roles read it: mentions become names. */
export function withNames(text: string, { mentions }: Pick<IncomingText, "mentions">): string {
  const people = new Map(mentions.map((person) => [person.id, person]));
  return text.replace(PERSON_MENTION, (token, id: string) => {
    if (token === BOT_MENTION) return "@Troupe";
    const person = people.get(id);
    return person ? `@${person.name}` : token;
  });
}

export function mentionedIds(text: string): string[] {
  return [...text.matchAll(PERSON_MENTION)].flatMap(([token, id]) =>
    id && token !== BOT_MENTION ? id : [],
  );
}

export function opensWithPerson(text: string): boolean {
  const start = text.trimStart();
  return /^<@[^<>\s]+>/.test(start) && !start.startsWith(BOT_MENTION);
}

export function isAside(text: string, direct = false): boolean {
  const body = withoutBot(text);
  if (!/^[*_(]*aside(?![\p{L}\p{N}])/iu.test(body)) return false;
  // Where no mention is needed, "Aside from that, …" is an ordinary sentence.
  return text.includes(BOT_MENTION) || (direct && !/^aside from\b/i.test(body));
}

interface Called {
  role: PinnedRole;
  /** Those that are named with it, as in `Alice and Bob, …`. */
  others: PinnedRole[];
  rest: string;
}

const BETWEEN_NAMES = /^[*_]*(?:,? (?:and|&) |, ?| (?=@))/i;

export function callsOf(called: Called | undefined): Pick<Message, "calls" | "alsoCalls"> {
  const others = called?.others.map(({ name }) => name);
  return { calls: called?.role.name, alsoCalls: others?.length ? others : undefined };
}

/** The role that a reply leads with, as in `@Bob …`, `Bob, …` or `Tester: …`, and what follows. */
export function calledRole(body: string, roles: PinnedRole[]): Called | undefined {
  const [, at = "", text = ""] = /^[*_]*(@?)(.*)$/s.exec(body.normalize()) ?? [];
  const labels = [
    ...roles.map((role) => ({ role, label: role.name })),
    ...roles.map((role) => ({ role, label: role.profile })),
  ].sort((a, b) => b.label.length - a.label.length);
  const ending = at ? /^[*_]*(?:\s*[,:，：?!]|\s|$)/ : /^[*_]*\s*[,:，：?]/;
  for (const { role, label } of labels) {
    const name = label.normalize();
    if (!name || text.slice(0, name.length).toLowerCase() !== name.toLowerCase()) continue;
    const after = text.slice(name.length);
    const joint = BETWEEN_NAMES.exec(after)?.[0];
    const colleagues = roles.filter((each) => each !== role);
    const more = joint && calledRole(after.slice(joint.length), colleagues);
    if (more) return { role, others: [more.role, ...more.others], rest: more.rest };
    const end = ending.exec(after);
    if (end) return { role, others: [], rest: after.slice(end[0].length).trim() };
  }
  return undefined;
}

export function isAddressed(state: ThreadState | undefined, message: IncomingMessage): boolean {
  if (isAside(message.text, message.direct)) return false;
  const roles = (state && currentRun(state)?.team.roles) ?? [];
  return isForBot(message) || calledRole(withoutBot(message.text), roles) !== undefined;
}
