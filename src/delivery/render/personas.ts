import type { Persona } from "../../ports/chat.ts";
import { SUPERVISOR, type TeamDefinition } from "../../team/definitions.ts";
import type { PinnedTeam } from "../../team/teams/pinned-team.ts";

const SUPERVISOR_AVATAR = ":compass:";

/** For roles that name none. Slack and Discord both know these by the same name. */
const SPARE_AVATARS =
  `:owl: :octopus: :penguin: :koala: :tiger: :whale: :turtle: :panda_face: :frog: \
:dolphin: :bear: :rabbit: :elephant: :wolf: :hedgehog: :butterfly: :snail: :crab: :parrot: :camel:`.split(
    " ",
  );

/** The token comes from the team as it is loaded now, because a run never stores one. */
export function personaOf(
  name: string,
  team: PinnedTeam,
  loaded: TeamDefinition | undefined,
  platform: string,
): Persona {
  const role = team.roles.find((each) => each.name === name);
  if (!role) return { name: SUPERVISOR, avatar: SUPERVISOR_AVATAR };
  const spare = SPARE_AVATARS.filter(
    (avatar) => !team.roles.some((each) => each.avatar === avatar),
  );
  const place = team.roles.filter((each) => !each.avatar).indexOf(role);
  // The settings may since have given a design's name to a team whose roles have accounts.
  const own = team.origin ? undefined : loaded?.roles.find((each) => each.name === name);
  const avatar = role.avatar || spare[place % spare.length] || SUPERVISOR_AVATAR;
  return { name, avatar, token: own?.account?.[platform] };
}
