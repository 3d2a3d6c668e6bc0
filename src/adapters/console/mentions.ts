import { BOT_MENTION, type IncomingText } from "../../ports/chat.ts";
import type { Person } from "../../team/message.ts";
import { escapeRegExp } from "../../team/text/text.ts";

export const BOT_NAME = "Troupe";

const CODE = /```[\s\S]*?(?:```|$)|`[^`\n]+`/;

/** Turns `@Troupe` and `@Name` into the neutral form. In code and in addresses they are only text. */
export function withMentions(typed: string, people: Person[]): IncomingText {
  const names = [BOT_NAME, ...people.map(({ name }) => name)].sort((a, b) => b.length - a.length);
  const mention = `(?<![\\p{L}\\p{N}/<])@(${names.map(escapeRegExp).join("|")})(?![\\p{L}\\p{N}_/-])`;
  const mentions = new Set<Person>();
  const text = typed.replace(
    new RegExp(`${CODE.source}|${mention}`, "giu"),
    (whole, name: string | undefined) => {
      const wanted = name?.toLowerCase();
      if (wanted === BOT_NAME.toLowerCase()) return BOT_MENTION;
      const person = people.find((each) => each.name.toLowerCase() === wanted);
      if (!person) return whole;
      mentions.add(person);
      return `<@${person.id}>`;
    },
  );
  return { text, mentions: [...mentions] };
}
