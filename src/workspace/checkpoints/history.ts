import { giveWay } from "../../team/util/timing.ts";
import type { BlobStore } from "../../team/workbench.ts";
import type { Git } from "../git/git.ts";
import { AttachmentStore } from "./attachment-store.ts";

/** With no clock in it, the same commit gets the same id on every machine. */
const TIMELESS = { GIT_AUTHOR_DATE: "@0 +0000", GIT_COMMITTER_DATE: "@0 +0000" };
/** The store writes and erases a value in one go, which holds up every thread. */
const PIECE_BYTES = 2 ** 19;

/**
 * A workspace's checkpoints. Each is a commit, stored as its parent's id, a line end and a pack
 * of the objects that it adds, so the chain can be replayed on any machine. The rest of a large pack
 * lies under keys of its own, whose number follows the parent's id after a space.
 */
export class History {
  readonly git: Git;
  readonly attachments: AttachmentStore;
  readonly #blobs: BlobStore;
  readonly #prefix: string;

  constructor(git: Git, blobs: BlobStore, prefix: string) {
    this.git = git;
    this.#blobs = blobs;
    this.#prefix = prefix;
    this.attachments = new AttachmentStore(git, blobs, this.#key("attachments"));
  }

  /** The first checkpoint. It has no parent, so nothing here depends on a repository's past. */
  begin(tree: string): Promise<string> {
    return this.git.text(["commit-tree", "-m", "start", tree], { env: TIMELESS });
  }

  async add(tree: string, parent: string, message: string): Promise<string> {
    const checkpoint = await this.git.text(["commit-tree", "-p", parent, tree], {
      input: `${message}\n`,
      env: TIMELESS,
    });
    await this.store(checkpoint, parent);
    return checkpoint;
  }

  async store(checkpoint: string, parent = ""): Promise<void> {
    const without = [parent, ...this.attachments.present].filter(Boolean).map((id) => `^${id}\n`);
    const pack = await this.git.bytes(["pack-objects", "--revs", "--stdout", "--quiet"], {
      input: `${checkpoint}\n${without.join("")}`,
    });
    const piece = (at: number): Buffer => pack.subarray(at * PIECE_BYTES, (at + 1) * PIECE_BYTES);
    const more = Math.ceil(pack.length / PIECE_BYTES) - 1;
    for (let at = 1; at <= more; at++) {
      await this.#blobs.put(this.#key(`${checkpoint}/${at}`), piece(at));
      await giveWay();
    }
    // Last, so that a checkpoint which is found is whole.
    const heading = Buffer.from(more > 0 ? `${parent} ${more}\n` : `${parent}\n`);
    await this.#blobs.put(this.#key(checkpoint), Buffer.concat([heading, piece(0)]));
  }

  /** Takes from the blob store whatever this machine lacks of a checkpoint. */
  async recover(checkpoint: string, signal: AbortSignal | undefined): Promise<void> {
    if (!/^[0-9a-f]{40}$/.test(checkpoint)) throw lost(checkpoint);
    const packs: Uint8Array[] = [];
    let wanted = checkpoint;
    while (wanted && !(await this.git.hasCommit(wanted))) {
      signal?.throwIfAborted();
      const { parent, pack } = await this.#loadFiles(wanted);
      packs.unshift(pack);
      wanted = parent;
    }
    // Oldest first, so that having a commit means having all before it, even after a crash.
    for (const input of packs) await this.git.bytes(["index-pack", "--stdin"], { input, signal });
  }

  /** Brings in the attachments, and gives a checkpoint that has none of those which were erased. */
  async withAttachments(checkpoint: string): Promise<string> {
    await this.attachments.load();
    if (this.attachments.erased.size === 0) return checkpoint;
    const gone = (await this.git.entries(checkpoint)).filter(({ id }) =>
      this.attachments.erased.has(id),
    );
    if (gone.length === 0) return checkpoint;
    return this.add(await this.git.treeWithout(checkpoint, gone), checkpoint, "erase");
  }

  /** The checkpoints up to this one, newest first. */
  async log(checkpoint: string): Promise<{ id: string; message: string }[]> {
    const records = await this.git.list(["log", "-z", "--format=%H %B", checkpoint, "--"]);
    return records.map((record) => ({ id: record.slice(0, 40), message: record.slice(41).trim() }));
  }

  async readNote<T>(name: string): Promise<T | undefined> {
    const bytes = await this.#blobs.get(this.#key(name));
    return bytes && (JSON.parse(Buffer.from(bytes).toString()) as T);
  }

  writeNote(name: string, value: unknown): Promise<void> {
    return this.#blobs.put(this.#key(name), Buffer.from(JSON.stringify(value)));
  }

  async #loadFiles(checkpoint: string): Promise<{ parent: string; pack: Buffer }> {
    const read = async (name: string): Promise<Uint8Array> => {
      await giveWay();
      const bytes = await this.#blobs.get(this.#key(name));
      if (!bytes) throw lost(checkpoint);
      return bytes;
    };
    const record = await read(checkpoint);
    const lineEnd = record.indexOf(0x0a);
    const [parent = "", more = 0] = Buffer.from(record.subarray(0, lineEnd)).toString().split(" ");
    const pieces = [record.subarray(lineEnd + 1)];
    for (let at = 1; at <= Number(more); at++) pieces.push(await read(`${checkpoint}/${at}`));
    return { parent, pack: Buffer.concat(pieces) };
  }

  #key(name: string): string {
    return `${this.#prefix}/${name}`;
  }
}

function lost(checkpoint: string): Error {
  return new Error(
    `This thread's files cannot be restored: checkpoint ${checkpoint} is not in the database. ` +
      "Restore the database from a backup, or start a new thread.",
  );
}
