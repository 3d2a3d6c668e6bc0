export const REDACTED = "[redacted]";

/** Stands for hidden text that the workspace's tools put back. Its tag says which. */
export const PLACEHOLDER = /\[redacted:([0-9a-f]{8})\]/g;

/** Tags are for roles. People read the plain word. */
export function withoutTags(text: string): string {
  return text.replace(PLACEHOLDER, REDACTED);
}
