import { escapeMarkdown } from "../../delivery/render/escape.ts";
import type { Event } from "../../team/log/events.ts";
import type { Person } from "../../team/message.ts";
import { checkOf, ifKnown } from "../access/lookups.ts";
import { isAdmitted, maySteer } from "../access/policy.ts";
import { mentionedIds } from "../parsing/mentions.ts";
import { Refusal } from "../refusal.ts";
import { notice } from "../runs/context.ts";
import type { RunCommand, RunContext } from "./command.ts";

const PEOPLE = "<@[^<>\\s]+>(?:(?:[ ,&]|and)+<@[^<>\\s]+>)*";
/** A name that was typed and not picked is kept, so that its writer is told. `invite flow is broken` is a task. */
const ARGUMENT = new RegExp(`^(?:${PEOPLE}|@\\S+(?: \\S+)?|\\p{Lu}\\S*|)$`, "u");

export const invite: RunCommand = {
  name: "invite",
  needsChannel: true,
  about: "run",
  description: "Let the team read what someone writes in this thread",
  usage: ["invite @person"],
  fields: [{ name: "person", description: "Type @, and pick who to bring in", required: true }],
  parse: (rest) => (ARGUMENT.test(rest) ? rest : undefined),
  near: {
    phrases: new RegExp(
      `^(?:invite|add|let|bring(?: in)?) (${PEOPLE})(?: in| join| (?:in)?to (?:the|this) (?:thread|discussion|conversation)| to)?$`,
      "i",
    ),
    argumentOf: ([, people = ""]) => people,
    isHarmless: () => false,
  },
  async prepare(context) {
    const ids = mentionedIds(context.argument);
    const people = context.mentions.filter(({ id }) => ids.includes(id));
    if (people.length === 0) {
      throw new Refusal(
        "`invite` needs a person. Mention me with `invite @person` in this thread, and pick them " +
          "from the list that opens when you type @.",
      );
    }
    const events = await Promise.all(people.map((person) => invitation(context, person)));
    return () => events.flat();
  },
};

async function invitation({ host, state, asker }: RunContext, person: Person): Promise<Event[]> {
  const name = `**${escapeMarkdown(person.name)}**`;
  const check = checkOf(host, person, asker.visitor);
  // Each of their messages is checked too, so a lookup that fails lets nobody in.
  if ((await ifKnown(check(isAdmitted))) === false) {
    return [
      notice(
        `${name} has no access to me here, and so cannot be invited. ` +
          "Whoever runs me can admit them, under `access` in the settings.",
      ),
    ];
  }
  const steers = await ifKnown(check((rules, visitor) => maySteer(rules, visitor, state)));
  if (steers || state.guests.has(person.id))
    return [notice(`The team already reads what ${name} writes here.`)];
  // Until now they wrote on the promise that no role would see it, so it is for them to repeat.
  const text =
    `${escapeMarkdown(asker.author.name)} invited ${name}. From now on the team reads what they write ` +
    "here, though they give no commands or approvals. It has not read what they wrote while they " +
    "were left out, so they should send again any words or files that matter.";
  const since = asker.at ?? Date.now();
  return [{ type: "person.invited", person, by: asker.author, since }, notice(text)];
}
