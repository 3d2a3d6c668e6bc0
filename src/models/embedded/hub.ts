import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import pRetry from "p-retry";
import { isRecord } from "../../team/text/text.ts";
import { parseJson } from "../json.ts";
import { sizeOf } from "./cache.ts";

const HUGGING_FACE = "https://huggingface.co";
const LISTING_MS = 30_000;
/** A mirror may fetch a file for itself before it sends the first byte. */
const SILENCE_MS = 120_000;
const RETRIES = 2;
const RETRY_MS = 500;
const PLAIN_NAME = /^\w[\w.+-]*$/;

export interface HubFile {
  repo: string;
  name: string;
  size: number;
  /** Only large files have one. */
  sha256: string | undefined;
}

/** The hub cannot be used at all, so there is no point in trying another model. */
export class HubUnreachable extends Error {}

/** An answer that a retry would not change. */
class Refusal extends Error {}

/**
 * Lists and downloads a repository's files. `@huggingface/hub` is not used: its download neither
 * resumes, reports progress nor checks a checksum, and needs a request that read-only mirrors refuse.
 * node-llama-cpp's downloader is only there once that runtime has been installed, and cannot list a
 * repository's safetensors.
 */
export class Hub {
  readonly #url: string;
  readonly #host: string;
  readonly #headers: Record<string, string>;

  constructor(url: string | undefined, token: string | undefined) {
    this.#url = (url?.trim() || HUGGING_FACE).replace(/\/+$/, "");
    const parsed = URL.canParse(this.#url) ? new URL(this.#url) : undefined;
    if (!parsed?.protocol.startsWith("http") || parsed.username || parsed.password) {
      throw new HubUnreachable(
        `HF_ENDPOINT must be an address with no password, such as ${HUGGING_FACE}`,
      );
    }
    // fetch would quote a malformed token in its error.
    if (/[^!-~]/.test(token?.trim() ?? "")) {
      throw new HubUnreachable("HF_TOKEN holds a space or a character that no token has");
    }
    this.#host = parsed.host;
    // fetch drops this header when it is redirected to another host.
    this.#headers = token?.trim() ? { authorization: `Bearer ${token.trim()}` } : {};
  }

  /** The files at the top of a repository. */
  async list(repo: string, signal: AbortSignal): Promise<HubFile[]> {
    const silence = new AbortController();
    const timer = setTimeout(() => silence.abort(new Error("no answer")), LISTING_MS);
    let response: Response;
    let text: string;
    try {
      response = await fetch(`${this.#url}/api/models/${repo}/tree/main`, {
        headers: this.#headers,
        signal: AbortSignal.any([signal, silence.signal]),
      });
      text = await response.text();
    } catch (error) {
      throw new HubUnreachable(`${this.#host} could not be reached (${causeOf(error)})`);
    } finally {
      clearTimeout(timer);
    }
    if (!response.ok) throw this.#failure(response.status);
    const entries = parseJson(text);
    if (!Array.isArray(entries)) throw new HubUnreachable(`${this.#host} sent no list of files`);
    return entries.flatMap((entry) => fileFrom(repo, entry) ?? []);
  }

  /** Carries on from where an earlier attempt ended. `target` appears only when whole and checked. */
  async download(
    file: HubFile,
    target: string,
    signal: AbortSignal,
    onBytes: (done: number) => void,
  ): Promise<void> {
    if (existsSync(target) && (await sizeOf(target)) === file.size) return;
    const part = partOf(file, target);
    // The count of retries starts again whenever the file has grown.
    while ((await sizeOf(part)) < file.size) {
      const before = await sizeOf(part);
      const grow = async (): Promise<void> => {
        let cause = "it ended early";
        await this.#append(file, part, signal, onBytes).catch((error: unknown) => {
          if (signal.aborted || error instanceof Refusal) throw error;
          cause = causeOf(error);
        });
        if ((await sizeOf(part)) > before) return;
        throw new Error(`the download of ${file.name} kept failing (${cause})`);
      };
      await pRetry(grow, {
        retries: RETRIES,
        minTimeout: RETRY_MS,
        signal,
        shouldRetry: ({ error }) => !(error instanceof Refusal),
      });
    }
    if (!(await isIntact(file, part, signal))) {
      await rm(part, { force: true });
      throw new Error(`${file.name} arrived damaged, and was deleted`);
    }
    await rename(part, target);
  }

  async #append(
    file: HubFile,
    part: string,
    signal: AbortSignal,
    onBytes: (done: number) => void,
  ): Promise<void> {
    const silence = new AbortController();
    const timer = setTimeout(() => silence.abort(new Error("no answer")), SILENCE_MS);
    const output = await open(part, "a");
    try {
      let done = (await output.stat()).size;
      const response = await fetch(`${this.#url}/${file.repo}/resolve/main/${file.name}`, {
        headers: { ...this.#headers, ...(done > 0 && { range: `bytes=${done}-` }) },
        signal: AbortSignal.any([signal, silence.signal]),
      });
      if (!response.ok) {
        await response.body?.cancel();
        throw this.#failure(response.status);
      }
      if (response.status !== 206) {
        done = 0;
        await output.truncate();
      }
      for await (const chunk of response.body ?? []) {
        await output.appendFile(chunk);
        done += chunk.length;
        if (done > file.size) break;
        timer.refresh();
        onBytes(done);
      }
    } finally {
      clearTimeout(timer);
      await output.close();
    }
  }

  #failure(status: number): Error {
    const answer = `${this.#host} answered ${status}`;
    if (status >= 500 || status === 408 || status === 429) return new Error(answer);
    // Hugging Face answers 401 for a name that does not exist, too.
    return new Refusal(status === 401 ? `${answer} (check the name, and HF_TOKEN)` : answer);
  }
}

/** Named after the content, so that halves of two versions are never joined. */
export function partOf(file: HubFile, target: string): string {
  return `${target}.${file.sha256?.slice(0, 12) ?? file.size}.part`;
}

function fileFrom(repo: string, entry: unknown): HubFile | undefined {
  if (!isRecord(entry) || entry.type !== "file") return undefined;
  const { path, size, lfs } = entry;
  if (typeof path !== "string" || !PLAIN_NAME.test(path) || typeof size !== "number") {
    return undefined;
  }
  const oid = isRecord(lfs) ? String(lfs.oid) : "";
  return { repo, name: path, size, sha256: /^[\da-f]{64}$/.test(oid) ? oid : undefined };
}

async function isIntact(file: HubFile, path: string, signal: AbortSignal): Promise<boolean> {
  if ((await sizeOf(path)) !== file.size) return false;
  if (!file.sha256) return true;
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { signal, highWaterMark: 2 ** 20 })) {
    hash.update(chunk);
  }
  return hash.digest("hex") === file.sha256;
}

function causeOf(error: unknown): string {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  return isRecord(cause) ? String(cause.code ?? cause.message) : String(cause);
}
