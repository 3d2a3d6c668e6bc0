import { usableTeams } from "../access/offers.ts";
import type { Host } from "../host.ts";

const REVIEW = "review";
const ASKS_FOR_REVIEW =
  /^(?:(?:please|can you|could you)\s+)*review:?\s+(?:(?:this|the|my|pr|pull request):?\s+)*(?:\S*https?:\/\/\S+\/pull\/\d|#\d|(?<=(?:pr|request)\s+)\d)/i;
const ASKS_FOR_MORE = /\b(?:and|then)\s+(?:fix|mend|address|resolve|update|merge)\b/i;

/** The team for a task such as "review LINK", which needs no planner to be understood. */
export function reviewTeamFor(host: Host, task: string): string | undefined {
  const isAsked = ASKS_FOR_REVIEW.test(task) && !ASKS_FOR_MORE.test(task);
  return isAsked && usableTeams(host).some(({ name }) => name === REVIEW) ? REVIEW : undefined;
}
