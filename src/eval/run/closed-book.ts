import type { Workbench } from "../../team/workbench.ts";
import type { Workbenches } from "../../tools/workbenches.ts";

const OFF = "The web and MCP servers are off in an evaluation, because the answers are published.";

/**
 * Takes away each tool that reaches beyond the sandbox. Installing is one of them: a project's
 * later release holds the fix. `onOutage` hears when the tools that run commands cannot be had.
 */
export function closedBook(all: Workbenches, onOutage: (reason: string) => void): Workbenches {
  const close = <Box extends Pick<Workbench, "group" | "fork">>(box: Box): Box => ({
    ...box,
    async group(name, signal) {
      if (/^(fetch$|search$|mcp:)/.test(name)) return { off: OFF };
      // Every role with a repository asks for these, so their lack is no news.
      if (name === "github") return { tools: [] };
      const group = await box.group(name, signal);
      if ("tools" in group) {
        return { tools: group.tools.filter((tool) => tool.name !== "install_packages") };
      }
      if (name === "shell" || name === "test") onOutage(group.off);
      return group;
    },
    ...(box.fork && { fork: forkOf(box.fork) }),
  });
  const forkOf =
    (fork: NonNullable<Workbench["fork"]>): Workbench["fork"] =>
    (...request) =>
      close(fork(...request));
  return { ...all, open: (request) => close(all.open(request)) };
}
