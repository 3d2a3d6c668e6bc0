/** Tells an outage from a refusal, by what git, curl and ssh print. */
import { NO_ANSWER } from "../git/run-git.ts";

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join("|"), "i");

const STATUS = "(error:|HTTP|response|code) ";
const HANG = anyOf(NO_ANSWER, "too slow|timed out|not responding");
const DOWN = anyOf(
  `${STATUS}(408|429|5\\d\\d)\\b`,
  "Could(n't| not) (resolve|connect)|(Failed|unable) to (connect|look up)|unreachable|No route to host",
  "Connection (refused|reset|closed)|Empty reply|(Recv|Send) failure|RPC failed|transfer closed",
  "early EOF|unexpected (disconnect|eof)|hung up",
  "non-properly terminated|SSL_ERROR_SYSCALL|Error in the pull function",
);
/** These often end in a dropped connection too. */
const REFUSAL = anyOf(
  `${STATUS}4(?!08|29)\\d\\d\\b`,
  "denied|rejected|exceeds|not our ref|No space left",
  "repository (not found|does not exist)|does not appear to be",
);

export function isHang(complaint: string): boolean {
  return HANG.test(complaint);
}

export function isDown(complaint: string): boolean {
  return !REFUSAL.test(complaint) && (isHang(complaint) || DOWN.test(complaint));
}
