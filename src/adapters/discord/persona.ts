import { gemoji, nameToEmoji } from "gemoji";
import { shorten } from "../../team/text/text.ts";

const MAX_NAME_LENGTH = 80;
const MAX_ADDRESS_LENGTH = 2048;
const TWEMOJI = "https://cdn.jsdelivr.net/gh/jdecked/twemoji@15.1.0/assets/72x72";
const JOINER = "\u200d";
const EYE_IN_BUBBLE = "👁\u200d🗨";
// biome-ignore lint/complexity/useRegexLiterals: the compiler's target allows no `v` flag on a literal
const ONE_EMOJI = new RegExp("^\\p{RGI_Emoji}$", "v");

const withoutSelectors = (emoji: string): string => emoji.replaceAll("\ufe0f", "");
const FULLY_QUALIFIED = new Map(gemoji.map(({ emoji }) => [withoutSelectors(emoji), emoji]));

/** The nearest name that Discord lets a webhook's message bear. */
export function webhookName(name: string): string {
  const allowed = name
    .replaceAll("@", " at ")
    .replaceAll("#", "♯")
    .replaceAll(":", " -")
    .replaceAll("`", "'")
    .replace(/\s+/g, " ")
    .replace(/dis(?=cord)|cly(?=de)|every(?=one)|\bhe(?=re\b)/gi, "$&·");
  return shorten(allowed.trim(), MAX_NAME_LENGTH) || "Agent";
}

/** Undefined for an avatar that is neither an emoji, an emoji's name nor an image address. */
export function avatarAddress(avatar: string): string | undefined {
  const given = avatar.trim();
  if (/^https?:\/\//i.test(given)) {
    const address = URL.canParse(given) ? new URL(given).href : undefined;
    return address && address.length <= MAX_ADDRESS_LENGTH ? address : undefined;
  }
  const emoji = emojiNamed(given) ?? FULLY_QUALIFIED.get(withoutSelectors(given)) ?? given;
  return ONE_EMOJI.test(emoji) ? `${TWEMOJI}/${twemojiName(emoji)}.png` : undefined;
}

/** One team file serves both platforms, so Slack's spellings, such as :robot_face:, are tried too. */
function emojiNamed(avatar: string): string | undefined {
  const [, name] = /^:([\w+-]+):$/.exec(avatar.toLowerCase()) ?? [];
  if (!name) return undefined;
  const gendered = name.replace(/^male-/, "man-").replace(/^female-/, "woman-");
  const spellings = [name, name.replace(/_face$/, ""), gendered.replaceAll("-", "_")];
  const known = spellings.find((spelling) => Object.hasOwn(nameToEmoji, spelling));
  return known && nameToEmoji[known];
}

/** Twemoji's file names keep U+FE0F only in joined sequences, and there with one exception. */
function twemojiName(emoji: string): string {
  const bare = withoutSelectors(emoji);
  const spelt = emoji.includes(JOINER) && bare !== EYE_IN_BUBBLE ? emoji : bare;
  return [...spelt].map((character) => character.codePointAt(0)?.toString(16)).join("-");
}
