import { redactedForms } from "../../redaction/redact.ts";
import { withoutTags } from "../../team/text/redacted.ts";

/** What tokens are made of. Discord's have dots in them. */
const TOKEN_CHARACTER = /[\w.-]/;
const OPEN_TAG = /(?<=\[redacted):$/;
const HALF_A_CHARACTER = /[\ud800-\udbff]$/;

/**
 * What may be shown of a text that is still growing: redacted, and without an ending that more text
 * could turn into a secret. The result for a longer text starts with the result for a shorter one.
 */
export function safeSoFar(
  growing: string,
  secrets: string[],
  redact: (text: string) => string,
): string {
  const text = growing.replace(HALF_A_CHARACTER, "");
  // A short password is only known for one by the character after it.
  const forms = secrets.flatMap((secret) => [...redactedForms(secret), `:${secret}@`]);
  let end = text.length;
  for (let last = -1; end !== last; ) {
    last = end;
    end = startOfWordAt(text, end);
    for (const form of forms) end = startOfSecretAt(text, end, form);
  }
  return withoutTags(redact(text.slice(0, end))).replace(OPEN_TAG, "");
}

/** Moves a cut out of a word, and off the last one, which may go on. */
function startOfWordAt(text: string, cut: number): number {
  if (cut < text.length && !TOKEN_CHARACTER.test(text.charAt(cut))) return cut;
  let start = cut;
  while (TOKEN_CHARACTER.test(text.charAt(start - 1))) start--;
  return start;
}

/** Moves a cut out of the secret, or out of as much of it as has been written. */
function startOfSecretAt(text: string, cut: number, secret: string): number {
  for (let start = Math.max(0, cut - secret.length + 1); start < cut; start++) {
    if (text[start] === secret[0] && secret.startsWith(text.slice(start, start + secret.length)))
      return start;
  }
  return cut;
}
