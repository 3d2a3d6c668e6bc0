import { imageDimensionsFromData } from "image-dimensions";
import type { Image } from "../model.ts";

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

/** Newer GPT models read an image at its full size. */
const PATCH_PIXELS = 32;
const TOKENS_PER_PATCH = 1.25;
const LEAST_ON_GPT = 3800;
/** The highest limit that we know of among open models, which is Qwen's. */
const LEAST_ELSEWHERE = 16_400;

/** The most input tokens that a model of this name is billed for the image. */
export function mostImageTokens(model: string, { base64 }: Image): number {
  const name = model.toLowerCase();
  const scaled = SCALED.find(([family]) => family.test(name));
  if (scaled) return scaled[1];
  const { width = 0, height = 0 } = imageDimensionsFromData(Buffer.from(base64, "base64")) ?? {};
  const patches = Math.ceil(width / PATCH_PIXELS) * Math.ceil(height / PATCH_PIXELS);
  const least = /gpt-[5-9]/.test(name) ? LEAST_ON_GPT : LEAST_ELSEWHERE;
  return Math.max(least, Math.ceil(patches * TOKENS_PER_PATCH));
}
