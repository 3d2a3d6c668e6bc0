import type { RepoSettings, Settings } from "../../config/settings.ts";
import { describeError } from "../../team/util/errors.ts";
import { addressOf, optionsFor } from "../../workspace/checkout/remote.ts";
import { remove } from "../../workspace/files/disk.ts";
import { Git } from "../../workspace/git/git.ts";
import { Outage } from "../attempt.ts";
import type { Instance } from "../task-file.ts";

export const BRANCH = "main";

/**
 * The entry under `repos` that is named after the instance or its repository, or whose address
 * ends in that. With none, the repository on GitHub, and no environment.
 */
export function sourceFor({ id, repo }: Instance, repos: Settings["repos"]): RepoSettings {
  const names = [id, repo, repo.replace("/", "__"), projectOf(repo)];
  const named = names.find((name) => Object.hasOwn(repos, name));
  const isAt = ({ url }: RepoSettings): boolean =>
    url
      .replace(/(\.git)?\/?$/, "")
      .replace(":", "/")
      .toLowerCase()
      .endsWith(`/${repo.toLowerCase()}`);
  const given = named === undefined ? Object.values(repos).find(isAt) : repos[named];
  return given ?? { url: `https://github.com/${repo}.git`, channels: [], setupEnv: {}, env: {} };
}

export function projectOf(repo: string): string {
  return repo.slice(repo.indexOf("/") + 1);
}

/** Makes a repository of the base commit alone, so that there is nothing later to be found in it. */
export async function fetchBase(
  { id, baseCommit }: Instance,
  source: RepoSettings,
  folder: string,
  signal: AbortSignal,
): Promise<void> {
  const git = new Git(folder);
  const address = addressOf(source);
  const fetch = ["fetch", "--quiet", "--no-tags", "--depth=1", "--", address.url, baseCommit];
  await remove(folder);
  await git.create();
  try {
    await git.bytes(fetch, optionsFor(address, signal));
  } catch (error) {
    throw new Outage(
      `The commit ${baseCommit} could not be fetched from ${address.url.replace(/\/\/[^/]*@/, "//")} ` +
        `(${describeError(error)}). Give a clone that has it as \`repos.${id}.url\`.`,
    );
  }
  const root = await git.text(["commit-tree", "-m", "Start", await git.treeOf(baseCommit)]);
  await git.bytes(["update-ref", `refs/heads/${BRANCH}`, root]);
}
