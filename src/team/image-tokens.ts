import type { Image } from "./model.ts";

/** These scale a large image down, so none takes more than this. */
const SCALED: [RegExp, number][] = [
  // Eight tiles at 5,667 tokens, and 2,833 for the whole.
  [/gpt-4o-mini/, 48_200],
  // 1,536 patches, at up to 2.46 tokens each.
  [/gpt-4|gpt-5(\.[0-3])?(-|$)|(^|\/)o[134](-|$)/, 3800],
  [/claude/, 5000],
  // 258 tokens a tile, and a long, narrow image has the most tiles.
  [/gemini/, 7500],
];

/** The highest limit that we know of among open models, which is Qwen's. */
const LEAST_ELSEWHERE = 16_400;

/** The most input tokens that a model of this name is billed for the image. */
export function mostImageTokens(model: string, _image: Image): number {
  const name = model.toLowerCase();
  const scaled = SCALED.find(([family]) => family.test(name));
  if (scaled) return scaled[1];
  return LEAST_ELSEWHERE;
}
