/** What the built-in teams share beyond the library itself. The package exports it as `troupe/helpers`. */

export { isTestFile, subjectOf } from "../../code/test-files.ts";
export { DESCRIBE_CHANGE } from "../../team/branch.ts";
export { BUILT_IN_CAUSES } from "../../team/message.ts";
export { ANY, MOST_DESIGNED_ROLES, PLANNER, WEB_GROUPS } from "../../team/teams/planning.ts";
export { fenced, findCodeBlocks } from "../../team/text/code-blocks.ts";
export { quoteOutside } from "../../team/text/quote-outside.ts";
export {
  clip,
  findJsonObject,
  isRecord,
  listOf,
  oneLine,
  paragraphs,
  plural,
} from "../../team/text/text.ts";
export { IS_PASS, PASS } from "../../team/turn/debate-turn.ts";
export { nextField, textField, undoneField } from "../../team/turn/turn-results.ts";
export { REPRODUCTION_NAME } from "../../workspace/files/reserved-names.ts";
export type { Issue } from "../../workspace/github/issues.ts";
export { quote } from "../../workspace/sandbox/shell-words.ts";
export { named } from "../../workspace/trial/judge.ts";
export { causeOf, whyNoProof } from "../../workspace/trial/script-faults.ts";
export type { Patch, ScriptRun } from "../../workspace/trial/trial.ts";
export { hasMergedSince } from "./merges.ts";
export {
  type Browsing,
  browsing,
  checkPage,
  howToRun,
  opensFile,
  type PageCheck,
  undoneWithPage,
  withPage,
} from "./page.ts";
export { ONLY_TOOLS, promptWith, READING_TOOLS, REQUEST, WRITING_TOOLS } from "./prompts.ts";
export { quoteFiles } from "./quotes.ts";
export {
  type Briefing,
  briefingOf,
  dataOf,
  hasAsked,
  isAside,
  REPRODUCE,
  type Reproduction,
  reportOf,
  requestSeq,
  requestsOf,
  sincePeople,
} from "./thread.ts";
export {
  adopt,
  approvedBefore,
  currentPatch,
  findingsIn,
  isEmpty,
  latestFindings,
  passesOn,
} from "./trial.ts";
export {
  outputFiles,
  quoteFailures,
  reasonOf,
  recordFindings,
  STANDINGS,
  standingOf,
  VERDICT_RULES,
} from "./verdict.ts";
