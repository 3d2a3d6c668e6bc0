import { closest, distance } from "fastest-levenshtein";

const MAX_QUOTED_LENGTH = 80;

function fold(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_-]/g, "");
}

/** The valid name that was meant, whatever the letter case: `base_url` is `baseUrl`. */
export function respell<Name extends string>(
  written: string,
  valid: readonly Name[],
): Name | undefined {
  return valid.find((name) => name === written) ?? speller(valid)(written);
}

/** `respell` for many names against one list. */
export function speller<Name extends string>(
  valid: readonly Name[],
): (written: string) => Name | undefined {
  const exact = new Map<string, Name>(valid.map((name) => [name, name]));
  const folded = new Map(valid.toReversed().map((name) => [fold(name), name]));
  return (written) => exact.get(written) ?? folded.get(fold(written));
}

/** The end of a message about a wrong name: the nearest valid one, then all of them. */
export function suggest(written: string, valid: readonly string[]): string {
  const choices = `Choose one of ${valid.join(", ")}.`;
  const folded = valid.map(fold);
  const wanted = fold(written).slice(0, MAX_QUOTED_LENGTH);
  const nearest = folded.length > 0 ? closest(wanted, folded) : undefined;
  if (!nearest || distance(wanted, nearest) > Math.max(2, wanted.length / 3)) return choices;
  return `Did you mean ${valid[folded.indexOf(nearest)]}? ${choices}`;
}

export function quote(text: string): string {
  // Cut between words, since half of a secret could no longer be recognised and hidden.
  const end = text.indexOf(" ", MAX_QUOTED_LENGTH);
  return JSON.stringify(end < 0 ? text : `${text.slice(0, end)}…`);
}
