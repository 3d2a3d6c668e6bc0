import { parseJson } from "../../models/json.ts";
import type { Logged } from "../../team/log/events.ts";
import { closingOf, feedbackOn } from "../../team/log/outcome.ts";
import { HUMAN_MESSAGE, type Verdict } from "../../team/message.ts";
import { isRecord } from "../../team/text/text.ts";
import { isSubmit } from "../../team/turn/submit.ts";
import { readVerdict } from "../../team/turn/verdict.ts";
import type { Work } from "./work.ts";

/** `doubted` work stood when something was objected to, and nothing shows whose fault that was. */
type Standing = "accepted" | "doubted" | "rejected" | "disliked";

export interface Judgement {
  /** Work that nobody judged is not in it. */
  standings: Map<Work, Standing>;
  /** For each work, the one that later took its place in the same task. */
  successors: Map<Work, Work>;
}

/** Of several judgements of one work, the gravest counts. */
const GRAVITY: Standing[] = ["accepted", "doubted", "rejected", "disliked"];

/**
 * A review or a test run does not say whose work it faults, but the team's next move does:
 * the work that is done again first is the work that was rejected.
 */
export function judgeWork(events: Logged[], works: Work[]): Judgement {
  const thumbs = feedbackOn(events);
  const judge = new Judge();
  const thumbOn = (id: string): Standing | undefined => {
    const { up = 0, down = 0 } = thumbs.get(id) ?? {};
    if (down > 0) return "disliked";
    return up > 0 ? "accepted" : undefined;
  };
  const byResult = new Map(works.map((work) => [work.result?.seq, work]));
  const answers = new Set(
    events.flatMap((event) => (event.type === "answered" ? event.answer.message : [])),
  );
  let run = { id: 0, task: "" };
  for (const event of events) {
    const work = byResult.get(event.seq);
    if (work) {
      for (const id of work.messageIds) judge.mark([work], thumbOn(id));
      judge.add(work);
    } else if (event.type === "run.started") {
      judge.endRun(thumbOn(closingOf(run.id)));
      run = { id: event.seq, task: event.task };
    } else if (event.type === "changes.invited") {
      judge.hear("rejected");
    } else if (event.type === "publish.approved") {
      judge.hear("approved");
    } else if (event.type === "message" && event.message.person) {
      const { id, verdict, causeBy, quiet } = event.message;
      const isUnasked = causeBy === HUMAN_MESSAGE && !quiet && id !== run.task && !answers.has(id);
      if (verdict) judge.hear(verdict);
      else if (isUnasked) judge.interject();
    }
  }
  judge.endRun(thumbOn(closingOf(run.id)));
  judge.settle();
  return judge;
}

class Judge implements Judgement {
  readonly standings = new Map<Work, Standing>();
  readonly successors = new Map<Work, Work>();
  /** The latest work of each role's action in this task. */
  readonly #latest = new Map<string, Work>();
  /** An objection that no work has answered yet. `suspects` are doubted if none of them is redone. */
  #objection: { suspects: Work[] } | undefined;
  /** The round that answered the last objection, in which several roles may redo their work. */
  #repairRound: number | undefined;

  mark(works: Work[], standing: Standing | undefined): void {
    if (!standing) return;
    for (const work of works) {
      const before = this.standings.get(work) ?? standing;
      if (GRAVITY.indexOf(standing) >= GRAVITY.indexOf(before)) this.standings.set(work, standing);
    }
  }

  add(work: Work): void {
    const { result, testsPassed } = work;
    if (!result || result.quiet) return;
    const isReview = isReviewing(work);
    if (work.exchanges.length > 0) {
      const key = JSON.stringify([result.role, result.action]);
      const earlier = this.#latest.get(key);
      // A second review judges other work, so it does not replace the first.
      if (earlier && !isReview) this.successors.set(earlier, work);
      if (!isReview && result.verdict !== "rejected") this.#answerObjection(work, earlier);
      this.#latest.set(key, work);
    }
    if (testsPassed === false || result.verdict === "rejected") this.#object();
    else if (testsPassed || result.verdict === "approved") this.mark(this.#products(), "accepted");
  }

  /** A person's verdict, which overrules the team's own approval. */
  hear(verdict: Verdict): void {
    const latest = [...this.#latest.values()];
    if (verdict === "approved") {
      this.#objection = undefined;
      this.mark(latest, "accepted");
      return;
    }
    const approvals = latest.filter((work) => isReviewing(work, "approved"));
    this.mark(approvals, "doubted");
    this.#object();
  }

  /** What a person says unasked is an objection only if work is redone for it. */
  interject(): void {
    this.#objection ??= { suspects: [] };
  }

  /** A follow-up is the same task only when the work was left in dispute. */
  endRun(closingThumb: Standing | undefined): void {
    const latest = [...this.#latest.values()];
    this.mark(latest, closingThumb);
    const isDisliked = latest.some((work) => this.standings.get(work) === "disliked");
    if (isDisliked || this.#objection?.suspects.length) return;
    this.#objection = undefined;
    this.#latest.clear();
  }

  settle(): void {
    this.mark(this.#objection?.suspects ?? [], "doubted");
    this.#objection = undefined;
  }

  #object(): void {
    this.#objection = { suspects: this.#products() };
  }

  #answerObjection(work: Work, earlier: Work | undefined): void {
    if (this.#objection && earlier) {
      this.#repairRound = work.round;
      this.#objection = undefined;
    }
    this.settle();
    if (earlier && work.round === this.#repairRound) this.mark([earlier], "rejected");
  }

  #products(): Work[] {
    return [...this.#latest.values()].filter((work) => !isReviewing(work));
  }
}

/** Its model wrote the verdict. An action's code may also give one, to the action's own work. */
function isReviewing({ result, exchanges }: Work, verdict = result?.verdict): boolean {
  if (!verdict || verdict !== result?.verdict) return false;
  const { text = "", toolCalls = [] } = exchanges.at(-1)?.calls.at(-1)?.reply ?? {};
  const submitted = parseJson(toolCalls.find(isSubmit)?.arguments ?? "");
  return (isRecord(submitted) && "verdict" in submitted) || readVerdict(text) !== undefined;
}
