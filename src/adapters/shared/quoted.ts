import { BOT_MENTION, type IncomingText, type Quoted } from "../../ports/chat.ts";

/** For quoted material, in which a mention calls on nobody. */
export function withPlainMentions({ text, mentions }: IncomingText): string {
  return mentions.reduce(
    (plain, { id, name }) => plain.replaceAll(`<@${id}>`, () => `@${name}`),
    text.replaceAll(BOT_MENTION, "@Troupe"),
  );
}

export function ifAny(quoted: Quoted[], unread: string[]): Pick<IncomingText, "quoted" | "unread"> {
  return {
    ...(quoted.length > 0 && { quoted }),
    ...(unread.length > 0 && { unread: [...new Set(unread)] }),
  };
}
