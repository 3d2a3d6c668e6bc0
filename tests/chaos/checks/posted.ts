/** Every agent message is in the thread once, whole, in order and under its role's name, and nothing else is. */
import { type Breach, type Call, callsOf, type Job, type Post, type Records } from "../records.ts";
import { AUDITOR } from "../teams.ts";
import { answerWords, answerWordsIn, FILE_TEXT, serialOf, wordsOfPost } from "../words.ts";

const HOLD_UPS = ["freeze", "database", "stall"];

function callBehind({ calls }: Records, word: string): Call | undefined {
  return calls.find(({ serial }) => serial === serialOf(word));
}

/** Such as `a7[0-39] a9file`. */
function abridge(words: string[]): string {
  const runs: { answer: string; first: number; last: number }[] = [];
  for (const word of words) {
    const [, answer = word, digits] = /^(a\d+)w(\d+)/.exec(word) ?? [];
    const [index, run] = [Number(digits), runs.at(-1)];
    if (run?.answer === answer && run.last + 1 === index) run.last = index;
    else runs.push({ answer, first: index, last: index });
  }
  const texts = runs.map(({ answer, first, last }) =>
    Number.isNaN(first) ? answer : `${answer}[${first}-${last}]`,
  );
  return texts.join(" ");
}

/** The audit's request shows every message before it, and its answer is the last. */
function compareWithAudit(records: Records, job: Job, posted: string[]): string[] {
  const audits = callsOf(records, job).filter(({ role }) => role === AUDITOR);
  const answered = audits.find(({ serial }) => posted.some((word) => serialOf(word) === serial));
  const audit = answered ?? audits.at(-1);
  if (!audit) return job.hasEnded ? ["the audit asked the model nothing"] : [];
  const messages = [...audit.shown, `a${audit.serial}`];
  const faults = messages
    .filter((name, index) => messages.indexOf(name) < index || callBehind(records, name)?.fault)
    .map((name) => `${name} was published twice, or although its stream failed`);
  const expected = messages.flatMap((name) =>
    name.endsWith("file")
      ? name
      : answerWords(serialOf(name), callBehind(records, name)?.words ?? 0),
  );
  if (expected.join() === posted.join()) return faults;
  return [...faults, `the thread shows ${abridge(posted)}, but roles read ${abridge(expected)}`];
}

function faultsOfPost(records: Records, post: Post): string[] {
  const { id, via, author, text, files } = post;
  const speakers = answerWordsIn(text).map((word) => callBehind(records, word)?.role ?? "nobody");
  const misnamed = speakers.find((role) => !author.includes(role));
  const isEmpty = via !== "app" && wordsOfPost(post).length === 0;
  const damaged = files.find((file) => file.text !== FILE_TEXT);
  return [
    isEmpty && `message ${id} of ${author} is no answer: "${text.slice(0, 80)}"`,
    misnamed && files.length === 0 && `message ${id} has ${misnamed}'s words under ${author}`,
    damaged && `the file ${damaged.name} is not what was attached`,
  ].filter((fault) => typeof fault === "string");
}

/**
 * Removing a duplicate is for a write that no look could have found: one that landed late, or came
 * from a worker that had lost its thread. A live draft may also stand beside its post for a while.
 */
function needlessTwins(records: Records, job: Job): string[] {
  const isExcused = ({ word, at }: Job["twins"][number]): boolean => {
    const call = callBehind(records, word);
    const wasHeldUp = records.outages.some(
      ({ kind, from, until }) => HOLD_UPS.includes(kind) && from < at && until > (call?.at ?? 0),
    );
    return wasHeldUp || Boolean(call?.isSlow || call?.fault) || records.lateWords.includes(word);
  };
  return job.twins
    .filter((twin) => !isExcused(twin))
    .map(({ word }) => `${abridge([word])} was posted twice, although the first could be found`);
}

export function checkPosted(records: Records, job: Job): Breach[] {
  const faults = [
    ...compareWithAudit(records, job, job.posts.flatMap(wordsOfPost)),
    ...job.posts.flatMap((post) => faultsOfPost(records, post)),
    ...needlessTwins(records, job),
  ];
  return faults.map((detail) => ({ promise: "posted", job: job.number, detail }));
}

export function checkPings(_records: Records, job: Job): Breach[] {
  return job.pings
    .filter(({ who, via }) => via !== "app" || !job.callers.includes(who))
    .map(({ who, via }) => ({
      promise: "pings",
      job: job.number,
      detail: `a message (${via}) notified ${who}`,
    }));
}
