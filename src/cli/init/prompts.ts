import { isCancel, log, password, select, spinner, text } from "@clack/prompts";
import { printable } from "../../adapters/terminal/screen.ts";
import { hideSecrets } from "../../config/secrets.ts";
import type { Finding } from "../../ports/finding.ts";
import { findingOf, isFault, wrap } from "../doctor/finding.ts";

const FRAME_WIDTH = 4;

/** The person pressed Ctrl-C or Escape. */
export class Cancelled extends Error {}

export async function answered<Value>(prompt: Promise<Value>): Promise<Exclude<Value, symbol>> {
  const answer = await prompt;
  if (isCancel(answer)) throw new Cancelled();
  return answer as Exclude<Value, symbol>;
}

/** Outside the prompts' frame and never wrapped, so that it can be clicked or copied whole. */
export function showLink(intro: string, link: string): void {
  log.step(intro);
  process.stdout.write(`\n${printable(link)}\n\n`);
}

export async function askText(
  message: string,
  fallback: string | undefined,
  faultOf: (text: string) => string | undefined = () => undefined,
): Promise<string> {
  const settle = (typed: string | undefined): string => typed?.trim() || fallback || "";
  const validate = (typed: string | undefined): string | undefined =>
    settle(typed) ? faultOf(settle(typed)) : "This is needed.";
  return settle(
    await answered(text({ message, placeholder: fallback, defaultValue: fallback, validate })),
  );
}

interface SecretQuestion {
  message: string;
  /** Enter keeps it. */
  current: string | undefined;
  prefix?: string;
  optional?: boolean;
}

export async function askSecret(question: SecretQuestion): Promise<string> {
  const { current, prefix = "", optional } = question;
  const settle = (typed: string | undefined): string =>
    typed?.trim().replace(/^(["'])(.*)\1$/, "$2") || current || "";
  function validate(typed: string | undefined): string | undefined {
    const value = settle(typed);
    if (!value) return optional ? undefined : "Paste it here, or press Ctrl-C to leave.";
    if (/[^!-~]|["'`\\]/.test(value))
      return "It has a space or another stray character. Copy it again.";
    return value.startsWith(prefix) ? undefined : `This one starts with ${prefix}. Copy it again.`;
  }
  const message = current ? `${question.message} (Enter keeps the current one)` : question.message;
  return settle(await answered(password({ message, validate, clearOnError: true })));
}

interface Step<Value> {
  /** `last` is the answer that has just failed its check. */
  ask(last: Value | undefined): Promise<Value>;
  check(value: Value): Promise<Finding[]>;
  secretOf(value: Value): string | undefined;
}

/** Asks until the answer passes its check, or the person keeps it anyway. */
export async function askAndCheck<Value>(step: Step<Value>): Promise<Value> {
  let value = await step.ask(undefined);
  for (;;) {
    const waiting = spinner({ withGuide: false });
    waiting.start("Checking");
    const findings = await step.check(value).catch((error: unknown) => [findingOf(error)]);
    waiting.clear();
    for (const finding of findings) show(finding, step.secretOf(value));
    if (!findings.some(isFault)) return value;
    const options = [
      { value: "ask", label: "Enter it again" },
      { value: "check", label: "Check again", hint: "after mending the above" },
      { value: "keep", label: "Keep it anyway" },
    ];
    // With an `ok` among the findings the answer was right, and the fault lies elsewhere.
    const initialValue = findings.every(isFault) ? "ask" : "check";
    const next = await answered(select({ message: "What now?", options, initialValue }));
    if (next === "keep") return value;
    if (next === "ask") value = await step.ask(value);
  }
}

function show(finding: Finding, secret = ""): void {
  const shown = wrap(hideSecrets(printable(finding.text), [secret]), FRAME_WIDTH);
  if (isFault(finding)) log.error(shown);
  else if (finding.level === "note") log.warn(shown);
  else log.success(shown);
}
