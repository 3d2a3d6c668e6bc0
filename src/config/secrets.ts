import { linesOf } from "../team/log/scrub.ts";
import { escapeRegExp } from "../team/text/text.ts";

/** Takes API_KEY and Authorization, but not MAX_TOKENS, GIT_AUTHOR_NAME or KEYWORDS. */
const SECRET_NAME =
  /(token|key|auth|authorization|cookie|(^|[_-])(pat|pass|pwd?|pin|salt|dsn))($|[^a-z])|secret|passw|passphrase|credential/i;
const TOKEN_SHAPE = /\b(sk-|xox[a-z]-|xapp-|gh[pousr]_|github_pat_|tvly-)[\w-]{6,}/g;
/** Spares the example in our own advice, but only when that is all that stands before the host. */
const URL_USER = /(:\/\/)(?!USER:PASSWORD@(?![^\s/]*@))[^\s/]+@/g;
/** Shorter values are placeholders such as `none`, and hiding them would garble other text. */
const MIN_HIDDEN_LENGTH = 6;
/** Default passwords and other stand-ins, which code and prose are full of. */
const COMMON_WORDS = new Set(
  `admin administrator anonymous change-me change_me changeit changeme dashboard database default
  development disabled elastic elasticsearch example grafana keycloak lm-studio localhost mariadb
  minioadmin mongodb not-needed ollama optional password placeholder postgres postgresql production
  rabbitmq redacted required secret staging testing troupe undefined username wordpress 123456 12345678`.split(
    /\s+/,
  ),
);
const STAND_IN = /^(?:x+|\*+|\[\w+\]|<.*>|your[-_ ][a-z_ -]+|(?:application|text)\/[a-z+-]+)$/i;
/** What stands before a value that is assigned to a name, and what can follow the value. */
const ASSIGNED = /([\w-]+)\\?["']?\s*[=:]\s*\\?["'`]?$/;
const VALUE_END = /^[\s"'`,;&#)}\\\p{Cc}]?$/u;
const LONGEST_ASSIGNMENT = 80;
/** A shorter beginning, such as `https://`, is shared with much else. */
const SHORTEST_BEGINNING = 12;
/** What can stand between two lines of a secret: a line's end, and the next one's number or path. */
const BETWEEN_LINES = String.raw`[ \t\r]*\n[^\n]{0,300}?`;
/** Every key file of its kind has such lines: a PEM's first and last, and most fields of JSON. */
const PEM_BOUNDARY = /^-----[A-Z\d ]+-----$/;
const JSON_FIELD = /^"([\w-]+)" ?:/;

export const HIDDEN = "[hidden]";

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** The password and secret-looking query values of an address, as written and decoded. */
export function secretsInUrl(text: string): string[] {
  if (!URL.canParse(text)) return [];
  const url = new URL(text);
  // Git hosts take a token in the place of the user's name.
  const userToken = url.protocol.startsWith("http") ? url.username : "";
  const password = url.password || userToken;
  const query = [...url.searchParams].filter(([name]) => isSecretName(name));
  return [
    password,
    percentDecoded(password),
    ...query.flatMap(([, value]) => [value, encodeURIComponent(value)]),
  ].filter(Boolean);
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** The secret-looking values in a list such as `authorization=Bearer%20abc,team=ops`. */
export function secretsInHeaders(list = ""): string[] {
  return list.split(",").flatMap((header) => {
    const [name = "", value = ""] = header.split(/=(.*)/);
    const credential = percentDecoded(value).trim().split(" ").at(-1);
    return credential && isSecretName(name) ? [credential] : [];
  });
}

/** As it is, in JSON, in an address or a form, in a file read byte by byte, and in base64. */
function spellingsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const inJson = JSON.stringify(secret).slice(1, -1);
  const inUrl = encodeURIComponent(secret.toWellFormed());
  // What precedes it, such as a user's name in Basic authentication, shifts it by 0, 1 or 2 bytes.
  const inBase64 = [0, 1, 2].map((shift) =>
    Buffer.concat([Buffer.alloc(shift), bytes])
      .toString("base64")
      .slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3)),
  );
  return [
    secret,
    inJson,
    inJson.replaceAll("/", "\\/"),
    JSON.stringify(inJson).slice(1, -1),
    inUrl,
    inUrl.replace(/%\w\w/g, (code) => code.toLowerCase()),
    new URLSearchParams({ "": secret }).toString().slice(1),
    bytes.toString("latin1"),
    Buffer.from(inJson).toString("latin1"),
    ...inBase64,
  ];
}

/** Such a value is met in any project, so meeting it there gives nothing away. */
export function isCommonValue(secret: string): boolean {
  return (
    secret.length < MIN_HIDDEN_LENGTH ||
    COMMON_WORDS.has(secret.toLowerCase()) ||
    STAND_IN.test(secret)
  );
}

function isHiddenAnywhere(secret: string, shortest: number): boolean {
  return secret.length >= shortest && !isCommonValue(secret);
}

function isBoilerplate(line: string): boolean {
  const field = JSON_FIELD.exec(line)?.[1];
  return field ? !isSecretName(field) || /_ur[il]$/.test(field) : PEM_BOUNDARY.test(line);
}

/** The texts that a finder looks for. Tools show a file line by line, so a secret's lines are among them. */
export function hiddenFormsOf(secret: string, shortest: number): string[] {
  if (!isHiddenAnywhere(secret, shortest)) return secret ? [secret] : [];
  const lines = linesOf([secret]).filter(
    (line) => isHiddenAnywhere(line, shortest) && !isBoilerplate(line),
  );
  return [...new Set([...spellingsOf(secret), ...lines])];
}

/** Lines that are too short to be hidden by themselves count where they all follow each other. */
function linesInOrder(secret: string, shortest: number): RegExp[] {
  const lines = secret
    .trim()
    .split("\n")
    .map((line) => line.trim());
  if (lines.length < 2 || lines.every((line) => isHiddenAnywhere(line, shortest))) return [];
  // A blank line ends in no space, so that there is only one way to match it.
  const groups = lines.map((line) => (line ? `(${escapeRegExp(line)})` : String.raw`(?<![ \t\r])`));
  return [new RegExp(groups.join(BETWEEN_LINES), "dg")];
}

export type Span = [start: number, end: number];

/** Finds every spelling of the secrets. A short or common one counts only where it is used as a password. */
export function createFinder(
  secrets: Iterable<string>,
  shortest: number,
): (text: string) => Span[] {
  const countsAnywhere = new Map<string, boolean>();
  const sequences: RegExp[] = [];
  for (const secret of secrets) {
    const anywhere = isHiddenAnywhere(secret, shortest);
    if (anywhere) sequences.push(...linesInOrder(secret, shortest));
    for (const form of hiddenFormsOf(secret, shortest)) {
      countsAnywhere.set(form, anywhere || (countsAnywhere.get(form) ?? false));
    }
  }
  return (text) => {
    const spans: Span[] = [];
    const hasClippedLines = text.includes("…");
    for (const [form, anywhere] of countsAnywhere) {
      if (anywhere && hasClippedLines) findClipped(text, form, spans);
      for (let at = text.indexOf(form); at >= 0; at = text.indexOf(form, at + form.length)) {
        if (anywhere || isUsedAsPassword(text, at, form)) spans.push([at, at + form.length]);
      }
    }
    for (const sequence of sequences) {
      for (const { indices } of text.matchAll(sequence)) {
        spans.push(...(indices?.slice(1) ?? []).filter((span) => span !== undefined));
      }
    }
    return spans;
  };
}

/** Tools end a long line with `…`, which may fall inside a secret. */
function findClipped(text: string, form: string, spans: Span[]): void {
  const beginning = form.slice(0, SHORTEST_BEGINNING);
  for (let at = text.indexOf(beginning), end = 0; at >= 0; at = text.indexOf(beginning, end)) {
    end = at + beginning.length;
    while (end - at < form.length && text[end] === form[end - at]) end++;
    if (text[end] === "…") spans.push([at, end]);
  }
}

function isUsedAsPassword(text: string, at: number, secret: string): boolean {
  const next = text.charAt(at + secret.length);
  if (next === "@") return text[at - 1] === ":";
  if (!VALUE_END.test(next)) return false;
  const before = text.slice(Math.max(0, at - LONGEST_ASSIGNMENT), at);
  const name = (/[=:]\s*\\?["'`]?$/.test(before) && ASSIGNED.exec(before)?.[1]) || "";
  // Code is full of `password=password` and `key: true`, so a common value needs a variable's capitals.
  return isSecretName(name) && (name === name.toUpperCase() || !isCommonValue(secret));
}

/** Replaces each span. Spans that overlap are replaced as one. */
export function replaceSpans(
  text: string,
  spans: Span[],
  replacement: (hidden: string) => string,
): string {
  const merged: Span[] = [];
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    const last = merged.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  let [result, done] = ["", 0];
  for (const [start, end] of merged) {
    result += text.slice(done, start) + replacement(text.slice(start, end));
    done = end;
  }
  return result + text.slice(done);
}

/**
 * For messages about settings: hides the known secrets, and whatever looks like a token that was put
 * in the wrong place. That would garble people's code, so threads have `createRedactor`.
 */
export function hideSecrets(text: string, secrets: Iterable<string>): string {
  const spans = createFinder(secrets, MIN_HIDDEN_LENGTH)(text);
  return replaceSpans(text, spans, () => HIDDEN)
    .replace(TOKEN_SHAPE, HIDDEN)
    .replace(URL_USER, `$1${HIDDEN}@`);
}
