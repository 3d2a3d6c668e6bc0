import { escapeMarkdown } from "../../delivery/render/escape.ts";
import type { RunRequest } from "../../ports/store.ts";
import type { TeamDefinition } from "../../team/definitions.ts";
import type { Person } from "../../team/message.ts";
import type { Asker } from "../access/lookups.ts";
import { checkOf, ifKnown } from "../access/lookups.ts";
import { rememberPlace } from "../access/places.ts";
import { isAdmitted } from "../access/policy.ts";
import { type ChannelDefaults, defaultsOf } from "../channel/defaults.ts";
import { savedTeams } from "../channel/saved-teams.ts";
import type { Host } from "../host.ts";
import { mentionedIds, withNames } from "../parsing/mentions.ts";
import type { Options } from "../parsing/options.ts";
import { quoted, Refusal } from "../refusal.ts";
import { type Cap, firstCap } from "./budget.ts";
import type { ThreadContext } from "./context.ts";

export interface Terms {
  options: Options;
  fixed: RunRequest["fixed"];
  defaults: ChannelDefaults;
  saved: TeamDefinition[];
  cap: Cap | undefined;
  /** Those that `review=` names. */
  named: Person[] | undefined;
}

/** Looks up all that `startRun` needs to know, since that cannot wait for anything. */
export async function readTerms(
  { host, held }: ThreadContext,
  asker: Asker,
  {
    options,
    mentions = [],
    fixed,
  }: { options: Options; mentions?: Person[]; fixed?: Terms["fixed"] },
): Promise<Terms> {
  const { address } = held.thread;
  const named =
    options.review === undefined
      ? undefined
      : findReviewers(options.review, mentions, asker.author);
  await Promise.all((named ?? []).map((reviewer) => checkReviewer(host, reviewer, asker)));
  const cap = await firstCap(host, options.budget, asker);
  // A routine from the settings does not know its channel's server.
  if (!fixed?.routine) await rememberPlace(host, asker.visitor);
  const saved = await savedTeams(host, address);
  const defaults = await defaultsOf(host, address.channel);
  return { options, fixed, cap, named, defaults, saved };
}

function findReviewers(typed: string, mentions: Person[], author: Person): Person[] {
  if (/^@?me$/i.test(typed)) return [author];
  const ids = new Set(mentionedIds(typed));
  const people = mentions.filter(({ id }) => ids.has(id));
  if (people.length > 0) return people;
  throw new Refusal(
    `\`review=\` needs a person, and ${quoted(withNames(typed, { mentions }))} is none. ` +
      "Pick them from the list that opens when you type @, or write `review=me`.",
  );
}

/** Naming a reviewer admits nobody, and a run must not wait for someone who cannot answer. */
async function checkReviewer(host: Host, reviewer: Person, { visitor }: Asker): Promise<void> {
  if (reviewer.id === visitor.user) return;
  const check = checkOf(host, reviewer, visitor);
  if ((await ifKnown(check(isAdmitted))) !== false) return;
  throw new Refusal(
    `**${escapeMarkdown(reviewer.name)}** has no access to me here, and so could not review. ` +
      "Name someone else, or have them admitted under `access` in the settings.",
  );
}
