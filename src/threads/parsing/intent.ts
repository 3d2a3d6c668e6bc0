import { AGREEMENT, praiseIn } from "./praise.ts";

/** What a reply to a finished run evidently is. Only the evident is decided here, to save a model call. */
export type Intent = "request" | "thanks" | "question" | "acceptance" | "unclear";

/** Enough to hold a reply's opening, and short enough for any pattern. */
const OPENING_LENGTH = 200;

const LEAD = "(?:(?:ok|okay|yes|yep|sure|great|thanks|now|then|and|also|so|but|just|hey|hi)\\W+)*";
const VERB =
  "(?:add|fix|change|remove|delete|rename|update|implement|replace|revert|undo|refactor|apply)";
const OBJECT = "(?:it|this|that|them|these|those|the|an?|another|all|both)";
const GO_AHEAD = "(?:go ahead|go for it|do it|do that|please do)\\W*(?:please\\W*)?$";

const ORDER = new RegExp(`^${LEAD}(?:${VERB} ${OBJECT}\\b|please ${VERB} (?!me|us)|${GO_AHEAD})`);
const POLITE_ORDER = new RegExp(
  `^${LEAD}(?:can|could|would|will) you (?:please |also |just )*(?:${VERB} (?!me\\b|us\\b)|make (?:it|them) )`,
);
const QUESTION = new RegExp(
  `^${LEAD}(?:why|what|how|which|who|where|when|is|are|was|were|does|did|do (?:you|we|i|they)|(?:please )?(?:explain|tell me))\\b`,
);
/** One role can answer with it, or else pass it on as a request, so the whole team need not start again. */
const FILE_WISH = new RegExp(
  `^${LEAD}(?:please )?(?:(?:give|send|show|get) (?:me|us|it|this|that|them)|attach|export|list|summari[sz]e)\\b`,
);

const AGREES = new RegExp(`^${LEAD}(?:i |we )?(?:${AGREEMENT})\\b`);
const ASKS_FOR_MORE = /\b(?:but|however|except|though|now|also|please)\b/;

const ASSENT = /^(?:(?:yes|yep|yeah|sure|ok|okay|please|do|thanks)\b[\s,.!]*)+$/;

/** `lastPost` is the team's, which a "yes" may accept. */
export function intentOf(text: string, lastPost = ""): Intent {
  const opening = text
    .slice(0, OPENING_LENGTH)
    .toLowerCase()
    .replace(/^[\s*_]+/, "");
  if (POLITE_ORDER.test(opening)) return "request";
  if (/[?？؟](?![\w=])|¿/.test(text) || QUESTION.test(opening)) return "question";
  if (ORDER.test(opening)) return "request";
  if (FILE_WISH.test(opening)) return "question";
  const isOffer = /\?[\s*_]*$/.test(lastPost.slice(-OPENING_LENGTH));
  const agrees =
    /\bplease\b/.test(opening) || (isOffer && /\b(?:ye[sp]|yeah|sure)\b/.test(opening));
  if (agrees && ASSENT.test(opening)) return "request";
  const praise = praiseIn(text);
  // "Sounds good" or 👍 may accept an offer.
  if (praise === "thanks" || (praise === "approval" && !isOffer)) return "thanks";
  return !isOffer && seemsToAccept(opening) ? "acceptance" : "unclear";
}

/** As in "Approved, I will tell the others". Only a role can tell whether the rest asks for work. */
function seemsToAccept(opening: string): boolean {
  const clauses = opening.split(/[,.!;:—–]\s|\n| - /);
  return (
    clauses.some((clause) => praiseIn(clause) === "approval" || AGREES.test(clause)) &&
    !clauses.some((clause) => ORDER.test(clause.trim()) || ASKS_FOR_MORE.test(clause))
  );
}
