/** A name as a code span, which a backtick or a line break in it would end. */
export function fileName(name: string): string {
  return `\`${name.replace(/[`\p{Cc}]/gu, "?")}\``;
}
