import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { DiskFull, isDiskFull } from "../../team/util/errors.ts";
import type { CommandResult } from "./port.ts";
import { deletedFilesKb, folderSizeKb } from "./usage.ts";
import { type Resource, refuseFullVolume, type Volume, volumeOf } from "./volume.ts";
import { removeWritten, writtenSince } from "./written-files.ts";

/** What a command may always write, so that it can look around and clean up. */
const ALLOWED: Record<Resource, number> = { kb: 256, files: 20 };
/** Of the room that it could have, one workspace leaves the rest to other threads. */
const LARGEST_SHARE = 0.75;
/** Time for whichever command filled the volume to be found. */
const FULL_PATIENCE_MS = 2000;
const CLEAN_UP_POLL_MS = 50;
const KEPT_OUTPUT = 64 * 1024;
/** The exit code of a command that SIGXFSZ ended. */
const FILE_TOO_LARGE = 128 + 25;

interface Start {
  at: number;
  usedKb: number;
  volume: Volume;
}

/** Each workspace's size when its last command ended, and the volume's free room then. */
const lastSizes = new LRUCache<string, { usedKb: number; freeKb: number }>({ max: 1000 });

/**
 * The cap is held against a fresh measure, during and after each command. The size at the start decides
 * something only near the cap or on a short volume, so far from both the last measure stands in for it.
 */
async function startingSizeKb(workspace: string, capKb: number): Promise<number> {
  const last = lastSizes.get(workspace);
  lastSizes.delete(workspace);
  const { free, spare } = volumeOf(workspace);
  if (!last || spare.kb < 2 * capKb) return folderSizeKb(workspace);
  const mostKb = last.usedKb + Math.abs(last.freeKb - free.kb);
  return mostKb < capKb / 2 ? last.usedKb : folderSizeKb(workspace);
}

/** One command's use of the disk: within its workspace's cap, and beside the other commands'. */
export class DiskUse {
  /** For the kernel to enforce, since one write can outrun any watch. */
  readonly largestFileKb: number;
  /** The process that the command's own descend from, while it runs. */
  pid: number | undefined;
  readonly #workspace: string;
  readonly #all: Set<DiskUse>;
  readonly #start: Start;
  readonly #capKb: number;
  /** The size that the workspace could reach at the start. */
  readonly #grantedKb: number;
  readonly #mostGrown: Record<Resource, number> = { kb: 0, files: 0 };
  #isAtFault = false;
  /** The volume ran short while the command was running. */
  #sawShortage = false;
  #fullSince: number | undefined;
  #usedKb = 0;

  /** It is one of `all` until `leave`. */
  static async begin(workspace: string, capKb: number, all: Set<DiskUse>): Promise<DiskUse> {
    // The room that a stopped command took is about to come back.
    while (DiskUse.#isAnyAtFault(all) && volumeOf(workspace).spare.kb < 0)
      await sleep(CLEAN_UP_POLL_MS);
    refuseFullVolume(workspace);
    // Date.now() rounds down, and a file's time does not.
    const at = Date.now() + 1;
    const start = {
      at,
      usedKb: await startingSizeKb(workspace, capKb),
      volume: volumeOf(workspace),
    };
    return new DiskUse(workspace, capKb, all, start);
  }

  static #isAnyAtFault(all: Set<DiskUse>): boolean {
    return [...all].some((each) => each.#isAtFault);
  }

  private constructor(workspace: string, capKb: number, all: Set<DiskUse>, start: Start) {
    const { usedKb, volume } = start;
    this.#capKb = capKb;
    this.#grantedKb = Math.max(this.#capFor(usedKb, volume), usedKb + ALLOWED.kb);
    const roomKb = Math.max(volume.spare.kb, 0) + 2 * ALLOWED.kb;
    this.largestFileKb = Math.min(this.#grantedKb, roomKb) + 1;
    this.#workspace = workspace;
    this.#start = start;
    this.#all = all.add(this);
  }

  async isOverCap(): Promise<boolean> {
    const usedKb = this.#start.usedKb + (await this.#growth("kb"));
    // Room that has come free since the start counts, but room that others have taken does not.
    const capKb = Math.max(this.#grantedKb, this.#capFor(usedKb, volumeOf(this.#workspace)));
    this.#usedKb = usedKb;
    if (usedKb > capKb) this.#isAtFault = true;
    return this.#isAtFault;
  }

  /** Costs one system call while the volume has room. */
  async mustYieldVolume(): Promise<boolean> {
    if (await this.#fillsVolume()) return true;
    // What fills it may be hidden from us, as in a folder that was made unreadable.
    const isUnexplained = volumeOf(this.#workspace).isFull && !DiskUse.#isAnyAtFault(this.#all);
    this.#fullSince = isUnexplained ? (this.#fullSince ?? Date.now()) : undefined;
    return Date.now() - (this.#fullSince ?? Date.now()) > FULL_PATIENCE_MS;
  }

  /** Removes what a command wrote if that was too much. Rejects if something else has filled the disk. */
  async settle(result: CommandResult): Promise<CommandResult> {
    const workspace = this.#workspace;
    this.pid = undefined;
    const findWritten = (): ReturnType<typeof writtenSince> =>
      writtenSince(workspace, this.#start.at, { unlock: true });
    // So that a folder which it made unreadable is measured too.
    if (volumeOf(workspace).isFull) await findWritten();
    const isAtFault = (await this.isOverCap()) || (await this.#fillsVolume());
    // It may have lost the race for the last of the room, before anyone was found at fault.
    const isCutShort = this.#sawShortage && isDiskFull(result.output);
    const isVictim =
      !isAtFault &&
      (result.limit === "disk" ||
        volumeOf(workspace).isFull ||
        (isCutShort && this.#mostGrown.kb <= ALLOWED.kb));
    if (!isAtFault && !isVictim && !isCutShort && result.exitCode !== FILE_TOO_LARGE) {
      lastSizes.set(workspace, { usedKb: this.#usedKb, freeKb: volumeOf(workspace).free.kb });
      return result;
    }

    const written = await findWritten();
    if (isVictim) {
      // It will run again, and should not find its own half-made files.
      await removeWritten(
        workspace,
        written.filter(({ isNew }) => isNew),
      );
      throw new DiskFull();
    }
    const removed = await removeWritten(workspace, written);
    // Long output is saved as a log, and megabytes of write errors would take the room again.
    const rest =
      result.output.length > KEPT_OUTPUT ? "\n[The rest was dropped, to save room.]" : "";
    const output = result.output.slice(0, KEPT_OUTPUT).toWellFormed() + rest;
    return { exitCode: null, output, limit: "disk", removed };
  }

  leave(): void {
    this.#all.delete(this);
  }

  #capFor(usedKb: number, { spare }: Volume): number {
    return Math.min(this.#capKb, Math.floor((usedKb + spare.kb) * LARGEST_SHARE));
  }

  /** A far smaller writer than another is spared, and so are all if other programs took the room. */
  async #fillsVolume(): Promise<boolean> {
    for (const resource of ["kb", "files"] as const) {
      if (volumeOf(this.#workspace).spare[resource] >= 0) continue;
      for (const each of this.#all) each.#sawShortage ||= each.#start.volume.spare[resource] >= 0;
      const own = await this.#growth(resource);
      if (own <= ALLOWED[resource]) continue;
      const others = [...this.#all].filter((each) => each !== this);
      await Promise.all(others.map((each) => each.#growth(resource)));
      const grown = others.map((each) => each.#mostGrown[resource]);
      const total = grown.reduce((sum, each) => sum + each, own);
      const { free, spare } = volumeOf(this.#workspace);
      const taken = this.#start.volume.free[resource] - free[resource];
      if (spare[resource] < 0 && total >= taken / 4 && grown.every((each) => own >= each / 8)) {
        this.#isAtFault = true;
      }
    }
    return this.#isAtFault;
  }

  async #growth(resource: Resource): Promise<number> {
    const workspace = this.#workspace;
    const grown =
      resource === "files"
        ? (await writtenSince(workspace, this.#start.at)).length
        : (await folderSizeKb(workspace)) +
          (await deletedFilesKb(this.pid, workspace)) -
          this.#start.usedKb;
    this.#mostGrown[resource] = Math.max(this.#mostGrown[resource], grown);
    return grown;
  }
}
