import { posix } from "node:path";
import type { FileContent } from "../../team/message.ts";
import { withoutTags } from "../../team/text/redacted.ts";
import { whyUnresolved } from "../../team/text/undelivered.ts";
import { giveWay } from "../../team/util/timing.ts";
import type { Handover, WorkbenchRequest } from "../../team/workbench.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import { notedAsLeftOut } from "../checkpoints/left-out.ts";
import { requireDeliverable, TooLargeToDeliver } from "../checkpoints/size-limit.ts";
import type { WorkTree } from "../checkpoints/work-tree.ts";
import { fileContent } from "../files/media-type.ts";
import { isReproduction, staysOutOfPatch } from "../files/reserved-names.ts";
import { type Git, LINK_MODE, type TreeEntry } from "../git/git.ts";
import { pullRequestTarget } from "../github/target.ts";
import { changedProducts } from "../setup/products.ts";
import { attachedFiles } from "../thread/attachments.ts";
import { unresolvedPaths } from "./conflicts.ts";

/** A fixed time makes the same files give the same zip. */
const ZIP_TIME = new Date(2000, 0, 1);
const UNIX = 3;
const BINARY_IDS = /\nindex (\w{40})\.\.(\w{40})[ \d]*\nGIT binary patch\n/;
/** Searching and compressing block the process, so other threads get a turn after this much. */
const STEP_BYTES = 2 ** 20;
/** Longer than any spelling of a secret, so that one which lies across two steps is found. */
const OVERLAP_BYTES = 2 ** 16;

type SecretCheck = NonNullable<WorkbenchRequest["showsSecret"]>;

/** What would be delivered, before it is packed. */
interface Work extends Pick<Handover, "changed" | "publishable"> {
  /** What the checkpoint holds of the team's making, and the files do not. */
  dropped: string[];
  withheld(showsSecret: SecretCheck): Promise<string[]>;
  pack(): Promise<FileContent[]>;
}

function workOf(now: Snapshot, signal: AbortSignal, header = ""): Promise<Work> {
  return now.source.kind === "empty" ? asFiles(now, signal) : asPatch(now, signal, header);
}

export async function handOver(
  now: Snapshot,
  tree: WorkTree,
  showsSecret: SecretCheck | undefined,
  signal: AbortSignal,
  header?: string,
): Promise<Handover> {
  const unresolved = await unresolvedPaths(now);
  if (unresolved.length > 0) {
    const failure = `${whyUnresolved(unresolved)}. Ask the team to resolve it.`;
    return { files: [], changed: [], publishable: false, failure };
  }
  const found = await workOf(now, signal, header).catch((error: unknown) => {
    if (error instanceof TooLargeToDeliver) return error;
    throw error;
  });
  if (found instanceof TooLargeToDeliver) {
    return { files: [], changed: [], publishable: false, failure: found.message };
  }
  const { changed, publishable, dropped, ...work } = found;
  const noted = [...(await notedAsLeftOut(now.history)), ...(await changedProducts(tree))];
  const delivered = new Set(changed);
  const names = new Set([...dropped, ...noted.filter((name) => !delivered.has(name))]);
  const leftOut = names.size > 0 ? [...names].sort() : undefined;
  const withheld = showsSecret ? await work.withheld(showsSecret) : [];
  if (withheld.length > 0) return { files: [], changed, publishable: false, withheld, leftOut };
  return { files: await work.pack(), changed, publishable, leftOut };
}

/** The paths whose delivery would show a secret. */
export async function withheldPaths(
  now: Snapshot,
  showsSecret: SecretCheck,
  signal: AbortSignal,
): Promise<string[]> {
  return (await workOf(now, signal)).withheld(showsSecret);
}

/** A checkpoint's tree without the attachments and the reproduction. */
export async function deliveredTree(git: Git, checkpoint: string): Promise<string> {
  const leftOut = (await git.entries(checkpoint)).filter(({ path }) => staysOutOfPatch(path));
  return leftOut.length === 0 ? git.treeOf(checkpoint) : git.treeWithout(checkpoint, leftOut);
}

/** The evidence's first paragraph. `git apply` and `patch` pass over comments before the first file. */
function prefaceOf(evidence: string): Buffer {
  const [text = ""] = withoutTags(evidence).replaceAll("**", "").split("\n\n");
  return Buffer.from(text && `${text.replace(/^/gm, "# ")}\n\n`);
}

async function asPatch(now: Snapshot, signal: AbortSignal, header: string): Promise<Work> {
  const { source, start, checkpoint } = now;
  const { git } = now.history;
  const tree = await deliveredTree(git, checkpoint);
  const changed = await git.changedPaths(start.checkpoint, tree);
  requireDeliverable(await sizesInPatch(git, start.checkpoint, tree, changed));
  const flags = ["--patch", "--binary", "--find-renames", "--no-ext-diff", "--no-textconv"];
  const patch = await git.bytes(["diff-tree", ...flags, start.checkpoint, tree], { signal });
  const preface = prefaceOf(header);
  const attached = await attachedFiles(now);
  // The evidence tells of the reproduction.
  const dropped = (await git.entries(checkpoint)).filter(
    ({ path, id }) =>
      staysOutOfPatch(path) &&
      attached.get(path) !== id &&
      !(isReproduction(path) && preface.length > 0),
  );
  const hasTarget = source.kind === "repo" && pullRequestTarget(source.settings) !== undefined;
  return {
    changed,
    publishable: hasTarget && changed.length > 0,
    dropped: dropped.map(({ path }) => path),
    withheld: (showsSecret) => shownByPatch(git, patch, changed, showsSecret),
    pack: async () =>
      changed.length > 0 ? [fileContent("changes.patch", Buffer.concat([preface, patch]))] : [],
  };
}

/** Each file counts at the larger of its two sizes. One that only moved or changed its mode adds nothing. */
async function sizesInPatch(
  git: Git,
  from: string,
  to: string,
  changed: string[],
): Promise<{ path: string; size: number }[]> {
  const paths = new Set(changed);
  const changedIn = async (tree: string): Promise<TreeEntry[]> =>
    (await git.entries(tree)).filter(({ path }) => paths.has(path));
  const [before, after] = [await changedIn(from), await changedIn(to)];
  const oldIds = new Set(before.map(({ id }) => id));
  const moved = new Set(after.map(({ id }) => id).filter((id) => oldIds.has(id)));
  const sizes = new Map<string, number>();
  for (const { path, id, size } of await git.sized([...before, ...after])) {
    if (!moved.has(id)) sizes.set(path, Math.max(size, sizes.get(path) ?? 0));
  }
  return [...sizes].map(([path, size]) => ({ path, size }));
}

/** A patch shows the lines around a change too, and the whole of a binary file, before and after. */
async function shownByPatch(
  git: Git,
  patch: Buffer,
  changed: string[],
  showsSecret: SecretCheck,
): Promise<string[]> {
  const paths = new Set<string>();
  // Without its signs, a secret of several lines is whole again.
  const showsInLines: SecretCheck = (bytes) =>
    showsSecret(
      Buffer.from(
        Buffer.from(bytes)
          .toString("latin1")
          .replace(/\n[-+ ]/g, "\n"),
        "latin1",
      ),
    );
  for (let start = 0; start < patch.length; ) {
    const end = patch.indexOf("\ndiff --git ", start) + 1 || patch.length;
    const part = patch.subarray(start, end);
    start = end;
    const ids = BINARY_IDS.exec(part.toString("latin1", 0, OVERLAP_BYTES))?.slice(1) ?? [];
    const binaries = ids.length > 0 ? await git.blobs(ids.filter((id) => /[^0]/.test(id))) : [];
    if (!(await anyShows([part], showsInLines)) && !(await anyShows(binaries, showsSecret)))
      continue;
    const header = part.toString("utf8", 0, part.indexOf("\n"));
    paths.add(changed.find((path) => header.endsWith(` b/${path}`)) ?? header);
  }
  return [...paths];
}

async function anyShows(contents: Buffer[], showsSecret: SecretCheck): Promise<boolean> {
  for (const bytes of contents) {
    for (let start = 0; start < bytes.length; start += STEP_BYTES) {
      await giveWay();
      if (showsSecret(bytes.subarray(start, start + STEP_BYTES + OVERLAP_BYTES))) return true;
    }
  }
  return false;
}

async function asFiles(now: Snapshot, signal: AbortSignal): Promise<Work> {
  const { git } = now.history;
  const attached = await attachedFiles(now);
  const all = await git.entries(now.checkpoint);
  const made = all.filter(({ path, id }) => attached.get(path) !== id);
  const present = new Set(all.map(({ path }) => path));
  const deleted = [...attached.keys()].filter((path) => !present.has(path));

  const entries = await withLinksCopied(git, made, all);
  requireDeliverable(await git.sized(entries));
  const contents = await git.blobs(
    entries.map(({ id }) => id),
    signal,
  );
  const files = entries.map((entry, index) => ({
    ...entry,
    bytes: contents[index] ?? Buffer.of(),
  }));
  const packed = new Set(files.map(({ path }) => path));
  const dropped = made.map(({ path }) => path).filter((path) => !packed.has(path));
  return {
    changed: [...packed, ...deleted].sort(),
    publishable: false,
    dropped,
    async withheld(showsSecret) {
      const paths: string[] = [];
      for (const { path, bytes } of files) {
        if (await anyShows([Buffer.from(path), bytes], showsSecret)) paths.push(path);
      }
      return paths;
    },
    pack: async () =>
      files.length > 1
        ? [fileContent("project.zip", await zip(files, signal))]
        : files.map(({ path, bytes }) => fileContent(posix.basename(portable(path)), bytes)),
  };
}

/** An unpacked link could point anywhere, so a link to one of the files is a copy, and others go. */
async function withLinksCopied(
  git: Git,
  entries: TreeEntry[],
  all: TreeEntry[],
): Promise<TreeEntry[]> {
  const regular = new Map(
    all.filter(({ mode }) => mode !== LINK_MODE).map((entry) => [entry.path, entry]),
  );
  const links = entries.filter(({ mode }) => mode === LINK_MODE);
  const targets = await git.blobs(links.map(({ id }) => id));
  const copies = links.flatMap(({ path }, index) => {
    const target = String(targets[index]);
    const original = regular.get(posix.join(posix.dirname(path), target));
    return original && !posix.isAbsolute(target) ? [{ ...original, path }] : [];
  });
  return [...entries.filter(({ mode }) => mode !== LINK_MODE), ...copies];
}

/** On Windows a backslash separates folders, and could lead out of the one unpacked into. */
function portable(path: string): string {
  return path.replaceAll("\\", "_");
}

async function zip(files: (TreeEntry & { bytes: Buffer })[], signal: AbortSignal): Promise<Buffer> {
  const { Zip, ZipDeflate } = await import("fflate");
  const chunks: Uint8Array[] = [];
  const archive = new Zip((error, chunk) => {
    if (error) throw error;
    chunks.push(chunk);
  });
  for (const { path, mode, bytes } of files) {
    const member = new ZipDeflate(portable(path));
    member.mtime = ZIP_TIME;
    member.os = UNIX;
    member.attrs = Number.parseInt(mode, 8) << 16;
    archive.add(member);
    for (let start = 0; start === 0 || start < bytes.length; start += STEP_BYTES) {
      await giveWay();
      signal.throwIfAborted();
      member.push(bytes.subarray(start, start + STEP_BYTES), start + STEP_BYTES >= bytes.length);
    }
  }
  archive.end();
  return Buffer.concat(chunks);
}
