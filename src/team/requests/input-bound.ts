import { imagesIn } from "../images.ts";
import type { ModelMessage, ModelRequest } from "../model.ts";
import { mostImageTokens } from "./image-tokens.ts";

/** For what a chat template puts before the first message and the reply. */
const REQUEST_FRAME = 256;
/** For a provider's hidden instructions on calling tools, or those of the text protocol. */
const TOOL_PREAMBLE = 1000;
/** For the markup around each message, call and tool, on any wire. */
const FRAME = 48;
/** Text may split into tokens differently where it has a new neighbour. */
const SEAM = 16;
/** A long line, or several short ones, so that no text has a great many pieces. */
const LINES = /(?:[^\n]{0,32}\n){1,64}|[^\n]+\n/g;

/** A request as lines of text, among the other things that it is billed for. */
export type Piece = string | { key: string; tokens: number };

/**
 * A token is at least one byte. The text is measured as JSON, which some templates write, and in
 * its compatibility form too, which some tokenizers read and which can be many times longer.
 */
export function mostTextTokens(text: string): number {
  const json = JSON.stringify(text);
  return Math.max(Buffer.byteLength(json), Buffer.byteLength(json.normalize("NFKC")));
}

export function piecesOf(model: string, request: ModelRequest): Piece[] {
  const { system, messages, tools = [], expectsCall } = request;
  const preamble = REQUEST_FRAME + (tools.length > 0 ? TOOL_PREAMBLE : 0);
  const images = messages.flatMap(imagesIn);
  const imageKeys = images.map(({ key, base64 }) => key || base64);
  const head: Piece[] = [
    framed([tools.length > 0, expectsCall === true], preamble),
    ...tools.map((tool) => framed(tool, FRAME)),
    // As one piece, since a server that refuses one image is sent none, and so has counted none.
    {
      key: JSON.stringify({ imageKeys }),
      tokens: images.reduce((sum, image) => sum + 2 * FRAME + mostImageTokens(model, image), 0),
    },
  ];
  const turns = messages.flatMap((message) => [[openingOf(message)], linesOf(message.text)]);
  return head.concat(linesOf(system), ...turns);
}

function linesOf(text: string): string[] {
  return `${text}\n`.match(LINES) ?? [];
}

/** All of a message but its text and images: ids, calls and replayed reasoning. */
function openingOf(message: ModelMessage): Piece {
  if (message.role === "user") return framed("user", FRAME);
  if (message.role === "tool") return framed(message.toolCallId, 2 * FRAME);
  const { toolCalls = [], echo } = message;
  return framed([toolCalls, echo], FRAME * (1 + toolCalls.length));
}

function framed(value: unknown, frame: number): Piece {
  // Text ends in a line break and JSON does not, so neither is mistaken for the other.
  const key = JSON.stringify(value);
  return { key, tokens: frame + mostTextTokens(key) };
}

export function keyOf(piece: Piece): string {
  return typeof piece === "string" ? piece : piece.key;
}

export function mostTokens(pieces: Piece[]): number {
  const lines = pieces.filter((piece) => typeof piece === "string");
  return pieces.reduce(
    (sum, piece) => (typeof piece === "string" ? sum : sum + piece.tokens),
    mostTextTokens(lines.join("")),
  );
}

/** No more than `mostTokens`, and known without reading the text. */
export function lengthOf(pieces: Piece[]): number {
  return pieces.reduce<number>(
    (sum, piece) => sum + (typeof piece === "string" ? piece.length : piece.tokens),
    0,
  );
}

/** The most tokens that `pieces` can have beyond an earlier request. Each piece of that is used once. */
export function mostTokensBeyond(earlier: string[], pieces: Piece[]): number {
  let start = 0;
  while (start < pieces.length && keyOf(pieces[start] ?? "") === earlier[start]) start++;
  const places = new Map<string, number[]>();
  for (let place = earlier.length - 1; place >= start; place--) {
    const key = earlier[place] ?? "";
    places.get(key)?.push(place) ?? places.set(key, [place]);
  }
  const used = new Set<number>();
  const firstUnused = (key: string): number | undefined => {
    let place = places.get(key)?.pop();
    while (place !== undefined && used.has(place)) place = places.get(key)?.pop();
    return place;
  };
  const added: Piece[] = [];
  let seams = 1;
  let next = start;
  for (const piece of pieces.slice(start)) {
    const key = keyOf(piece);
    const follows = earlier[next] === key && !used.has(next);
    // A short line, such as a brace, costs less as new text than the seam would.
    const place = follows ? next : key.length > SEAM ? firstUnused(key) : undefined;
    if (place === undefined) {
      added.push(piece);
      next = -1;
      continue;
    }
    if (!follows) seams++;
    used.add(place);
    next = place + 1;
  }
  return mostTokens(added) + seams * SEAM;
}
