import { isAbsolute, posix, resolve } from "node:path";
import type { RepoSettings } from "../../config/settings.ts";

export interface NamedRepo {
  kind: "repo";
  name: string;
  settings: RepoSettings;
}

/** What a workspace starts from. */
export type Source = { kind: "empty" } | { kind: "path"; path: string } | NamedRepo;

/** `branch` takes the place of the one in the settings. */
export function sourceOf(
  repo: string | undefined,
  repos: Record<string, RepoSettings>,
  branch?: string,
): Source {
  if (repo === undefined) return { kind: "empty" };
  const settings = Object.hasOwn(repos, repo) ? repos[repo] : undefined;
  if (settings)
    return { kind: "repo", name: repo, settings: branch ? { ...settings, branch } : settings };
  if (isAbsolute(repo)) return { kind: "path", path: resolve(repo) };
  const names = Object.keys(repos);
  const choice = names.length > 0 ? `Choose one of ${names.join(", ")}, or add` : "Add";
  throw new Error(
    `There is no repository called "${repo}". ${choice} it under \`repos\` in troupe.yaml.`,
  );
}

/** The part of a monorepo that the settings name, or "" for the whole. */
export function partOf(repo: NamedRepo): string {
  const part = posix.join(".", repo.settings.path ?? "").replace(/\/$/, "");
  if (part.split("/").includes("..")) {
    throw new Error(
      `repos.${repo.name}.path is "${repo.settings.path}", which leads out of the repository. ` +
        "Name a folder inside it.",
    );
  }
  return part === "." ? "" : part;
}
