import { setTimeout as sleep } from "node:timers/promises";
import { type Post, readThread } from "../models/no-tools/read-thread.ts";
import { newCallId } from "../models/turns.ts";
import { SUPERVISOR } from "../team/definitions.ts";
import { FINISH } from "../team/log/events.ts";
import {
  type Model,
  ModelError,
  type ModelMessage,
  type ModelReply,
  type ModelRequest,
} from "../team/model.ts";
import { paragraphs } from "../team/text/text.ts";
import type { Review } from "../team/turn/turn-results.ts";
import { scaled } from "../team/util/timing.ts";

export const TOUR_TASK = "Write a Python function that returns the median of a list of numbers";

const CAST: Record<string, string> = { Alice: "Coder", Bob: "Tester", Charlie: "Reviewer" };
/** Slow enough to be seen arriving. */
const WORD_MS = 40;

type Line = Pick<ModelReply, "text" | "toolCalls">;

const NOTICE =
  "This is a scripted tour: no model is answering, and the team's lines were written in advance. " +
  "The tools are real, and so is every test result.";

const NEEDS_PYTEST =
  "The tour's tests did not give the results that its script goes on from. It needs Python 3 with " +
  "pytest: `troupe doctor` checks the sandbox. Then start the tour again in a new thread.";

const CANNOT_LISTEN = "I am following a script, so I cannot act on what you wrote.";

const codeEndingIn = (ending: string): string => `def median(numbers):
    """Return the median of a non-empty list of numbers."""
    if not numbers:
        raise ValueError("an empty list has no median")
    ordered = sorted(numbers)
    middle = len(ordered) // 2
${ending}
`;

const DRAFT = {
  path: "median.py",
  content: codeEndingIn("    return ordered[middle]"),
  text: "I wrote `median` in `median.py`. It sorts a copy of the list and takes its middle.",
};

const REPAIR = {
  path: "median.py",
  content: codeEndingIn(`    if len(ordered) % 2 == 1:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2`),
  text: "A list of even length has two middles, so I now take their mean.",
};

const TESTS = {
  path: "test_median.py",
  text: "My five tests cover odd and even lengths, one number, an empty list, and leaving the list as it was.",
  content: `import pytest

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
`,
};

const FAULT =
  "For a list of even length the code returns the upper middle, not the mean of the two.";

/** What has been said since the latest task, that task first. */
function sinceTask(posts: Post[]): Post[] {
  const start = posts.findLastIndex(({ heading }) => heading.endsWith("sets the task"));
  return start < 0 ? [] : posts.slice(start);
}

function isTour({ caller, system }: ModelRequest, [task]: Post[]): boolean {
  const plain = (text = ""): string =>
    text
      .toLowerCase()
      .replace(/[\s.]+/g, " ")
      .trim();
  if (plain(task?.text) !== plain(TOUR_TASK)) return false;
  if (caller === SUPERVISOR) return system.includes(`Alice (${CAST.Alice})`);
  return system.includes(`${caller}, the team's ${CAST[caller]}`);
}

function review(posts: Post[]): Review {
  const report = posts.findLast(({ role }) => role === "Bob")?.text ?? "";
  const isRepaired = posts.some(({ text }) => text.includes(REPAIR.text));
  if (report.includes("**Tests passed.**")) {
    const text = "The tests pass, for lists of odd and of even length. I see nothing missing.";
    return { verdict: "approved", text };
  }
  if (report.includes("**Not run:**")) {
    const text = `No test was run here, so I only read the code. ${isRepaired ? "The repair reads right." : FAULT}`;
    return { verdict: isRepaired ? "approved" : "rejected", text };
  }
  if (isRepaired || !report.includes("`test_even_length`")) {
    throw new ModelError("setup", NEEDS_PYTEST);
  }
  return { verdict: "rejected", text: `The test that failed is right. ${FAULT}` };
}

/** Only a person's interjection brings the supervisor in. */
function route(posts: Post[]): { next: string; reason: string } {
  const last = posts.findLast(({ role }) => role && role in CAST);
  if (!last) return { next: "Alice", reason: "There is no code yet" };
  if (last.role === "Alice") return { next: "Bob", reason: "The new code has not been tested" };
  if (last.role === "Bob") return { next: "Charlie", reason: "Bob's report needs a review" };
  return last.heading.endsWith("rejected")
    ? { next: "Alice", reason: "Charlie found a fault in the code" }
    : { next: FINISH, reason: "Charlie approved" };
}

function calling(name: string, args: object): Line {
  return { text: "", toolCalls: [{ id: newCallId(), name, arguments: JSON.stringify(args) }] };
}

function nextLine(caller: string, posts: Post[], turn: ModelMessage[]): Line {
  if (caller === SUPERVISOR) return calling("route", route(posts));
  const isInterrupted = posts.length > 1 && !posts.at(-1)?.role;
  const say = (text: string): string => paragraphs(isInterrupted && CANNOT_LISTEN, text);
  if (caller === "Charlie") {
    const { verdict, text } = review(posts);
    return calling("submit", { verdict, text: say(text) });
  }
  const hasReview = posts.some(({ role }) => role === "Charlie");
  const { text, ...file } = caller === "Bob" ? TESTS : hasReview ? REPAIR : DRAFT;
  const isWritten = turn.some(({ role }) => role === "tool");
  return isWritten ? { text: say(text), toolCalls: [] } : calling("write_file", file);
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
    async complete(request, { signal, onText, inRepository }): Promise<ModelReply> {
      signal.throwIfAborted();
      const thread = readThread(request);
      const posts = sinceTask(thread.posts);
      // In a repository the script would write into someone's code.
      if (inRepository || !isTour(request, posts)) {
        throw new ModelError("setup", `${refusal} The tour knows one task: “${TOUR_TASK}”.`);
      }
      const line = nextLine(request.caller, posts, thread.turn);
      for (const { index } of onText ? `${line.text} `.matchAll(/(?<=\S)\s/g) : []) {
        onText?.(line.text.slice(0, index));
        await sleep(scaled(WORD_MS), undefined, { signal }).catch(() => signal.throwIfAborted());
      }
      return { ...line, cutOff: false, usage: { inputTokens: 0, outputTokens: 0 } };
    },
  };
}
