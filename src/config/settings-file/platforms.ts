import { z } from "zod";
import type { Field } from "../field.ts";
import { type IdKind, idList } from "../ids.ts";
import type { PlatformConfig } from "../platform-config.ts";
import { choice, names, type Setting, type Shape, section, setting, text } from "../schema.ts";
import type { AccessSettings, Settings } from "../settings.ts";
import { compact } from "../values.ts";

/** A platform's own section and variables. Gives undefined when the platform is not in use. */
export function platformSection({
  settings,
}: PlatformConfig<Record<string, unknown>>): Setting<unknown> {
  const keys = Object.keys(settings.keys);
  return setting((whole) => {
    const written = whole.keys(keys);
    const field = (key: string): Field =>
      (written[key] as Field).orVariable(...(settings.variables[key] ?? []));
    if (!settings.isConfigured(field)) return undefined;
    return Object.fromEntries(keys.map((key) => [key, field(key)]));
  }, z.object(settings.keys).transform(compact).optional());
}

export function accessSection(platforms: readonly PlatformConfig[]): Setting<Settings["access"]> {
  return section(Object.fromEntries(platforms.map((each) => [each.name, accessOn(each)])));
}

function accessOn({ ids, access }: PlatformConfig): Setting<AccessSettings> {
  const listOf = (kind: IdKind): Setting<string[]> => idList(kind, ids.normalize);
  const own: Shape = {
    ...(ids.server && { servers: listOf(ids.server) }),
    [access.groupsKey]: listOf(ids.group),
  };
  return section({
    users: listOf(ids.user),
    channels: listOf(ids.channel),
    admins: listOf(ids.user),
    teams: names(text),
    steer: choice(["anyone", "owners"]).default(access.steer),
    ...own,
  }).transform(({ users, channels, admins, teams, steer, ...rest }) => {
    const { servers = [], [access.groupsKey]: groups = [] } = rest as Record<string, string[]>;
    return { users, channels, admins, teams, servers, groups, steer };
  });
}

export function audiencesOf(
  platforms: readonly PlatformConfig[],
  configured: Settings["platforms"],
): Settings["audiences"] {
  const hasPrivate = platforms.some(
    ({ name, access }) => name in configured && !access.mayBePublic,
  );
  return Object.fromEntries(
    platforms.map(({ name, ids, access }) => [
      name,
      { hasServers: ids.server !== undefined, isPublic: hasPrivate && access.mayBePublic === true },
    ]),
  );
}
