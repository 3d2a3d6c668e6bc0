import { copyFile, link, mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { errorCode } from "../files/disk.ts";
import type { Git } from "../git/git.ts";

/**
 * Packs what `revisions` reach, and nothing else, into the folder of objects `target`. They are
 * given as `git pack-objects --revs` reads them.
 */
export async function writePack(
  source: Git,
  revisions: string[],
  target: string,
  signal: AbortSignal,
): Promise<void> {
  await mkdir(join(target, "pack"), { recursive: true });
  const flags = ["--revs", "--delta-base-offset", "--non-empty", "--quiet"];
  await source.bytes(["pack-objects", ...flags, join(target, "pack", "pack")], {
    input: revisions.map((line) => `${line}\n`).join(""),
    // Git drafts a pack among its own objects, which may be on another volume.
    env: {
      GIT_OBJECT_DIRECTORY: target,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(source.directory, "objects")),
    },
    signal,
  });
}

/** Gives one folder of objects the packs of another. They take no room, and outlive the originals. */
export async function linkPacks(from: string, to: string, prefix = ""): Promise<void> {
  await mkdir(join(to, "pack"), { recursive: true });
  const names = await readdir(join(from, "pack"));
  // Git finds a pack by its index, so that comes last.
  for (const ending of [".pack", ".idx"]) {
    for (const name of names.filter((each) => each.endsWith(ending))) {
      await linkFile(join(from, "pack", name), join(to, "pack", prefix + name));
    }
  }
}

/** For a file that is named after its content, and never written to. */
export function linkFile(original: string, copy: string): Promise<void> {
  return link(original, copy).catch(async (error: unknown) => {
    // Some file systems have no hard links, and none has them across volumes.
    if (errorCode(error) !== "EEXIST") await copyFile(original, copy);
  });
}
