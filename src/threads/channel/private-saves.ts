import { isDeepStrictEqual } from "node:util";
import { escapeMarkdown } from "../../delivery/render/escape.ts";
import { fold } from "../../team/log/fold.ts";
import type { PinnedTeam } from "../../team/teams/pinned-team.ts";
import { isPrivateThread } from "../access/private-threads.ts";
import type { Host } from "../host.ts";

/**
 * Those of a channel's teams that were saved in a private thread and nowhere else, each with that
 * thread. Version 0.1.0 kept them with the channel's own, and only the threads' logs tell which they are.
 */
export async function findPrivateSaves(
  host: Host,
  channel: string,
  teams: PinnedTeam[],
): Promise<{ team: PinnedTeam; thread: string }[]> {
  const { store, chat } = host;
  const found: { team: PinnedTeam; thread: string }[] = [];
  const savedInPublic = new Set<PinnedTeam>();
  for (const { id, address } of await store.threads(chat.platform, { channel, only: "withRun" })) {
    const log = await store.events(id);
    const { runs } = fold(log);
    for (const team of teams) {
      const { name } = team;
      const answer = `Saved as **${escapeMarkdown(name)}**`;
      const isSavedHere =
        log.some((event) => event.type === "notice" && event.text.startsWith(answer)) &&
        runs.some((run) => isDeepStrictEqual({ ...run.team, name }, team));
      if (!isSavedHere) continue;
      if (await isPrivateThread(host, address, runs[0]?.task))
        found.push({ team, thread: address.thread });
      else savedInPublic.add(team);
    }
  }
  return found.filter(({ team }) => !savedInPublic.has(team));
}
