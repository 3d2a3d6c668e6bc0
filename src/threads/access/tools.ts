import type { Host } from "../host.ts";
import { isPublicSide } from "./offers.ts";

/** The tool groups that this channel may not use, each with the reason that the thread is given. */
export function barredTools(host: Host, channel: string): Record<string, string> {
  if (host.chat.operator) return {};
  const barred = Object.entries(host.settings.mcp).filter(([, { channels = [] }]) =>
    channels.length > 0 ? !channels.includes(channel) : isPublicSide(host),
  );
  const reason = (name: string): string =>
    `This channel may not use the MCP server "${name}". To allow it, list the channel's id, ` +
    `${channel}, under \`mcp.${name}.channels\` in the settings.`;
  return Object.fromEntries(barred.map(([name]) => [`mcp:${name}`, reason(name)]));
}
