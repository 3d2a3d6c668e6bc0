import { type APIApplication, type REST, Routes, TeamMemberMembershipState } from "discord.js";
import { AnswerCache, MINUTE_MS } from "../shared/answer-cache.ts";
import { attempt } from "./errors.ts";
import type { Members } from "./members.ts";
import { isAdministrator } from "./permissions.ts";
import type { Server } from "./servers.ts";

/** The application's owner, or the members of the team that owns it. */
export class Owners {
  readonly #known = new AnswerCache<string[]>({ max: 1, ttl: MINUTE_MS });
  readonly #rest: REST;
  readonly #members: Members;

  constructor(rest: REST, members: Members, application: APIApplication) {
    this.#rest = rest;
    this.#members = members;
    this.#known.set("", ownersOf(application));
  }

  /** Whether one of them owns or administers the server. */
  async administer(server: Server): Promise<boolean> {
    const owners = await this.#known.get("", () => this.#ask());
    if (owners.includes(server.ownerId)) return true;
    const admins = await whichPass(owners, async (user) => {
      const member = await this.#members.find(server.id, user);
      return member !== undefined && isAdministrator(server, user, member.roles);
    });
    return admins.length > 0;
  }

  #ask(): Promise<string[]> {
    return attempt({ action: "look up the application's owner" }, async () =>
      ownersOf((await this.#rest.get(Routes.currentApplication())) as APIApplication),
    );
  }
}

/** Beside a team, `owner` is a stand-in account that is in no server. */
function ownersOf({ owner, team }: APIApplication): string[] {
  if (!team) return owner ? [owner.id] : [];
  const accepted = team.members
    .filter((member) => member.membership_state === TeamMemberMembershipState.Accepted)
    .map(({ user }) => user.id);
  return [...new Set([team.owner_user_id, ...accepted])];
}

/** Failed look-ups are ignored if any id passes. If none passes, a failed look-up rejects. */
export async function whichPass(
  ids: string[],
  passes: (id: string) => Promise<boolean>,
): Promise<string[]> {
  const answers = await Promise.allSettled(ids.map(async (id) => ((await passes(id)) ? id : [])));
  const passed = answers.flatMap((answer) => (answer.status === "fulfilled" ? answer.value : []));
  const failure = answers.find((answer) => answer.status === "rejected");
  if (failure && passed.length === 0) throw failure.reason;
  return passed;
}

/** For the operator. `listed` is `access.discord.servers`. */
export function describeRefused(
  { id, name }: { id: string; name: string },
  listed: string[],
): string {
  const why =
    listed.length > 0
      ? "it is not listed. To serve it, add its id to `access.discord.servers`."
      : "nobody who owns the application owns or administers it. To serve it, list its id under " +
        "`access.discord.servers`, with those of your own servers.";
  return `Troupe does not work in the Discord server ${JSON.stringify(name)} (${id}): ${why}`;
}
