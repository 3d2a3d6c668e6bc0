import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { untilAborted } from "../../team/util/timing.ts";
import { createWhole, entryAt, keepNewest, unlessMissing } from "../files/disk.ts";
import { withLock } from "../files/lock.ts";
import type { Git } from "../git/git.ts";
import { linkPacks, writePack } from "./packs.ts";
import type { Remote } from "./remote.ts";
import type { Start } from "./start.ts";

/** Runs work that is worth finishing after the workspace has closed. */
export type InBackground = (work: (signal: AbortSignal) => Promise<void>) => Promise<void>;

interface Parts {
  folder: string;
  /** The thread's checkpoints. */
  git: Git;
  start: Start;
  /** Undefined for a plain folder. */
  remote: Remote | undefined;
  closing: AbortSignal;
  inBackground: InBackground | undefined;
}

/** In the folder while the history is on its way, and once it is all there. */
export const ARRIVING = "arriving";
const COMPLETE = "complete";

/** A thread packs at most this many commits for itself, on top of a pack that threads share. */
const MOST_OWN_COMMITS = 1000;
const SHARED_PACKS_KEPT = 3;

/**
 * The folder from which git in the sandbox reads the past: `objects`, `packed-refs` and `shallow`.
 * It holds what leads up to the base, and the tags on the way. The mirror itself cannot be shown, as
 * it has later commits and other threads' branches.
 */
export class BaseHistory {
  readonly folder: string;
  readonly #parts: Parts;
  readonly #objects: string;
  #fetching: Promise<boolean> | undefined;
  #head: Promise<string> | undefined;
  #hasHeadAlone = false;

  constructor(parts: Parts) {
    this.folder = parts.folder;
    this.#parts = parts;
    this.#objects = join(parts.folder, "objects");
  }

  /** The commit with the files that the team started from. Uncommitted work gets one of its own. */
  head(): Promise<string> {
    this.#head ??= this.#findHead().catch((error: unknown) => {
      this.#head = undefined;
      throw error;
    });
    return this.#head;
  }

  /** Starts on the history, and says at the end whether it is there. After a failure, a call tries again. */
  fetch(): Promise<boolean> {
    this.#fetching ??= this.#fetchAndPack().then(
      () => true,
      () => {
        this.#fetching = undefined;
        return false;
      },
    );
    return this.#fetching;
  }

  /** Waits until nothing more is written to the folder. */
  async settled(): Promise<void> {
    await this.#fetching;
  }

  /** Enough for `git status` and `git diff`, while the rest is missing. */
  async packHeadAlone(signal: AbortSignal): Promise<void> {
    if (this.#hasHeadAlone) return;
    const head = await this.head();
    const oldest = this.#parts.start.base?.commit ?? head;
    await writePack(this.#parts.git, [`--shallow ${oldest}`, head], this.#objects, signal);
    await withLock(this.folder, signal, async () => {
      if (!(await this.#isComplete())) await writeFile(join(this.folder, "shallow"), `${oldest}\n`);
    });
    this.#hasHeadAlone = true;
  }

  /** It names the base, which a merge can move. */
  get #completeMark(): string {
    return join(this.folder, `${COMPLETE}-${this.#parts.start.base?.commit ?? "folder"}`);
  }

  async #isComplete(): Promise<boolean> {
    return (await entryAt(this.#completeMark)) !== undefined;
  }

  async #findHead(): Promise<string> {
    const { git, start } = this.#parts;
    const { base, checkpoint, copiedAt = 0 } = start;
    if (base && !base.hasUncommittedWork) return base.commit;
    const date = `@${copiedAt} +0000`;
    const about = base ? ["-m", "Uncommitted work", "-p", base.commit] : ["-m", "The folder"];
    return git.text(["commit-tree", ...about, `${checkpoint}^{tree}`], {
      env: { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date },
    });
  }

  async #fetchAndPack(): Promise<void> {
    if (await this.#isComplete()) return;
    const { git, start, remote, closing, inBackground } = this.#parts;
    const { base } = start;
    closing.throwIfAborted();
    await mkdir(this.folder, { recursive: true });
    await writeFile(join(this.folder, ARRIVING), "");
    try {
      let shallow = "";
      if (base && remote) {
        const fetch = async (signal: AbortSignal): Promise<void> => {
          await remote.fetchHistory(base, signal);
          // For tags that are newer than the mirror's copy of the commit. History can do without them.
          await remote.fetch(base.commit, signal).catch(() => {});
        };
        await (inBackground ? untilAborted(inBackground(fetch), closing) : fetch(closing));
        await this.#packHistory(remote.mirror, base.commit);
        const ends = await unlessMissing(
          readFile(join(remote.mirror.directory, "shallow"), "utf8"),
        );
        shallow = ends ?? "";
      }
      const head = await this.head();
      if (head !== base?.commit) {
        const known = base ? [`--shallow ${base.commit}`, `^${base.commit}`] : [];
        await writePack(git, [...known, head], this.#objects, closing);
      }
      await withLock(this.folder, closing, async () => {
        const file = join(this.folder, "shallow");
        await (shallow ? writeFile(file, shallow) : rm(file, { force: true }));
        await writeFile(this.#completeMark, "");
      });
    } finally {
      await rm(join(this.folder, ARRIVING), { force: true });
    }
  }

  async #packHistory(mirror: Git, commit: string): Promise<void> {
    const { closing } = this.#parts;
    const shared = await this.#linkSharedPack(mirror, commit);
    const format = "--format=%(objectname) %(refname)";
    const tags = await mirror.text(["for-each-ref", format, `--merged=${commit}`, "refs/tags"]);
    const tagIds = tags.match(/^\w+/gm) ?? [];
    await writePack(mirror, [commit, ...tagIds, `^${shared}`], this.#objects, closing);
    await writeFile(join(this.folder, "packed-refs"), tags && `${tags}\n`);
  }

  /** Links the whole history of `commit`, or of a recent ancestor, and says of which. */
  #linkSharedPack(mirror: Git, commit: string): Promise<string> {
    const { closing } = this.#parts;
    const packs = join(mirror.directory, "histories");
    return withLock(packs, closing, async () => {
      const packed = (await unlessMissing(readdir(packs))) ?? [];
      let chosen = commit;
      for (const other of packed.filter((name) => /^\w+$/.test(name))) {
        const counts = await mirror.text([
          "rev-list",
          "--left-right",
          "--count",
          `${other}...${commit}`,
        ]);
        const [onlyTheirs, onlyOurs = 0] = counts.split("\t").map(Number);
        if (onlyTheirs === 0 && onlyOurs <= MOST_OWN_COMMITS) chosen = other;
      }
      if (!packed.includes(chosen)) {
        await createWhole(join(packs, chosen), (draft) =>
          writePack(mirror, [chosen], draft, closing),
        );
        await keepNewest(packs, SHARED_PACKS_KEPT);
      }
      await linkPacks(join(packs, chosen), this.#objects);
      return chosen;
    });
  }
}
