import { mkdir, realpath } from "node:fs/promises";
import { join } from "node:path";
import { decodeFile } from "../../team/text/encoding.ts";
import type { Snapshot } from "../../workspace/checkout/snapshot.ts";
import { entryAt, remove } from "../../workspace/files/disk.ts";
import { withLock } from "../../workspace/files/lock.ts";
import { readRegular, writeRegular } from "../../workspace/files/paths.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";

/** Git searches bytes, so the files in other encodings are searched in copies that are UTF-8. */
interface Copies {
  folder: string;
  /** From the root, and from `folder`. */
  paths: Set<string>;
  checkpoint: string;
}

/** These only find the files that are worth decoding. */
const NOT_UTF8 = String.raw`[\xc0-\xff](?![\x80-\xbf])|(?<![\x80-\xff])[\x80-\xbf]`;
const UTF16 = String.raw`^(?:\xff\xfe|\xfe\xff|\x00?(?:[^\x00]\x00){3}[^\x00])`;
const MAX_FILE_BYTES = 25 * 2 ** 20;
/** With more changes than this, git finds the files sooner than we could read them all. */
const MOST_READ = 200;

const known = new WeakMap<ThreadWorkspace, Copies>();

/** Only for use inside `view`. After the first call it looks only at what has changed. */
export function utf8Copies(
  workspace: ThreadWorkspace,
  { checkpoint }: Snapshot,
  signal: AbortSignal,
): Promise<Copies> {
  const { git } = workspace.tree;
  // Commands cannot reach git's folder, and it goes whenever an attachment is erased.
  const folder = join(git.directory, "utf8-copies");

  async function candidates(): Promise<string[]> {
    const find = (binaries: string, pattern: string): Promise<string[]> =>
      git.list(["grep", binaries, "-lzP", "-e", pattern], { accept: [1], signal });
    return (await Promise.all([find("-I", NOT_UTF8), find("--text", UTF16)])).flat();
  }

  return withLock(folder, signal, async () => {
    const last = (await entryAt(folder)) && known.get(workspace);
    if (last?.checkpoint === checkpoint) return last;
    known.delete(workspace);
    const changed = last && (await git.changedPaths(last.checkpoint, checkpoint));
    const isFew = last && changed && changed.length <= MOST_READ;
    const paths = new Set(isFew ? last.paths : []);
    if (!isFew) await remove(folder);
    for (const path of isFew ? changed : []) {
      // A folder that has become a file goes too.
      const place = join(folder, path);
      if (await entryAt(place)) await remove(place);
      paths.delete(path);
    }
    await mkdir(folder, { recursive: true });
    for (const path of isFew ? changed : await candidates()) {
      const text = await textIfNotUtf8(workspace, path);
      if (text === undefined) continue;
      await writeRegular(join(folder, path), path, text);
      paths.add(path);
    }
    const copies = { folder, paths, checkpoint };
    known.set(workspace, copies);
    return copies;
  });
}

async function textIfNotUtf8({ root }: ThreadWorkspace, path: string): Promise<string | undefined> {
  const place = join(root, path);
  // A deleted file's folder may be a link by now.
  if ((await realpath(place).catch(() => "")) !== join(await realpath(root), path)) return;
  const entry = await entryAt(place);
  if (!entry?.isFile() || entry.size > MAX_FILE_BYTES) return;
  const bytes = await readRegular(place, path);
  const decoded = bytes && decodeFile(bytes);
  return decoded?.encoding.name === "utf-8" ? undefined : decoded?.text;
}
