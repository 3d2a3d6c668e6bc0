import { execFileSync } from "node:child_process";
import { onTestFinished } from "vitest";
import { makeFolder, removeFolder } from "../../support/serve.ts";

const BILLING = { "billing.py": "def refund(order):\n    return order.total\n" };

/** A repository's settings, with one commit behind them. */
export function repository(more = {}, files: Record<string, string> = BILLING) {
  const url = makeFolder(files);
  onTestFinished(() => removeFolder(url));
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
      cwd: url,
    });
  git("init", "-q");
  git("add", ".");
  git("commit", "-qm", "Start");
  return { url, ...more };
}
