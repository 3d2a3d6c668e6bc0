import { join, resolve } from "node:path";
import type { RepoSettings, Settings } from "../../config/settings.ts";
import type { Reporter } from "../../team/workbench.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import type { WorkTree } from "../checkpoints/work-tree.ts";
import { plainText } from "../commands/output.ts";
import { digest } from "../files/disk.ts";
import type { CommandResult, Sandbox, SandboxCommand } from "../sandbox/port.ts";

export type SetupSettings = Pick<
  RepoSettings,
  "setup" | "test" | "lint" | "setupEnv" | "env" | "timeoutMs"
>;

/** What setting up one work tree takes. */
export interface Job {
  now: Snapshot;
  tree: WorkTree;
  repo: SetupSettings;
  settings: Settings;
  sandbox: Sandbox;
  report: Reporter;
  signal: AbortSignal;
}

export const INSTALLING = "Installing dependencies";

const QUOTED_LENGTH = 1500;

/** Runs in the working folder, with the repository's variables and time limit. */
export function runScript(
  { now, tree, repo, sandbox, signal }: Job,
  script: string,
  { env, network }: Pick<SandboxCommand, "env" | "network"> = {},
): Promise<CommandResult> {
  return sandbox.run({
    script,
    workspace: tree.root,
    cwd: join(tree.root, now.start.part),
    env: { ...env, ...repo.env },
    network,
    timeoutMs: repo.timeoutMs,
    signal,
  });
}

export function cacheFolder({ now: { source, start }, settings }: Job, key: string): string {
  const origin =
    source.kind === "repo" ? source.settings.url : source.kind === "path" ? source.path : "";
  return resolve(settings.dataDir, "setups", digest([origin, start.part]), key);
}

export function endingOf({ limit, exitCode }: CommandResult): string {
  return limit ? `ran into its ${limit} limit` : `failed with exit code ${exitCode}`;
}

export function tailOf(output: string): string {
  const text = plainText(output).trim();
  return text.slice(-QUOTED_LENGTH).toWellFormed();
}
