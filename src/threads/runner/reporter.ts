import { createHash } from "node:crypto";
import type { Environment } from "../../team/log/environment.ts";
import type { Run } from "../../team/log/state.ts";
import type { Reporter } from "../../team/workbench.ts";

/** Puts what a run's workspace is doing on its card, and the workspace's notices in its thread. */
export function reporterFor(env: Environment, run: Run, signal: AbortSignal): Reporter {
  // Several worktrees may be at work at once.
  const activities: string[] = [];
  const show = (): Promise<unknown> =>
    env.append(() => {
      const activity = activities.at(-1);
      const isNews = !signal.aborted && run.status === "running" && activity !== run.activity;
      return isNews ? [{ type: "workspace.busy", activity }] : [];
    });
  return {
    async during(activity, work) {
      activities.push(activity);
      try {
        await show();
        return await work();
      } finally {
        activities.splice(activities.indexOf(activity), 1);
        await show();
      }
    },
    async notice(text) {
      // Candidates' worktrees fail alike, but for the paths and times in their output.
      const once = createHash("sha256")
        .update(text.split("\n")[0] ?? "")
        .digest("base64url");
      await env.append(() =>
        signal.aborted || run.noticesGiven.has(once) ? [] : [{ type: "notice", text, once }],
      );
    },
  };
}
