import type { BlobStore } from "../../team/workbench.ts";
import type { Git } from "../git/git.ts";

/** Git's id for no content, which is nobody's secret and that of every other empty file too. */
const EMPTY = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";

/**
 * The contents of people's attachments. They stay out of the checkpoints' packs, which nothing could
 * erase them from. Each lies in the blob store by itself, and goes when its message is deleted.
 */
export class AttachmentStore {
  /** The ids of the contents that git has, and of those that are gone for good. */
  readonly present = new Set<string>();
  readonly erased = new Set<string>();
  readonly #git: Git;
  readonly #blobs: BlobStore;
  readonly #listKey: string;

  constructor(git: Git, blobs: BlobStore, listKey: string) {
    this.#git = git;
    this.#blobs = blobs;
    this.#listKey = listKey;
  }

  /** Gives the stored content to git, and its id, unless it has been erased. */
  async add(key: string): Promise<string | undefined> {
    const id = await this.#copyToGit(key);
    if (id === undefined || id === EMPTY) return id;
    const list = { ...(await this.#list()), [id]: key };
    await this.#blobs.put(this.#listKey, Buffer.from(JSON.stringify(list)));
    this.present.add(id);
    this.erased.delete(id);
    return id;
  }

  /** Takes from the blob store what this machine lacks. */
  async load(): Promise<void> {
    this.present.clear();
    this.erased.clear();
    for (const [id, key] of Object.entries(await this.#list())) {
      const found = (await this.#git.find(`${id}^{blob}`)) ?? (await this.#copyToGit(key));
      (found ? this.present : this.erased).add(id);
    }
  }

  async #copyToGit(key: string): Promise<string | undefined> {
    const input = await this.#blobs.get(key);
    return input && this.#git.text(["hash-object", "-w", "--stdin"], { input });
  }

  /** Each content's id, and its key in the blob store. */
  async #list(): Promise<Record<string, string>> {
    const bytes = await this.#blobs.get(this.#listKey);
    return bytes ? JSON.parse(Buffer.from(bytes).toString()) : {};
  }
}
