import { join, posix, relative } from "node:path";
import type { FileContent } from "../../team/message.ts";
import { storeFile } from "../../team/workbench.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import { entryAt, remove } from "../files/disk.ts";
import { resolveInside, writeRegular } from "../files/paths.ts";
import { ATTACHMENTS_FOLDER } from "../files/reserved-names.ts";
import type { ThreadWorkspace } from "./thread-workspace.ts";

/** A checkpoint's message lists what it attached, so the list follows the checkpoint. */
const MARK = "attach ";
const MAX_NAME_BYTES = 200;

/** Each attachment's path from the root, and the id of the content that it last came with. */
export async function attachedFiles({
  history,
  checkpoint,
}: Snapshot): Promise<Map<string, string>> {
  const oldestFirst = (await history.log(checkpoint)).reverse();
  const lists = oldestFirst.filter(({ message }) => message.startsWith(MARK));
  const all = lists.flatMap(
    ({ message }) => JSON.parse(message.slice(MARK.length)) as [string, string][],
  );
  return new Map(all.filter(([, id]) => !history.attachments.erased.has(id)));
}

export async function attach(
  workspace: ThreadWorkspace,
  files: FileContent[],
  signal: AbortSignal,
): Promise<string> {
  // Before the clone and the setup, during which a message may be deleted.
  const stored = await Promise.all(
    files.map(async (file) => ({ file, key: (await storeFile(workspace.blobs, file)).key })),
  );
  return workspace.transact(signal, async (now) => {
    const folder = now.source.kind === "empty" ? "." : ATTACHMENTS_FOLDER;
    const earlier = await attachedFiles(now);
    const taken = new Set<string>();
    const added: [string, string][] = [];
    for (const { file, key } of stored) {
      const id = await now.history.attachments.add(key);
      if (id === undefined) continue;
      const home = await homeOf(workspace, folder);
      const place = await freePlace(home, safeName(file.name), taken);
      const path = relative(workspace.root, place);
      // A repeat must not undo what the team has since done to the file.
      if (earlier.get(path) === id && (await entryAt(place))) continue;
      await remove(place);
      await writeRegular(place, file.name, file.bytes);
      added.push([path, id]);
    }
    if (added.length === 0) return now.checkpoint;
    const paths = added.map(([path]) => path);
    return (await workspace.commit(now, MARK + JSON.stringify(added), paths)).checkpoint;
  });
}

async function homeOf(workspace: ThreadWorkspace, folder: string): Promise<string> {
  const home = await resolveInside(workspace, folder, "keep");
  if (!(await entryAt(home))?.isDirectory()) await remove(home);
  return home;
}

/** A newer attachment replaces a file of its name, but not a folder or another of its message. */
async function freePlace(home: string, name: string, taken: Set<string>): Promise<string> {
  const { name: stem, ext } = posix.parse(name);
  for (let number = 1; ; number++) {
    const candidate = number === 1 ? name : `${stem}-${number}${ext}`;
    const place = join(home, candidate);
    if (taken.has(candidate.toLowerCase()) || (await entryAt(place))?.isDirectory()) continue;
    taken.add(candidate.toLowerCase());
    return place;
  }
}

function safeName(name: string): string {
  const cleaned = (name.split(/[/\\]/).at(-1) ?? "")
    .toWellFormed()
    .replace(/[\p{Cc}\p{Cf}<>:"|?*~]/gu, "_")
    .trim()
    .replace(/^(-|\.(?=git|troupe))/i, "_");
  if (/^\.*$/.test(cleaned)) return "attachment";
  // The end is kept, as it tells the type.
  const characters = [...cleaned].slice(-MAX_NAME_BYTES);
  while (Buffer.byteLength(characters.join("")) > MAX_NAME_BYTES) characters.shift();
  const shortened = characters.join("");
  return shortened === cleaned ? cleaned : `_${shortened}`;
}
