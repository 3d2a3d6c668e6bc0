import { createHash } from "node:crypto";
import type { Logged } from "../../team/log/events.ts";
import { outcomesOf, type RunOutcome } from "../../team/log/outcome.ts";
import { plural } from "../../team/text/text.ts";
import { chatExamplesOf } from "./chat-examples.ts";
import { judgeWork } from "./judgement.ts";
import { OMISSIONS, type Omission } from "./omissions.ts";
import type { ChatExample, PreferencePair } from "./openai-format.ts";
import { castOf } from "./people.ts";
import { pairFor, repairOf } from "./preference-pairs.ts";
import { pseudonymsFor } from "./pseudonyms.ts";
import { requestReader } from "./replies.ts";
import { createSecretRemover, scrub } from "./scrub.ts";
import { readWork } from "./work.ts";

type Example = ChatExample | PreferencePair;

export interface Selection {
  format: "chat" | "preference";
  /** Names or profiles. Left out, all. */
  roles?: string[] | undefined;
  teams?: string[] | undefined;
  outcomes: RunOutcome["rating"][];
}

/** Makes training data of one thread's log at a time, and keeps only counts and hashes between them. */
export class TrainingSet {
  readonly #selection: Selection;
  readonly #removeSecrets: (text: string) => string;
  readonly #written = new Set<string>();
  readonly #omitted = new Map<Omission, number>();
  readonly #met = { role: new Set<string>(), team: new Set<string>() };
  #runs = 0;

  constructor(selection: Selection, secrets: string[]) {
    this.#selection = selection;
    this.#removeSecrets = createSecretRemover(secrets);
  }

  *examplesOf(events: Logged[]): Generator<Example> {
    const newPseudonyms = pseudonymsFor(castOf(events));
    for (const found of this.#search(events)) {
      if (typeof found === "string") {
        this.#omit(found);
        continue;
      }
      const rename = newPseudonyms();
      const example = scrub(found, (text) => rename(this.#removeSecrets(text)));
      const hash = hashOf(example);
      if (this.#written.has(hash)) {
        this.#omit("repeated");
        continue;
      }
      this.#written.add(hash);
      yield example;
    }
  }

  /** How much was written, and why the rest was not. */
  report(): string {
    const isChat = this.#selection.format === "chat";
    const made = plural(this.#written.size, isChat ? "example" : "preference pair");
    const reasons = [...this.#omitted].sort(([, a], [, b]) => b - a);
    const width = String(reasons[0]?.[1]).length;
    return [
      `Wrote ${made} from ${plural(this.#runs, "run")}.`,
      ...(reasons.length > 0 ? [isChat ? "Replies not taught:" : "Rejected work left out:"] : []),
      ...reasons.map(([why, count]) => `  ${String(count).padStart(width)} ${OMISSIONS[why]}`),
      ...this.#unmatched("role", this.#selection.roles),
      ...this.#unmatched("team", this.#selection.teams),
    ].join("\n");
  }

  *#search(events: Logged[]): Generator<Example | Omission> {
    const outcomes = new Map(outcomesOf(events).map((outcome) => [outcome.run, outcome]));
    this.#runs += outcomes.size;
    const { exchanges, works } = readWork(events);
    for (const { team } of outcomes.values()) {
      this.#met.team.add(team.name);
      for (const { name, profile } of team.roles) this.#met.role.add(name).add(profile);
    }
    for (const { role } of exchanges) this.#met.role.add(role);
    const judgement = judgeWork(events, works);
    const requestOf = requestReader(events);
    if (this.#selection.format === "chat") {
      for (const exchange of exchanges) {
        const unwanted = this.#unwanted(exchange.role, outcomes.get(exchange.run));
        if (unwanted) yield* exchange.calls.map(() => unwanted);
        else yield* chatExamplesOf(exchange, judgement, requestOf);
      }
      return;
    }
    for (const work of works) {
      const standing = judgement.standings.get(work);
      if (!standing || standing === "accepted") continue;
      const repair = standing === "doubted" ? undefined : repairOf(work, judgement);
      const unwanted = this.#unwanted(work.result?.role ?? "", outcomes.get((repair ?? work).run));
      if (unwanted) yield unwanted;
      else if (repair) yield pairFor(work, repair, events, requestOf);
      else yield standing === "doubted" ? standing : "notMended";
    }
  }

  #unwanted(role: string, outcome: RunOutcome | undefined): Omission | undefined {
    const { roles, teams, outcomes } = this.#selection;
    if (!outcome || (teams && !includes(teams, outcome.team.name))) return "team";
    const profile = outcome.team.roles.find(({ name }) => name === role)?.profile ?? role;
    if (roles && !includes(roles, role) && !includes(roles, profile)) return "role";
    return outcomes.includes(outcome.rating) ? undefined : "outcome";
  }

  #unmatched(kind: "role" | "team", wanted: string[] = []): string[] {
    const met = [...this.#met[kind]].sort();
    return wanted
      .filter((name) => met.length > 0 && !includes(met, name))
      .map((name) => `Nothing matched --${kind} ${name}. These runs have: ${met.join(", ")}.`);
  }

  #omit(why: Omission): void {
    this.#omitted.set(why, (this.#omitted.get(why) ?? 0) + 1);
  }
}

function includes(names: string[], name: string): boolean {
  return names.some((each) => each.toLowerCase() === name.toLowerCase());
}

/** Servers make up the ids of tool calls, so those tell no two examples apart. */
function hashOf(example: Example): string {
  const isId = (field: string): boolean => field === "id" || field === "tool_call_id";
  const text = JSON.stringify(example, (field, value) => (isId(field) ? undefined : value));
  return createHash("sha256").update(text).digest("base64");
}
