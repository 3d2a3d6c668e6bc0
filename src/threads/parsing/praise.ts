/** `approval` passes the work, `thanks` is only polite, and `assent` is a yes to whatever was asked. */
export type Praise = "approval" | "thanks" | "assent";

const LONGEST = 200;

const GOOD = "(?:(?:very|really|pretty|all) )?(?:good|great|fine|right|perfect|ok|okay)";
/** At a review it may be meant for a role's last suggestion, so it is no approval by itself. */
export const AGREEMENT = "agreed?|(?:let['’]?s|(?:we|i)(?:['’]ll| will)?) go with (?:this|that|it)";
/** Strongest first. Each is words, then signs. */
const PHRASES: [Praise, RegExp][] = [
  [
    "approval",
    phrases(
      `lgtm|sgtm|ap+rove?d?|ship it|good to (?:go|merge|ship)|all good|(?:looks?|sounds?|seems?) ${GOOD}|works for me|no (?:objections?|changes(?: needed)?)|accept(?:ed)?`,
      "👍|👌|✅|✔|🚀|:(?:\\+1|thumbsup|ok_hand|white_check_mark|heavy_check_mark|shipit|rocket):|\\+1",
    ),
  ],
  [
    "thanks",
    phrases(
      "thanks?|thx|ty|cheers|great|perfect|nice|awesome|cool|good|excellent|brilliant|well done|love it",
      "🙏|🎉|👏|🙌|💯|❤|🙂|😀|:(?:pray|tada|clap|raised_hands|100|heart|slightly_smiling_face|smile):|:\\)",
    ),
  ],
  [
    "assent",
    phrases(
      `yes|yep|yeah|sure|ok|okay|fine|go (?:ahead|on|for it)|do it|carry on|continue|${AGREEMENT}`,
      "🆗",
    ),
  ],
];
const FILLER = phrases(
  "i|we|you|a|lot|so|very|really|much|many|all|everyone|team|work|job|stuff|(?:to|by|from) me|(?:this|that|it)(?:['’]s| is)?|now|please",
  ":skin-tone-\\d:|\\p{Emoji_Modifier}|\\uFE0F",
);

function phrases(words: string, signs: string): RegExp {
  return new RegExp(`${signs}|\\b(?:${words})\\b`, "gu");
}

/** Undefined as soon as the text says anything more, as "Looks good, but…" does. */
export function praiseIn(text: string): Praise | undefined {
  if (text.length > LONGEST) return undefined;
  let rest = text
    .toLowerCase()
    .replace(/\*|(?<![a-z])_|_(?![a-z])/g, "")
    .replace(/\s+/g, " ");
  let praise: Praise | undefined;
  for (const [kind, pattern] of PHRASES) {
    const without = rest.replace(pattern, " ");
    if (without !== rest) praise ??= kind;
    rest = without;
  }
  return /^[\s,.!;。！"'“”`–—-]*$/.test(rest.replace(FILLER, "")) ? praise : undefined;
}
