import type { Host } from "../host.ts";

export interface ChannelDefaults {
  team?: string | undefined;
  repo?: string | undefined;
}

function keyOf(host: Host, channel: string): string {
  return `defaults:${host.chat.platform}:${channel}`;
}

export async function defaultsOf(host: Host, channel: string): Promise<ChannelDefaults> {
  return (await host.store.values.get<ChannelDefaults>(keyOf(host, channel))) ?? {};
}

export async function changeDefaults(
  host: Host,
  channel: string,
  changes: ChannelDefaults,
): Promise<void> {
  const key = keyOf(host, channel);
  await host.store.changeValue<ChannelDefaults>(key, (before) => ({ ...before, ...changes }));
}
