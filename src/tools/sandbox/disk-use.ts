import { DiskFull, isDiskFull } from "../../team/disk-full.ts";
import { regainAccess } from "../workspace/disk.ts";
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
const FILE_TOO_LARGE = 128 + 25;

interface Start {
  at: number;
  usedKb: number;
  volume: Volume;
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
  readonly #mostGrown: Record<Resource, number> = { kb: 0, files: 0 };
  #isAtFault = false;
  #sawShortage = false;
  #fullSince: number | undefined;

  /** It is one of `all` until `leave`. */
  static async begin(workspace: string, capKb: number, all: Set<DiskUse>): Promise<DiskUse> {
    refuseFullVolume(workspace);
    // Date.now() rounds down, and a file's time does not.
    const at = Date.now() + 1;
    const start = { at, usedKb: await folderSizeKb(workspace), volume: volumeOf(workspace) };
    return new DiskUse(workspace, capKb, all, start);
  }

  private constructor(workspace: string, capKb: number, all: Set<DiskUse>, start: Start) {
    const { usedKb, volume } = start;
    const shareKb = Math.floor((usedKb + volume.spare.kb) * LARGEST_SHARE);
    this.#capKb = Math.max(Math.min(capKb, shareKb), usedKb + ALLOWED.kb);
    this.largestFileKb = Math.min(this.#capKb, Math.max(volume.spare.kb, 0) + 2 * ALLOWED.kb) + 1;
    this.#workspace = workspace;
    this.#start = start;
    this.#all = all.add(this);
  }

  async isOverCap(): Promise<boolean> {
    if (this.#start.usedKb + (await this.#growth("kb")) > this.#capKb) this.#isAtFault = true;
    return this.#isAtFault;
  }

  /** Costs one system call while the volume has room. */
  async mustYieldVolume(): Promise<boolean> {
    if (await this.#fillsVolume()) return true;
    // What fills it may be hidden from us, as in a folder that was made unreadable.
    const isUnexplained =
      volumeOf(this.#workspace).isFull && ![...this.#all].some((each) => each.#isAtFault);
    this.#fullSince = isUnexplained ? (this.#fullSince ?? Date.now()) : undefined;
    return Date.now() - (this.#fullSince ?? Date.now()) > FULL_PATIENCE_MS;
  }

  /** Removes what a command wrote if that was too much. Rejects if something else has filled the disk. */
  async settle(result: CommandResult): Promise<CommandResult> {
    const workspace = this.#workspace;
    this.pid = undefined;
    if (volumeOf(workspace).isFull) await regainAccess(workspace);
    // It may have lost the race for the last of the room, before anyone was found at fault.
    const isCutShort = this.#sawShortage && isDiskFull(result.output);
    if (!(await this.isOverCap()) && !(await this.#fillsVolume())) {
      refuseFullVolume(workspace);
      if (isCutShort && this.#mostGrown.kb <= ALLOWED.kb) throw new DiskFull();
      if (!isCutShort && result.limit !== "disk" && result.exitCode !== FILE_TOO_LARGE)
        return result;
    }
    await regainAccess(workspace);
    const removed = await removeWritten(workspace, this.#start.at);
    return { exitCode: null, output: result.output, limit: "disk", removed };
  }

  leave(): void {
    this.#all.delete(this);
  }

  /** Only the largest writers are stopped, and only if commands, not other programs, took the room. */
  async #fillsVolume(): Promise<boolean> {
    for (const resource of ["kb", "files"] as const) {
      if (volumeOf(this.#workspace).spare[resource] >= 0) continue;
      for (const each of this.#all) each.#sawShortage = true;
      const own = await this.#growth(resource);
      if (own <= ALLOWED[resource]) continue;
      const others = [...this.#all].filter((each) => each !== this);
      await Promise.all(others.map((each) => each.#growth(resource)));
      const grown = others.map((each) => each.#mostGrown[resource]);
      const total = grown.reduce((sum, each) => sum + each, own);
      const { free, spare } = volumeOf(this.#workspace);
      const taken = this.#start.volume.free[resource] - free[resource];
      if (spare[resource] < 0 && total >= taken / 4 && grown.every((each) => own >= each / 2)) {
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
