import type { AccessSettings, Audience } from "../../config/settings.ts";
import type { Origin } from "../../ports/chat.ts";
import { lastWork, type ThreadState } from "../../team/log/state.ts";

export type Rules = AccessSettings & Audience;

/** Who is asking, and where. */
export interface Visitor extends Origin {
  user: string;
  channel: string;
  direct: boolean;
}

/** A question about the visitor that only the platform can answer. */
export type Lookup =
  | { ask: "admin"; server: string | undefined }
  | { ask: "groups"; groups: string[]; server: string | undefined }
  /** In one of these servers (if none, of the owner's), and there in one of these groups, if any. */
  | { ask: "member"; servers: string[]; groups: string[] };

/** The answer, or the lookups of which one must say yes. */
export type Ruling = boolean | Lookup[];

function allows(list: string[], id: string): boolean {
  return list.length === 0 || list.includes(id);
}

function isServerless({ hasServers }: Rules, { server }: Visitor): boolean {
  return hasServers && server === undefined;
}

export function isAdmin(rules: Rules, visitor: Visitor): Ruling {
  if (rules.admins.includes(visitor.user)) return true;
  if (visitor.outsider || isServerless(rules, visitor)) return false;
  return [{ ask: "admin", server: visitor.server }];
}

/** With no list, a check also asks whose server it is, as it does for every rule. */
export function isOpenServer(rules: Rules, { server }: Visitor): boolean {
  return server === undefined || allows(rules.servers, server);
}

/** Whether anyone at all may work here. */
export function isOpenPlace(rules: Rules, visitor: Visitor): boolean {
  const { channel, direct } = visitor;
  return isOpenServer(rules, visitor) && (direct || allows(rules.channels, channel));
}

export function isAdmitted(rules: Rules, visitor: Visitor): Ruling {
  const { users, groups, servers } = rules;
  if (!isOpenPlace(rules, visitor)) return false;
  const admin = isAdmin(rules, visitor);
  // A direct message must be no way round a list of channels.
  if (admin === true || !allows(rules.channels, visitor.channel)) return admin;
  if (users.includes(visitor.user)) return true;
  if (visitor.outsider) return false;

  const isOnlyByName = users.length > 0 && groups.length === 0;
  if (isServerless(rules, visitor)) return !isOnlyByName && [{ ask: "member", servers, groups }];
  if (isOnlyByName) return admin;
  if (groups.length === 0) return true;
  if (visitor.groups) return visitor.groups.some((group) => groups.includes(group)) || admin;
  return [{ ask: "groups", groups, server: visitor.server }, ...(admin || [])];
}

/** For someone who is admitted. A thread with no run is anyone's, and so is a routine's. */
export function maySteer(rules: Rules, visitor: Visitor, state: ThreadState): Ruling {
  const run = lastWork(state);
  if (!run || rules.steer === "anyone" || state.runs[0]?.routine) return true;
  const owners = [
    // A follow-up does not take the thread from whoever began it.
    ...state.runs.map(({ starter }) => starter.id),
    ...(run.reviewers ?? []).map(({ id }) => id),
    ...run.team.roles.flatMap(({ human }) => (Array.isArray(human) ? human : [])),
  ];
  return owners.includes(visitor.user) || isAdmin(rules, visitor);
}

/** For someone who is admitted. A channel's defaults steer everyone's runs. */
export function maySetDefaults(rules: Rules, visitor: Visitor): Ruling {
  return rules.steer === "anyone" || visitor.direct || isAdmin(rules, visitor);
}

/** Whether they had been invited by the time `at`. What they wrote before stays unread, even after a catch-up. */
export function isGuest({ guests }: ThreadState, user: string, at?: number): boolean {
  const since = guests.get(user);
  return since !== undefined && (at ?? since) >= since;
}
