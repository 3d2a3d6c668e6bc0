import { mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, extname, join } from "node:path";
import type { RunResult } from "../app/local-thread.ts";
import { ConfigError } from "../config/config-error.ts";
import { teamFile } from "../config/team-file/write-team.ts";
import type { FileContent } from "../team/message.ts";
import type { PinnedTeam } from "../team/teams/pinned-team.ts";
import { withoutTags } from "../team/text/redacted.ts";
import { describeError } from "../team/util/errors.ts";

/** Before the run, so that a wrong folder costs no money. */
export async function prepareOut(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true }).catch((error: unknown) => {
    throw new ConfigError(`--out ${folder} cannot be used as a folder: ${describeError(error)}`);
  });
}

/** Writes the deliverables, or for a team that made no files what it said, and then `attached`. Never overwrites. */
export async function writeOut(
  folder: string,
  { files, messages }: RunResult,
  attached: FileContent[],
): Promise<string[]> {
  const said = messages
    .map(({ from, causeBy, text }) => `## ${from} (${causeBy})\n\n${withoutTags(text)}\n`)
    .join("\n");
  const deliverables = files.length > 0 ? files : [{ name: "result.md", bytes: Buffer.from(said) }];
  await prepareOut(folder);
  const written: string[] = [];
  for (const file of [...deliverables, ...attached]) written.push(await writeNew(folder, file));
  return [...new Set(written)];
}

/** The terminal has no attachments, so a design's team file goes to the disk. */
export async function writeTeam(folder: string, team: PinnedTeam): Promise<string> {
  await prepareOut(folder);
  return writeNew(folder, { name: `${team.name}.yaml`, bytes: Buffer.from(teamFile(team)) });
}

async function writeNew(folder: string, { name, bytes }: FileContent): Promise<string> {
  const extension = extname(name);
  for (let copy = 1; ; copy++) {
    const path = join(
      folder,
      `${basename(name, extension)}${copy > 1 ? `-${copy}` : ""}${extension}`,
    );
    try {
      await writeFile(path, bytes, { flag: "wx" });
      return path;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      // A run that is resumed may hand the same file over again.
      if ((await readFile(path).catch(() => undefined))?.equals(bytes)) return path;
    }
  }
}
