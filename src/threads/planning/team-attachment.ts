import { teamFile } from "../../config/team-file/write-team.ts";
import type { StoredFile } from "../../team/message.ts";
import type { PinnedTeam } from "../../team/teams/pinned-team.ts";
import type { BlobStore } from "../../team/workbench.ts";
import { storeFile } from "../../team/workbench.ts";

export function storeTeamFile(blobs: BlobStore, team: PinnedTeam): Promise<StoredFile> {
  const bytes = Buffer.from(teamFile(team));
  return storeFile(blobs, { name: `${team.name}.yaml`, bytes, mediaType: "text/yaml" });
}
