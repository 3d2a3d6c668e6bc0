import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import Sqlite from "better-sqlite3";
import { ConfigError } from "../config/config-error.ts";
import { NO_SPEND, type Spend } from "../team/spend.ts";
import { describeError } from "../team/util/errors.ts";
import { errorCode } from "../workspace/files/disk.ts";
import type { Attempt, Side } from "./attempt.ts";
import type { Task } from "./task-file.ts";

/** What must stay the same for results to belong together: a name for people, and a digest. */
export type Terms = Record<"team" | "model" | "task set" | "cap for each run", Term>;

interface Term {
  name: string;
  digest: string;
}

interface Manifest {
  format: number;
  terms: Terms;
  budgetUsd: number;
  /** With the worst case of the calls under way. */
  spent: Spend;
}

const FORMAT = 1;
const MANIFEST = "eval.json";
const LOCK = ".lock";

/** An evaluation's results. Each file appears whole or not at all, so any crash can be resumed. */
export class OutputFolder {
  readonly path: string;
  readonly #lock: Sqlite.Database;
  #manifest: Manifest;

  /** With no `given` budget a resume keeps the one it had, and a new evaluation takes `usual`. */
  constructor(path: string, terms: Terms, budget: { given: number | undefined; usual: number }) {
    this.path = resolve(path);
    this.#lock = lock(this.path);
    try {
      const earlier = this.#read<Manifest>(MANIFEST);
      // With no result yet there is nothing to mix up, as after a misspelt model.
      if (this.#hasResults()) this.#checkResume(earlier, terms);
      const budgetUsd = budget.given ?? earlier?.budgetUsd ?? budget.usual;
      this.#manifest = { format: FORMAT, terms, budgetUsd, spent: earlier?.spent ?? NO_SPEND };
      this.saveSpent(this.#manifest.spent);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  get manifest(): Readonly<Manifest> {
    return this.#manifest;
  }

  /** For workspaces. Nothing in it outlasts its task. */
  get scratch(): string {
    return join(this.path, ".work");
  }

  saveSpent(spent: Spend): void {
    this.#manifest = { ...this.#manifest, spent };
    this.write(MANIFEST, toJson(this.#manifest));
  }

  /** Whether any attempt at it has ended, if only in an outage. */
  isBegun(task: Task): boolean {
    return existsSync(join(this.path, folderOf(task)));
  }

  markBegun(task: Task): void {
    mkdirSync(join(this.path, folderOf(task)), { recursive: true });
  }

  attempt(task: Task, side: Side): Attempt | undefined {
    return this.#read<Attempt>(join(folderOf(task), `${side}.json`));
  }

  saveAttempt(task: Task, side: Side, attempt: Attempt): void {
    this.write(join(folderOf(task), `${side}.json`), toJson({ id: task.id, side, ...attempt }));
  }

  saveTranscript(task: Task, side: Side, text: string): void {
    this.write(join(folderOf(task), `${side}.md`), text);
  }

  write(name: string, text: string): void {
    const path = join(this.path, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.draft`, text, { flush: true });
    renameSync(`${path}.draft`, path);
  }

  close(): void {
    this.#lock.close();
  }

  #read<T>(name: string): T | undefined {
    const path = join(this.path, name);
    if (!existsSync(path)) return undefined;
    try {
      return JSON.parse(readFileSync(path, "utf8"));
    } catch (error) {
      throw new ConfigError(`${path} is damaged (${describeError(error)}). Mend it, or delete it.`);
    }
  }

  #hasResults(): boolean {
    const attempts = join(this.path, "attempts");
    const names = existsSync(attempts) ? readdirSync(attempts, { recursive: true }) : [];
    return names.some((name) => String(name).endsWith(".json"));
  }

  #checkResume(earlier: Manifest | undefined, terms: Terms): void {
    if (earlier?.format !== FORMAT) {
      throw new ConfigError(
        `${join(this.path, MANIFEST)} is missing, or from another version of Troupe. Give another --out.`,
      );
    }
    for (const [subject, now] of Object.entries(terms)) {
      const before = earlier.terms[subject as keyof Terms];
      if (before.digest === now.digest) continue;
      const change =
        before.name === now.name
          ? `${now.name} has changed since`
          : `${before.name}, not ${now.name}`;
      throw new ConfigError(
        `${this.path} holds an evaluation with another ${subject} (${change}). ` +
          "Go back to that one to resume it, or give another --out.",
      );
    }
  }
}

/** The position keeps apart ids that differ only in case, or in what a file's name cannot hold. */
function folderOf({ id, position }: Task): string {
  const name = id.replace(/[^\w-]+/g, "_").slice(0, 80);
  return join("attempts", `${String(position).padStart(3, "0")}-${name}`);
}

function toJson(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** SQLite's lock is the system's, so it ends with its process however that ends. */
function lock(folder: string): Sqlite.Database {
  let database: Sqlite.Database | undefined;
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const names = readdirSync(folder).filter((name) => name !== ".DS_Store");
    if (names.length > 0 && !names.includes(MANIFEST) && !names.includes(LOCK)) {
      throw new Error("it holds other files. Give a new or empty folder");
    }
    database = new Sqlite(join(folder, LOCK), { timeout: 0 });
    database.pragma("journal_mode = MEMORY");
    database.exec("BEGIN EXCLUSIVE");
    return database;
  } catch (error) {
    database?.close();
    const isBusy = errorCode(error) === "SQLITE_BUSY";
    const reason = isBusy ? "another troupe eval is at work there" : describeError(error);
    throw new ConfigError(`--out ${folder} cannot be used: ${reason}.`);
  }
}
