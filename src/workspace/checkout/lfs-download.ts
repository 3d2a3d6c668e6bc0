import { randomUUID } from "node:crypto";
import { createWriteStream } from "node:fs";
import { copyFile, mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import PQueue from "p-queue";
import { describeError } from "../../team/util/errors.ts";
import { entryAt } from "../files/disk.ts";
import { runGit } from "../git/run-git.ts";
import { holdsContentOf, type Pointer } from "./lfs-pointers.ts";
import { type Address, authorizationOf, type Remote, webAddressOf } from "./remote.ts";

/** The batch API's answer for one object. */
interface Offer {
  oid?: string;
  error?: { message?: string };
  actions?: { download?: { href: string; header?: Record<string, string> } };
}

/** Writes a file's content at `place`. */
type Supply = (pointer: Pointer, place: string) => Promise<void>;

const MEDIA_TYPE = "application/vnd.git-lfs+json";
const BATCH_SIZE = 100;
const AT_ONCE = 4;
const SILENCE_MS = 20_000;

export function cachedContentOf({ mirror }: Remote, { oid }: Pointer): string {
  return join(mirror.directory, "lfs", oid);
}

/** Brings the contents into the mirror, and gives the reason for each that did not come, by its hash. */
export async function downloadContents(
  remote: Remote,
  pointers: Pointer[],
  signal: AbortSignal,
): Promise<Map<string, string>> {
  await mkdir(join(remote.mirror.directory, "lfs"), { recursive: true });
  const wanted = new Map<string, Pointer>();
  for (const each of pointers) {
    if (!(await entryAt(cachedContentOf(remote, each)))) wanted.set(each.oid, each);
  }
  const failures = new Map<string, string>();
  const fail = (some: Pointer[], error: unknown): void => {
    signal.throwIfAborted();
    for (const { oid } of some) failures.set(oid, describeError(error));
  };
  const web = webAddressOf(remote.address.url);
  const queue = new PQueue({ concurrency: AT_ONCE });
  let silence: Silence | undefined;
  for (const left = [...wanted.values()]; left.length > 0; ) {
    const batch = left.splice(0, BATCH_SIZE);
    let supply: Supply;
    try {
      supply = await (web
        ? fromServer(web, remote.address, batch, signal)
        : fromDisk(remote.address.url));
    } catch (error) {
      fail([...batch, ...left], error);
      break;
    }
    const download = async (pointer: Pointer): Promise<void> => {
      signal.throwIfAborted();
      // A server that has gone silent would be waited for once for each file.
      if (silence) return fail([pointer], silence);
      await keep(pointer, supply, cachedContentOf(remote, pointer)).catch((error: unknown) => {
        if (error instanceof Silence) silence = error;
        fail([pointer], error);
      });
    };
    await queue.addAll(batch.map((pointer) => () => download(pointer)));
    if (silence) fail(left.splice(0), silence);
  }
  return failures;
}

class Silence extends Error {}

async function keep(pointer: Pointer, supply: Supply, place: string): Promise<void> {
  const draft = `${place}.${randomUUID()}.draft`;
  try {
    await supply(pointer, draft);
    if (!(await holdsContentOf(draft, pointer)))
      throw new Error("its content is not what was committed");
    await rename(draft, place);
  } finally {
    await rm(draft, { force: true });
  }
}

/** A repository on this machine has it among its LFS objects, or checked out. */
async function fromDisk(url: string): Promise<Supply> {
  const folder = url.startsWith("file:") ? fileURLToPath(url) : url;
  const args = ["-C", folder, "rev-parse", "--path-format=absolute", "--git-common-dir"];
  const objects = join((await runGit(args)).toString().trimEnd(), "lfs", "objects");
  return async (pointer, place) => {
    const { oid, path } = pointer;
    for (const each of [join(objects, oid.slice(0, 2), oid.slice(2, 4), oid), join(folder, path)]) {
      if (await holdsContentOf(each, pointer)) return copyFile(each, place);
    }
    throw new Error("the repository on this machine lacks its content");
  };
}

/** The address is the repository's own. One in `.lfsconfig` is not followed, since the token goes there. */
async function fromServer(
  repository: URL,
  { login }: Address,
  pointers: Pointer[],
  signal: AbortSignal,
): Promise<Supply> {
  const authorization: Record<string, string> = login
    ? { authorization: authorizationOf(login) }
    : {};
  const objects = pointers.map(({ oid, size }) => ({ oid, size }));
  const answer = await fetch(
    `${repository.href.replace(/(\.git)?\/?$/, "")}.git/info/lfs/objects/batch`,
    {
      method: "POST",
      headers: { ...authorization, accept: MEDIA_TYPE, "content-type": MEDIA_TYPE },
      body: JSON.stringify({ operation: "download", transfers: ["basic"], objects }),
      signal: AbortSignal.any([signal, AbortSignal.timeout(SILENCE_MS)]),
    },
  );
  await requireSuccess(answer);
  const { objects: offers = [] } = (await answer.json()) as { objects?: Offer[] };
  return async ({ oid, size }, place) => {
    const action = offers.find((offer) => offer.oid === oid)?.actions?.download;
    if (!action) throw new Error("the LFS server does not have it");
    const headers = new Headers(
      new URL(action.href).origin === repository.origin ? authorization : {},
    );
    for (const [name, value] of Object.entries(action.header ?? {})) headers.set(name, value);
    const stop = new AbortController();
    const silence = setTimeout(
      () => stop.abort(new Silence("the LFS server went silent")),
      SILENCE_MS,
    );
    try {
      const response = await fetch(action.href, {
        headers,
        signal: AbortSignal.any([signal, stop.signal]),
      });
      await requireSuccess(response);
      async function* chunks(): AsyncGenerator<Uint8Array> {
        let received = 0;
        for await (const chunk of response.body ?? []) {
          silence.refresh();
          received += chunk.length;
          if (received > size) return;
          yield chunk;
        }
      }
      await pipeline(chunks, createWriteStream(place));
    } finally {
      clearTimeout(silence);
    }
  };
}

async function requireSuccess(response: Response): Promise<void> {
  if (response.ok) return;
  await response.body?.cancel();
  throw new Error(`the LFS server answered ${response.status}`);
}
