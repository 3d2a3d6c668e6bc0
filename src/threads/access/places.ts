import type { Host } from "../host.ts";
import { patientCheck, rulesOf } from "./lookups.ts";
import { isOpenServer, type Visitor } from "./policy.ts";
import { closedServer } from "./refusals.ts";

type Place = Pick<Visitor, "server" | "direct">;

function keyOf({ chat }: Host, channel: string): string {
  return `place:${chat.platform}:${channel}`;
}

/** An edit does not say where it was made, so that is noted when a run starts. */
export async function rememberPlace(host: Host, visitor: Visitor): Promise<void> {
  const { channel, server, direct } = visitor;
  if (rulesOf(host) && !(await recallPlace(host, channel))) {
    await host.store.values.set<Place>(keyOf(host, channel), { server, direct });
  }
}

/** Rejects with the reason. A run may have begun before its server changed hands or left the list. */
export async function requireOpenServer(
  host: Host,
  who: Pick<Visitor, "user" | "channel">,
  signal: AbortSignal,
): Promise<void> {
  if (!rulesOf(host)?.hasServers) return;
  const visitor = { ...who, direct: false, ...(await recallPlace(host, who.channel)) };
  if (await patientCheck(host, visitor, signal)(isOpenServer)) return;
  throw new Error(closedServer(host, visitor).text);
}

export function recallPlace(host: Host, channel: string): Promise<Place | undefined> {
  return host.store.values.get<Place>(keyOf(host, channel));
}
