import { escapeRegExp } from "../../team/text/text.ts";

const NEGATED = "(?<!(?:n['’]t|not|never|without|no need to) )";
const FILLER =
  "(?:(?:in|the|latest|newest|current|new|recent|upstream|changes|commits|from|on|of|with) )*";

/** Whether a request asks for the base branch to be merged in. */
export function asksForBase(task: string, branch: string): boolean {
  const base = `${FILLER}\`?(?:origin/)?(?:${escapeRegExp(branch)}|base(?: branch)?|default branch|upstream)\`?(?![\\w/(-]|\\.\\w)`;
  const forms = [
    `(?:merg(?:e|ing)|pull|pick up|(?:bring|take) in) ${base}`,
    `(?:rebase|sync|catch(?: \\w+){0,2} up|up[ -]to[ -]date|in step|(?:update|refresh) (?:it|(?:the|this|your) (?:branch|pr|pull request)))(?: \\w+){0,3} (?:on|onto|with|from|against|to) ${base}`,
    `(?:is|['’]s|are) behind ${base}`,
    "(?:rebase(?: it| this)?|update (?:the|this|your) branch)(?:,? please)?\\s*(?:[.!?,]|$| and )",
  ];
  return new RegExp(`${NEGATED}\\b(?:${forms.join("|")})`, "i").test(task);
}
