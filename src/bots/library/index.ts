/** What a team is written with. The package exports all of it as `troupe`. */
export type {
  ActionContext,
  ActionResult,
  AskOptions,
  Attachment,
  Channel,
  DocumentSchema,
  HandOff,
  TeamOffer,
} from "../../team/action-context.ts";
export type { Action, Role, RoleInput, TeamDefinition } from "../../team/definitions.ts";
export { defineAction, defineRole } from "../../team/definitions.ts";
export { FINISH, HUMAN } from "../../team/log/events.ts";
export { HUMAN_MESSAGE, type Message, USER_REQUIREMENT } from "../../team/message.ts";
export type { Model, ModelReply, ModelRequest } from "../../team/model.ts";
export { ModelError } from "../../team/model.ts";
export { defineTeam } from "../../team/teams/team-faults.ts";
export { parseCode } from "../../team/text/code-blocks.ts";
export type { Tool, ToolResult } from "../../team/tool.ts";
export { MalformedDocument } from "../../team/turn/submit.ts";
export {
  askForReport,
  askForReview,
  type Report,
  type Review,
} from "../../team/turn/turn-results.ts";
export { changesOf } from "./quotes.ts";
export { type Findings, runTrial } from "./trial.ts";
export { concludeReview, quoteFindings } from "./verdict.ts";
