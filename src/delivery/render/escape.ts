/** An underscore inside a word and the sign of a number mark nothing: `snake_case` and `-1` stay. */
const MARKUP =
  /[\\`*~|[\]<]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[#>]|^[+-](?!\d)|[.)](?<=^\d+.)(?= |$)/gu;

/** A name as Markdown that shows just that name, on one line. */
export function escapeMarkdown(name: string): string {
  return name.replace(/\s+/g, " ").replace(MARKUP, "\\$&");
}
