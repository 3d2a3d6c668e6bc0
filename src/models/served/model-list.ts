import { isRecord } from "../../team/text/text.ts";
import type { Fields } from "../json.ts";

const MOST_LISTED = 12;
const NOT_FOR_CHAT =
  /embed|whisper|tts|audio|realtime|transcribe|image|dall-e|sora|veo|moderation|:batch$/i;
/** The names go into a thread, so one that could be markup is left out. */
const PLAIN_NAME = /^[\w.:/+~-]{1,100}$/;

function sharedStart(a: string, b: string): number {
  const differs = [...a].findIndex((letter, index) => letter !== b[index]);
  return differs < 0 ? a.length : differs;
}

/** A sentence on a server's answer to `/models`. The names most like `wanted` come first, then the newest. */
export function describeModels(answer: Fields, wanted: string): string {
  const names = (Array.isArray(answer.data) ? answer.data.filter(isRecord) : [])
    .toSorted((a, b) => Number(b.created ?? 0) - Number(a.created ?? 0))
    .map(({ id }) => String(id).replace(/^models\//, ""))
    .filter((name) => name !== wanted && PLAIN_NAME.test(name) && !NOT_FOR_CHAT.test(name));
  // Likeness stops at the family, or old versions of a retired model would crowd out its successors.
  const family = wanted.replace(/\d.*/, "");
  const listed = names
    .toSorted((a, b) => sharedStart(family, b) - sharedStart(family, a))
    .slice(0, MOST_LISTED)
    .map((name) => `\`${name}\``);
  if (listed.length === 0) return "";
  const more = names.length - listed.length;
  return `It serves ${listed.join(", ")}${more > 0 ? ` and ${more} more` : ""}.`;
}
