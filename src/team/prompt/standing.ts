import type { Runtime } from "../runtime/runtime.ts";

/** What the channel's people have asked to be remembered, as a paragraph of a system prompt. */
export function standingOrders({ standing = [] }: Runtime): string {
  if (standing.length === 0) return "";
  return [
    "The people of this channel have left these standing instructions. Follow those that bear " +
      "on your work, unless a person in this thread says otherwise:",
    ...standing.map((text) => `- ${text.replaceAll("\n", "\n  ")}`),
  ].join("\n");
}
