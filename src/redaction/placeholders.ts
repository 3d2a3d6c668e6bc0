import { createHash } from "node:crypto";
import { deflateSync, inflateSync } from "node:zlib";
import { PLACEHOLDER } from "../team/text/redacted.ts";
import type { BlobStore } from "../team/workbench.ts";
import { createRedactor, createSecretCheck, redactAll, redactedForms } from "./redact.ts";

/**
 * Hides text in a way that one thread can undo. Use it only for text from the workspace or from a model.
 * Tools undo placeholders when they write a file, so a role could learn any other secret that way.
 */
export class Placeholders {
  readonly #thread: string;
  readonly #blobs: BlobStore;
  readonly #secrets: string[];
  readonly #unsaved = new Map<string, string>();
  readonly #saved = new Set<string>();
  /** Only for use inside `hide`, which saves what the placeholders stand for. */
  readonly #redact: (text: string) => string;

  constructor(thread: string, blobs: BlobStore, secrets: string[]) {
    this.#thread = thread;
    this.#blobs = blobs;
    this.#secrets = secrets;
    this.#redact = createRedactor(secrets, (hidden) => {
      const tag = this.#tagOf(hidden);
      if (!this.#saved.has(tag)) this.#unsaved.set(tag, hidden);
      return `[redacted:${tag}]`;
    });
  }

  /** Runs `rewrite`, and stores its new placeholders before it returns, so they survive a restart. */
  async hide<T>(rewrite: (redact: (text: string) => string) => T): Promise<T> {
    const result = rewrite(this.#redact);
    for (const [tag, hidden] of this.#unsaved) {
      // Our own secrets are found again in the settings. Other text is packed, as checkpoints are.
      const isOurs =
        this.#forms().includes(hidden) || createSecretCheck(this.#secrets)(Buffer.from(hidden));
      await this.#blobs.put(keyOf(tag), deflateSync(isOurs ? "" : hidden));
      this.#saved.add(tag);
      this.#unsaved.delete(tag);
    }
    return result;
  }

  /** Puts the hidden text back. What only looks like a placeholder stays as it is. */
  async restore<T>(value: T): Promise<T> {
    const texts = new Map<string, string | undefined>();
    for (const [, tag = ""] of JSON.stringify(value).matchAll(PLACEHOLDER)) {
      if (!texts.has(tag)) texts.set(tag, await this.#textOf(tag));
    }
    if (texts.size === 0) return value;
    return redactAll(value, (text) =>
      text.replace(PLACEHOLDER, (whole, tag: string) => texts.get(tag) ?? whole),
    );
  }

  async #textOf(tag: string): Promise<string | undefined> {
    const saved = await this.#blobs.get(keyOf(tag));
    if (!saved) return undefined;
    const text =
      inflateSync(saved).toString() || this.#forms().find((form) => this.#tagOf(form) === tag);
    if (text) return text;
    throw new Error(
      `The text behind [redacted:${tag}] is no longer known, so nothing was done. ` +
        "Read the file again, or edit it around that line.",
    );
  }

  #forms(): string[] {
    return this.#secrets.flatMap(redactedForms);
  }

  #tagOf(text: string): string {
    return createHash("sha256").update(`${this.#thread}\n${text}`).digest("hex").slice(0, 8);
  }
}

function keyOf(tag: string): string {
  return `placeholder/${tag}`;
}
