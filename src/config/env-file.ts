import { parse } from "dotenv";
import { isSecretName, secretsInUrl } from "./secrets.ts";

/** Such a value may look random, but it only says which thing is meant. */
const IDENTIFYING_NAME =
  /(^|_)(host|domain|path|file|dir|(?<!key_)id|model|version|sha|commit)$|(public|publishable)_key/i;
/** Such a name only says something about a secret, as TOKEN_TTL does, or means another kind of key. */
const DESCRIBING_NAME =
  /(^|_)(url|uri|endpoint|name|user|username|type|mode|method|provider|algorithm|header|prefix|region|ttl|timeout|expiry|limit|length|size|enabled)$|(cache|sort|partition|routing|project)_key/i;
/** Also takes a line that is commented out, or written for another shell. */
const ASSIGNMENT = /^[\s#]*(?:export\s+|set\s+"?|\$env:)?([\w.-]+)\s*=(.*)/i;
/** In a connection string, a list of options or JSON. */
const INNER_PAIR = /(?<![\w-])([\w-]+)"?(?:=|: ?(?="))"?([^\s"';,&]+)/g;
/** As typed: a parser stops at a `/` or a `#` that should have been escaped. */
const URL_PASSWORD = /^[\w+.:-]{1,40}\/\/[^\s:/@]*:(\S+)@/;
const NO_SECRET =
  /^(true|false|yes|no|on|off|none|null|\d{0,3}|\$\{?[A-Z_]+\}?|~?\.*\/[a-z._/-]+)$/i;
const LONG_RUN = /[\w+/=.-]{20,}/g;
const CHANGE_OF_KIND = /[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g;
/** Names such as `claude-sonnet-4-5` and `Llama-3-8B-Q4_K_M` have fewer. */
const RANDOM_CHANGES = 5;

export function parseEnvFile(text: string): [name: string, value: string][] {
  // The library takes quadratic time over a run of blank lines.
  return Object.entries(
    parse(text.replace(/\s{1000,}/g, (run) => (run.includes("\n") ? "\n" : " "))),
  );
}

/** The values that look like secrets, by their name or their shape, whether or not they are in force. */
export function secretsInEnvFile(text: string): string[] {
  const pairs = [...parseEnvFile(text), ...text.split(/[\r\n]+/).flatMap(pairsOnLine)];
  return [...new Set(pairs.flatMap(([name, value]) => secretsIn(name, value)))];
}

function pairsOnLine(line: string): [string, string][] {
  const [, name, rest = ""] = ASSIGNMENT.exec(line.trim()) ?? [];
  if (!name) return [];
  // A shell keeps a `#` in the middle of a word, where the library sees a comment.
  const word = /^[^\s"'`#]+#\S+/.exec(rest.trim());
  const value = word?.[0] ?? parseEnvFile(`VALUE=${rest}`)[0]?.[1] ?? "";
  // It goes on below, and the library has read it whole.
  return /^["'`]/.test(value) ? [] : [[name, value]];
}

function secretsIn(name: string, value: string): string[] {
  const inner = [...value.matchAll(INNER_PAIR)].flatMap(([, key = "", each = ""]) =>
    isNamedSecret(key, each) ? [each] : [],
  );
  const isAddress = value.includes("://");
  const inAddress = isAddress ? [...secretsInUrl(value), URL_PASSWORD.exec(value)?.[1] ?? ""] : [];
  // An address is taken piece by piece, so that its host and its folders stay readable.
  const pieces = isAddress ? value.split("/").slice(3) : IDENTIFYING_NAME.test(name) ? [] : [value];
  const random = pieces.flatMap((piece) => piece.match(LONG_RUN) ?? []).filter(isRandom);
  const whole = isNamedSecret(name, value) ? [value] : [];
  return [...whole, ...inner, ...inAddress, ...random].filter(Boolean);
}

function isNamedSecret(name: string, value: string): boolean {
  const isAboutOne = IDENTIFYING_NAME.test(name) || DESCRIBING_NAME.test(name);
  return isSecretName(name) && !isAboutOne && !NO_SECRET.test(value);
}

function isRandom(run: string): boolean {
  return (run.match(CHANGE_OF_KIND)?.length ?? 0) >= RANDOM_CHANGES;
}
