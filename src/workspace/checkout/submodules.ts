import { lutimes, readdir, realpath } from "node:fs/promises";
import { join, posix } from "node:path";
import type { RepoSettings } from "../../config/settings.ts";
import { describeError } from "../../team/util/errors.ts";
import { SUBMODULE_TIME } from "../checkpoints/left-out.ts";
import { type Git, SUBMODULE_MODE, type TreeEntry } from "../git/git.ts";
import type { Missing } from "./lfs.ts";
import { findPointers } from "./lfs-pointers.ts";
import { checkoutAround } from "./local-folder.ts";
import { writePack } from "./packs.ts";
import { Remote, webAddressOf } from "./remote.ts";
import type { Source } from "./source.ts";

export interface Submodule {
  name: string;
  /** From the workspace's root. */
  path: string;
  commit: string;
}

interface Job {
  /** The thread's git, which gets the submodules' objects. */
  git: Git;
  source: Source;
  /** The entries under `repos` that this channel may use. */
  openRepos: Record<string, RepoSettings>;
  dataDir: string;
  signal: AbortSignal;
}

/** A repository that lists submodules: where it came from, and where it lies in the workspace. */
interface Parent {
  url: string;
  path: string;
  commit: string;
  entries: TreeEntry[];
  depth: number;
}

const MOST_DEPTH = 4;

/** Fetches the submodules that the base lists, and theirs. A parent comes before its children. */
export async function fetchSubmodules(
  top: Pick<Parent, "url" | "commit" | "entries">,
  job: Job,
): Promise<{ submodules: Submodule[]; missing: Missing[] }> {
  const { git, signal } = job;
  const submodules: Submodule[] = [];
  const missing: Missing[] = [];
  const parents: Parent[] = [{ ...top, path: "", depth: 0 }];
  for (const parent of parents) {
    const links = parent.entries.filter(({ mode }) => mode === SUBMODULE_MODE);
    const listed = links.length > 0 ? await readGitmodules(git, parent.commit) : [];
    for (const link of links) {
      const path = posix.join(parent.path, link.path);
      try {
        const { name = path, url } = listed.find((each) => each.path === link.path) ?? {};
        if (parent.depth === MOST_DEPTH) throw new Error("it is nested too deep");
        const { remote, wanted } = await locate(link, url, parent, job);
        const { commit, shallow = remote.mirror } = await remote.fetchFiles(wanted, wanted, signal);
        await writePack(
          shallow,
          [`--shallow ${commit}`, commit],
          join(git.directory, "objects"),
          signal,
        );
        const entries = await git.entries(commit);
        for (const pointer of await findPointers(git, entries)) {
          const reason = "only its LFS pointer is here, as it is in a submodule";
          missing.push({ path: `${path}/${pointer.path}`, reason });
        }
        submodules.push({ name, path, commit });
        parents.push({ url: remote.address.url, path, commit, entries, depth: parent.depth + 1 });
      } catch (error) {
        signal.throwIfAborted();
        missing.push({
          path: `${path}/`,
          reason: `the submodule is empty: ${describeError(error)}`,
        });
      }
    }
  }
  return { submodules, missing };
}

/** Writes each submodule's files into its folder, if that is empty. */
export async function laySubmodules(
  git: Git,
  root: string,
  submodules: Submodule[],
): Promise<void> {
  for (const { path, commit } of submodules) {
    const folder = join(await realpath(root), path);
    // A command may have put a link in its way.
    if ((await realpath(folder).catch(() => "")) !== folder) continue;
    if ((await readdir(folder).catch(() => [""])).length > 0) continue;
    await git.buildTree(async (index) => {
      await index.bytes(["read-tree", "--reset", "-u", commit]);
    }, folder);
    const time = new Date(SUBMODULE_TIME);
    for (const entry of await git.entries(commit))
      await lutimes(join(folder, entry.path), time, time);
  }
}

async function readGitmodules(git: Git, commit: string): Promise<Record<string, string>[]> {
  const args = ["config", "-z", "--no-includes", `--blob=${commit}:.gitmodules`, "--list"];
  const byName = new Map<string, Record<string, string>>();
  for (const record of await git.list(args, { accept: [1, 128] })) {
    const [, name, key = "", value = ""] = /^submodule\.(.+)\.(path|url)\n(.*)$/.exec(record) ?? [];
    if (name) byName.set(name, { ...byName.get(name), name, [key]: value.replace(/\/$/, "") });
  }
  return [...byName.values()];
}

/**
 * Anyone who can commit can list a submodule, so the list must not open a repository to a channel.
 * Only one under `repos` that is open to the channel is fetched with credentials.
 */
async function locate(
  link: TreeEntry,
  listed: string | undefined,
  parent: Parent,
  { source, openRepos, dataDir }: Job,
): Promise<{ remote: Remote; wanted: string }> {
  if (source.kind !== "repo") {
    const folder = join(parent.url, link.path);
    const checkout = await checkoutAround(folder);
    if (checkout?.root !== folder || !checkout.commit)
      throw new Error("it is not checked out in the folder");
    return { remote: Remote.checkout(folder, dataDir), wanted: checkout.commit };
  }
  if (!listed) throw new Error(".gitmodules gives no address for it");
  const url = /^\.\.?\//.test(listed) ? resolveAddress(parent.url, listed) : listed;
  const web = webAddressOf(url);
  const home = webAddressOf(source.settings.url);
  if (web?.host !== home?.host) throw new Error("it is not on the repository's own host");
  for (const [name, settings] of Object.entries(openRepos)) {
    if (identityOf(settings.url) !== identityOf(url)) continue;
    const isSameOrigin = webAddressOf(settings.url)?.origin === home?.origin;
    const token = settings.token ?? (isSameOrigin ? source.settings.token : undefined);
    const repo = {
      kind: "repo" as const,
      name,
      settings: { ...settings, ...(token && { token }) },
    };
    return { remote: Remote.named(repo, dataDir), wanted: link.id };
  }
  if (!web || !home) throw new Error("it is not under `repos`, or not open to this channel");
  return {
    remote: Remote.anonymous(`${home.protocol}//${home.host}${web.pathname}`, dataDir),
    wanted: link.id,
  };
}

/** Git counts from the parent's address as if that were a folder. */
function resolveAddress(parent: string, relative: string): string {
  const [, host = "", path = ""] = /^(\w+:\/\/[^/]*|[^/]+:)?(.*)$/.exec(parent) ?? [];
  return host + posix.join(path, relative);
}

/** The same for every spelling of one repository's address. */
function identityOf(url: string): string {
  const web = webAddressOf(url);
  const place = web ? `${web.host}${web.pathname}`.toLowerCase() : url.replace(/^file:\/\//, "");
  return place.replace(/(\.git)?\/?$/, "");
}
