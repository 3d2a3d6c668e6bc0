import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { RepoSettings } from "../../config/settings.ts";
import { remove, unlessMissing, writeJson } from "../files/disk.ts";
import { type Git, SUBMODULE_MODE } from "../git/git.ts";
import { fetchLfsFiles, type Missing } from "./lfs.ts";
import { findPointers } from "./lfs-pointers.ts";
import type { Remote } from "./remote.ts";
import type { Source } from "./source.ts";
import type { Announce, Start } from "./start.ts";
import { fetchSubmodules, type Submodule } from "./submodules.ts";

/** What a repository holds outside its own objects: files in LFS, and submodules. */
export interface Extras {
  lfsPaths: string[];
  submodules: Submodule[];
  missing: Missing[];
}

export interface ExtrasJob {
  git: Git;
  source: Source;
  start: Start;
  remote: Remote;
  openRepos: Record<string, RepoSettings>;
  dataDir: string;
  lfsFolder: string;
  mostLfsMb: number;
  announce: Announce;
  signal: AbortSignal;
}

export const NO_EXTRAS: Extras = { lfsPaths: [], submodules: [], missing: [] };

/** They are fetched once for each copy of a workspace, so that the files and the briefing stay the same. */
export async function loadExtras(job: ExtrasJob): Promise<Extras> {
  const receipt = receiptOf(job.git);
  const known = await unlessMissing(readFile(receipt, "utf8"));
  if (known) return JSON.parse(known);
  const extras = await fetchExtras(job);
  await writeJson(receipt, extras);
  return extras;
}

/** For when the base has moved. */
export function forgetExtras(git: Git): Promise<void> {
  return remove(receiptOf(git));
}

function receiptOf(git: Git): string {
  return join(git.directory, "extras.json");
}

async function fetchExtras(job: ExtrasJob): Promise<Extras> {
  const { git, start, remote, lfsFolder: folder, mostLfsMb: mostMb } = job;
  const entries = await git.entries(start.checkpoint);
  const pointers = await findPointers(git, entries);
  if (pointers.length === 0 && entries.every(({ mode }) => mode !== SUBMODULE_MODE))
    return NO_EXTRAS;
  return job.announce(async () => {
    const lfs = await fetchLfsFiles(pointers, { ...job, folder, mostMb });
    const top = { url: remote.address.url, commit: start.checkpoint, entries };
    const { submodules, missing } = await fetchSubmodules(top, job);
    return { lfsPaths: lfs.paths, submodules, missing: [...missing, ...lfs.missing] };
  });
}
