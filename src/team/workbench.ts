import { createHash } from "node:crypto";
import type { Branch, PullRequestText } from "./branch.ts";
import type { FileContent, StoredFile } from "./message.ts";
import type { WaitOut } from "./outage.ts";
import type { PullHead, Toolbox, ToolResult } from "./tool.ts";

/** A thread's durable bytes. They are erased with the thread. */
export interface BlobStore {
  put(key: string, bytes: Uint8Array): Promise<void>;
  get(key: string): Promise<Uint8Array | undefined>;
}

/** Starts the name of a fork from which nothing is ever delivered. */
export const THROWAWAY = "throwaway-";

/** How a workspace tells people what it does. */
export interface Reporter {
  /** Shows the activity on the run's card while `work` runs. */
  during<T>(activity: string, work: () => Promise<T>): Promise<T>;
  /** Posts the text, unless the run has had one with the same first line. */
  notice(text: string): Promise<void>;
}

/** Reads the rest of a thread's channel. Times are in milliseconds. */
export interface History {
  search(
    words: string | undefined,
    period: { since: number; until: number },
    signal: AbortSignal,
  ): Promise<ToolResult>;
  thread(link: string, skip: number, signal: AbortSignal): Promise<ToolResult>;
}

export interface WorkbenchRequest {
  /** Unique to the thread, even across databases, and safe as a folder or branch name. */
  id: string;
  blobs: BlobStore;
  /** A name under `repos`, or from the terminal an absolute path. */
  repo: string | undefined;
  /** The names under `repos` that the thread's channel may use. No other submodule gets a token. */
  openRepos?: string[];
  /** The last one in the log. The workspace returns to it, and is rebuilt from the blob store if need be. */
  checkpoint: string | undefined;
  /** Tool groups that are off in this thread, each with the reason. */
  barred?: Record<string, string>;
  /** The repository's `setup` waits for the first command, since most questions need none. */
  defersSetup?: boolean;
  /** The run's id. An install that failed is tried again only by another run. */
  run?: number;
  report?: Reporter;
  /** Left out where there is no channel, as in the terminal. */
  history?: History | undefined;
  /** Names a worktree beside the thread's own. */
  fork?: string;
  /** That worktree starts with this pull request's files, on the set-up of its base. */
  pull?: PullHead | undefined;
  /** The thread's own checkpoint. A worktree that starts untouched starts from its base. */
  forkOf?: string | undefined;
  /** Left out, an outage of the repository's server is a failure. */
  waitOut?: WaitOut | undefined;
  /** A deliverable of which this holds is withheld. */
  showsSecret?: (bytes: Uint8Array) => boolean;
  /** How many pieces of a text are hidden from roles. */
  countHidden?: (text: string) => number;
}

export interface Handover {
  /** One file, a zip of a project, or a patch. Empty when the team changed nothing. */
  files: FileContent[];
  /** The paths that the team added, changed or deleted. */
  changed: string[];
  /** Whether `publish` can open a pull request. */
  publishable: boolean;
  /** Why there are no files, when they are too large. */
  failure?: string | undefined;
  /** The paths that would show a secret. With any, there are no files. */
  withheld?: string[] | undefined;
  /** What the team made that the files do not hold, caches aside. A folder ends in a slash. */
  leftOut?: string[] | undefined;
  /** The name of the one among `files` that was seen to open from the disk, as a whole page. */
  page?: string | undefined;
}

/** A thread's tools, seen from outside a turn. Nothing touches the disk until it is first needed. */
export interface Workbench extends Toolbox {
  /** Puts people's attachments in the workspace, and gives the new checkpoint. Safe to repeat. */
  attach(files: FileContent[], signal: AbortSignal): Promise<string>;
  /** `header` is the evidence, which heads a patch as comments. */
  handOver(signal: AbortSignal, header?: string): Promise<Handover>;
  /**
   * Pushes the thread's branch, and opens its draft pull request unless it has one. Safe to repeat.
   * With `onlyAdds`, it fails where it would have to open one.
   */
  publish(
    request: PullRequestText & { onlyAdds?: boolean },
    signal: AbortSignal,
  ): Promise<{ url: string; created: boolean }>;
  /** What a push would add to the thread's branch. Undefined before the first, and after the merge. */
  branch(signal: AbortSignal): Promise<Branch | undefined>;
  close(): Promise<void>;
}

export async function storeFile(
  blobs: BlobStore,
  { name, bytes, mediaType }: FileContent,
): Promise<StoredFile> {
  const key = `file/${createHash("sha256").update(bytes).digest("base64url")}`;
  await blobs.put(key, bytes);
  return { name, key, size: bytes.length, mediaType };
}

/** Leaves out files that have been erased. */
export async function loadFiles(blobs: BlobStore, stored: StoredFile[]): Promise<FileContent[]> {
  const files: FileContent[] = [];
  for (const { key, name, mediaType } of stored) {
    const bytes = await blobs.get(key);
    if (bytes) files.push({ name, bytes, mediaType });
  }
  return files;
}
