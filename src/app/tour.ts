import { setTimeout as sleep } from "node:timers/promises";
import { SUPERVISOR } from "../team/definitions.ts";
import { FINISH } from "../team/events.ts";
import { type Model, ModelError, type ModelReply, type ModelRequest } from "../team/model.ts";
import { scaled } from "../team/timing.ts";

export const TOUR_TASK = "Write a Python function that returns the median of a list of numbers";

const CAST: Record<string, string> = { Alice: "Coder", Bob: "Tester", Charlie: "Reviewer" };
/** Slow enough to be seen arriving. */
const LINE_MS = 40;

const NOTICE =
  "This is a scripted tour: no model is answering, and the team's lines were written in advance. " +
  "The tools are real, and so is every test result.";

const NEEDS_PYTEST =
  "The tour's tests did not give the results that its script goes on from. It needs Python 3 with " +
  "pytest: `troupe doctor` checks the sandbox. Then start the tour again in a new thread.";

const CANNOT_LISTEN = "I am following a script, so I cannot act on what you wrote.";

const codeEndingIn = (ending: string): string => `\`median.py\`
\`\`\`python
def median(numbers):
    """Return the median of a non-empty list of numbers."""
    if not numbers:
        raise ValueError("an empty list has no median")
    ordered = sorted(numbers)
    middle = len(ordered) // 2
${ending}
\`\`\``;

const DRAFT = `I sort a copy of the list and take its middle.

${codeEndingIn("    return ordered[middle]")}`;

const REPAIR = `A list of even length has two middles, so I now take their mean.

${codeEndingIn(`    if len(ordered) % 2 == 1:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2`)}`;

const TESTS = `\`\`\`python
import pytest

from median import median


def test_odd_length():
    assert median([7, 1, 3]) == 3


def test_even_length():
    assert median([4, 1, 3, 2]) == 2.5


def test_one_number():
    assert median([-5]) == -5


def test_leaves_the_list_alone():
    numbers = [3, 1, 2]
    median(numbers)
    assert numbers == [3, 1, 2]


def test_empty_list():
    with pytest.raises(ValueError):
        median([])
\`\`\``;

const FAULT =
  "For a list of even length the code returns the upper middle, not the mean of the two.";

interface Line {
  /** Undefined for a person. */
  role: string | undefined;
  heading: string;
  text: string;
}

/** What has been said since the latest task, that task first, read from the request's headings. */
function linesOf({ caller, messages }: ModelRequest): Line[] {
  const thread = messages
    .map(({ role, text }) => (role === "assistant" ? `[${caller}: earlier]\n${text}` : text))
    .join("\n\n");
  const lines = thread.split(/^(?=\[(?:\w+: |.+, a person|Your turn).*\])/m).map((part) => {
    const [, heading = "", text = ""] = /^\[([^\]\n]*)\](.*)$/s.exec(part) ?? [];
    return { role: /^(\w+): /.exec(heading)?.[1], heading, text: text.trim() };
  });
  const start = lines.findLastIndex(({ heading }) => heading.endsWith("sets the task"));
  return start < 0 ? [] : lines.slice(start).filter(({ heading }) => heading !== "Your turn");
}

function isTour({ caller, system, tools }: ModelRequest, [task]: Line[]): boolean {
  const plain = (text: string): string =>
    text
      .toLowerCase()
      .replace(/[\s.]+/g, " ")
      .trim();
  const [asked = ""] = task?.text.split(/\n\n(?=By the team's|The team's procedure)/) ?? [];
  if (plain(asked) !== plain(TOUR_TASK)) return false;
  if (caller === SUPERVISOR) return system.includes(`Alice (${CAST.Alice})`);
  // In a repository the roles are offered tools, and the script would write into someone's code.
  return system.includes(`${caller}, the team's ${CAST[caller]}`) && !tools?.length;
}

function review(lines: Line[]): string {
  const report = lines.findLast(({ role }) => role === "Bob")?.text ?? "";
  const isRepaired = lines.some(({ text }) => text.includes("two middles"));
  if (report.includes("**Tests passed:**")) {
    return "The tests pass, for lists of odd and of even length. I see nothing missing.\n\nVerdict: approved";
  }
  if (report.includes("**Not run:**")) {
    return isRepaired
      ? "The repair reads right, but no test was run here, so nothing is proven and I give no verdict."
      : `No test was run here, so I only read the code. ${FAULT}\n\nVerdict: rejected`;
  }
  if (isRepaired || !report.includes("FAILED test_even_length")) {
    throw new ModelError("setup", NEEDS_PYTEST);
  }
  return `\`test_even_length\` failed, and the test is right. ${FAULT}\n\nFault: code`;
}

function speak(caller: string, lines: Line[]): string {
  const hasReview = lines.some(({ role }) => role === "Charlie");
  const code = hasReview ? REPAIR : DRAFT;
  const text = caller === "Charlie" ? review(lines) : caller === "Bob" ? TESTS : code;
  const isInterrupted = lines.length > 1 && lines.at(-1)?.heading.includes(", a person");
  return isInterrupted ? `${CANNOT_LISTEN}\n\n${text}` : text;
}

function route(lines: Line[]): { next: string; reason: string } {
  const last = lines.findLast(({ role }) => role && role in CAST);
  if (!last) return { next: "Alice", reason: "There is no code yet" };
  if (last.role === "Alice") return { next: "Bob", reason: "The new code has not been tested" };
  if (last.role === "Bob") return { next: "Charlie", reason: "Bob's report needs a review" };
  if (last.heading.endsWith("rejected")) {
    return { next: "Alice", reason: "Charlie found a fault in the code" };
  }
  return last.heading.endsWith("approved")
    ? { next: FINISH, reason: "The tests pass and Charlie approved" }
    : { next: FINISH, reason: "The code is written, but no test could be run here" };
}

/** Plays the dev team through TOUR_TASK. Any other task is refused with `refusal`. */
export function tourModel(refusal: string): Model {
  return {
    name: "scripted tour",
    notice: NOTICE,
    contextWindow: 128_000,
    maxOutputTokens: 4096,
    vision: false,
    cost: () => 0,
    async complete(request, { signal, onText }): Promise<ModelReply> {
      signal.throwIfAborted();
      const lines = linesOf(request);
      if (!isTour(request, lines)) {
        throw new ModelError("setup", `${refusal} The tour knows one task: “${TOUR_TASK}”.`);
      }
      const reply = { cutOff: false, usage: { inputTokens: 0, outputTokens: 0 } };
      if (request.caller === SUPERVISOR) {
        const call = { id: "tour", name: "route", arguments: JSON.stringify(route(lines)) };
        return { ...reply, text: "", toolCalls: [call] };
      }
      const text = speak(request.caller, lines);
      for (const { index } of onText ? `${text}\n`.matchAll(/\n+/g) : []) {
        onText?.(text.slice(0, index));
        await sleep(scaled(LINE_MS), undefined, { signal }).catch(() => signal.throwIfAborted());
      }
      return { ...reply, text, toolCalls: [] };
    },
  };
}
