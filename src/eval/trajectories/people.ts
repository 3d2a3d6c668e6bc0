import { SUPERVISOR } from "../../team/definitions.ts";
import type { Logged } from "../../team/log/events.ts";
import type { Person } from "../../team/message.ts";

/** Everyone that a thread's log knows of. */
export interface Cast {
  people: Person[];
  /** Names after an `@` in people's messages. The log has no id for someone who was only mentioned. */
  mentioned: string[];
  /** Roles' names and Troupe's own. Where a name could be one of these or a person's, it is taken as one of these. */
  ours: Set<string>;
}

const OUR_NAMES = ["Troupe", SUPERVISOR, "User", "You", "here", "channel", "everyone"];
const CODE = /```[\s\S]*?(?:```|$)|`[^`\n]*`/g;
/** Not an address, a package's scope or a call. Capitalised words after it are the rest of the name. */
const MENTION =
  /(?<![\w@/<])@(\p{L}(?:[\p{L}\p{N}._'-]{0,40}[\p{L}\p{N}])?)(?![\p{L}\p{N}._-]*[/(])((?: \p{Lu}\p{Ll}[\p{L}'-]*){0,2})/gu;
const DECORATOR =
  /^[ \t]*@([\w.]+)(?:\(|[ \t]*\n[ \t]*(?:@|def |class |async |public |private ))/gm;

export function castOf(events: Logged[]): Cast {
  const roles = events.flatMap((event) => ("team" in event ? event.team.roles : []));
  const ours = new Set([...OUR_NAMES, ...roles.flatMap(({ name, profile }) => [name, profile])]);
  const people = new Map(events.flatMap(peopleIn).map((each) => [`${each.id} ${each.name}`, each]));
  return { people: [...people.values()], mentioned: mentionedIn(events, ours), ours };
}

function peopleIn(event: Logged): Person[] {
  if (event.type === "run.started") return [event.starter, ...(event.reviewers ?? [])];
  if (event.type === "message") return event.message.person ? [event.message.person] : [];
  if (event.type === "answered") return [event.answer.person];
  if (event.type === "changes.invited") return [event.person];
  if (event.type === "person.invited") return [event.person, event.by];
  return "by" in event && event.by ? [event.by] : [];
}

function mentionedIn(events: Logged[], ours: Set<string>): string[] {
  const notPeople = new Set([...ours].map((name) => name.toLowerCase()));
  for (const event of events) {
    const written = (event.type === "call.ended" && event.reply?.text) || "";
    for (const [, name = ""] of written.matchAll(DECORATOR)) notPeople.add(name.toLowerCase());
  }
  const names = new Set<string>();
  for (const event of events) {
    const prose = wordsOfPerson(event).replace(CODE, " ");
    for (const [, first = "", rest = ""] of prose.matchAll(MENTION)) {
      const name = `${first}${rest}`.replace(/'s$/, "");
      const isOurs = [first, name].some((each) => notPeople.has(each.toLowerCase()));
      if (!isOurs) names.add(name);
    }
  }
  return [...names];
}

function wordsOfPerson(event: Logged): string {
  if (event.type === "message.edited") return event.text;
  return event.type === "message" && event.message.person ? event.message.text : "";
}
