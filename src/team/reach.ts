/** What a tool can reach beyond its thread. A run can be denied any of these. */
export type Reach = "web" | "mcp" | "history";

const GROUPS = new Map<string, Reach>([
  ["search", "web"],
  ["fetch", "web"],
  ["history", "history"],
]);

/** By name, because a name is all that the log keeps of a tool. */
const TOOLS = new Map<string, Reach>([
  ["web_search", "web"],
  ["fetch_page", "web"],
  ["read_history", "history"],
  ["read_thread", "history"],
]);

const DENIED: Record<Reach, string> = {
  web: "the web",
  mcp: "MCP servers",
  history: "the channel's history",
};

export function reachOfTool(name: string): Reach | undefined {
  return TOOLS.get(name);
}

function reachOfGroup(group: string): Reach | undefined {
  return group.startsWith("mcp:") ? "mcp" : GROUPS.get(group);
}

/** Whether each of the run's calls to this tool group needs a person's approval. */
export function isGuarded({ guarded }: { guarded?: Reach[] | undefined }, group: string): boolean {
  return guarded?.some((reach) => reach === reachOfGroup(group)) ?? false;
}

/** Why a run may not have this tool group, if that is so. */
export function whyDenied(
  { denied }: { denied?: Reach[] | undefined },
  group: string,
): string | undefined {
  const reach = reachOfGroup(group);
  if (!reach || !denied?.includes(reach)) return undefined;
  return `This run may not use ${DENIED[reach]}, because text from outside the chat started it. Ask in a message of your own for that.`;
}

/** Why a thread that has reached `used` may not call this tool: a web page could ask for the channel's words. */
export function whyNotBoth(used: Set<Reach>, tool: string): string | undefined {
  const reach = reachOfTool(tool);
  const reason = "so that no web page can draw out what was said here. A new thread can.";
  if (reach === "web" && used.has("history")) {
    return `This thread has read the channel's history, and may not use the web too, ${reason}`;
  }
  if (reach === "history" && used.has("web")) {
    return `This thread has used the web, and may not read the channel's history too, ${reason}`;
  }
  return undefined;
}
