export * from "../bots/library/index.ts";
export { fromLangChain } from "../models/langchain/index.ts";
export type { RunResult } from "./local-thread.ts";
export { Team } from "./team.ts";
