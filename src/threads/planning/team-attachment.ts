import { teamFile } from "../../config/team-file/write-team.ts";
import type { PinnedTeam } from "../../team/log/pinned-team.ts";
import type { StoredFile } from "../../team/message.ts";
import { shelve } from "../../team/shelf.ts";
import type { Shelf } from "../../team/workbench.ts";

export function shelveTeam(shelf: Shelf, team: PinnedTeam): Promise<StoredFile> {
  const bytes = Buffer.from(teamFile(team));
  return shelve(shelf, { name: `${team.name}.yaml`, bytes, mediaType: "text/yaml" });
}
