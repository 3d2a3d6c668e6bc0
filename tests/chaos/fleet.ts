/** Troupe's processes. Each start is a life, with its own address at the model server and its own log. */
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { Launched, makeFolder, REAL_TIME } from "../support/serve.ts";
import type { Outage, Records } from "./records.ts";

const READY = /Troupe.* is ready/;

export interface Setup {
  /** The built `troupe` command. */
  main: string;
  folder: string;
  files: Record<string, string>;
  env: Record<string, string>;
  modelUrl: string;
  records: Records;
}

let lives = 0;

/** One place in the deployment, which is filled again whenever its process ends. */
export class Member {
  readonly command: "serve" | "worker";
  life = 0;
  isReady = false;
  isFrozen = false;
  /** How long the last whole start took. */
  startMs = 2000;
  readonly #setup: Setup;
  readonly #cwd: string;
  #process: Launched | undefined;
  /** The kills that it has not come back from. */
  #outages: Outage[] = [];

  constructor(setup: Setup, command: Member["command"], name: string) {
    this.command = command;
    this.#setup = setup;
    // No disk is shared.
    this.#cwd = makeFolder(setup.files, join(setup.folder, name));
    mkdirSync(join(setup.folder, "logs"), { recursive: true });
  }

  get pid(): number | undefined {
    return this.#process?.child.pid;
  }

  start(): void {
    const { main, env, modelUrl, folder, records } = this.#setup;
    const life = ++lives;
    const began = Date.now();
    if (!env.TROUPE_DATABASE_URL) records.births[life] = began;
    const own = { ...env, OPENAI_BASE_URL: modelUrl.replace("/v1", `/life${life}/v1`) };
    const launched = new Launched([process.execPath, main, this.command], {
      cwd: this.#cwd,
      env: { ...own, ...REAL_TIME },
    });
    this.life = life;
    this.#process = launched;
    const look = (): void => {
      if (this.#process !== launched || !READY.test(launched.stdout)) return;
      launched.child.off("output", look);
      this.isReady = true;
      this.startMs = Date.now() - began;
      for (const outage of this.#outages.splice(0)) outage.until = Date.now();
    };
    launched.child.on("output", look);
    void launched.ended.then(({ code }) => {
      const heading = `== life ${life}: ${this.command}, from ${began} to ${Date.now()}\n`;
      appendFileSync(join(folder, "logs", `${life}.log`), heading + launched.output);
      if (this.#process === launched) this.#replace(launched, began, code);
    });
  }

  async kill(): Promise<void> {
    this.#noteDeath();
    await this.close();
    this.start();
  }

  freeze(isFrozen: boolean): void {
    this.isFrozen = isFrozen;
    this.#process?.child.kill(isFrozen ? "SIGSTOP" : "SIGCONT");
  }

  async close(): Promise<void> {
    const launched = this.#process;
    this.#process = undefined;
    this.isReady = false;
    await launched?.signal("SIGKILL");
  }

  #noteDeath(): void {
    const outage: Outage = {
      kind: "kill",
      from: Date.now(),
      until: Number.MAX_SAFE_INTEGER,
      life: this.life,
      deafens: this.command === "serve",
    };
    this.#outages.push(outage);
    this.#setup.records.outages.push(outage);
  }

  /** Only a start that finds the database down may give up. */
  #replace(launched: Launched, began: number, code: number | null): void {
    const { outages, violations } = this.#setup.records;
    const foundNoDatabase = outages.some(({ kind, until }) => kind === "database" && until > began);
    if (this.isReady || !foundNoDatabase) {
      const last = launched.output.slice(-600);
      const how = code ?? launched.child.signalCode;
      violations.push(`Life ${this.life} (${this.command}) exited by itself with ${how}: ${last}`);
    }
    this.#noteDeath();
    this.isReady = false;
    setTimeout(() => this.#process === launched && this.start(), 500);
  }
}

export class Fleet {
  readonly members: Member[];

  /** With a database of its own there are two `serve` processes and three workers. */
  constructor(setup: Setup) {
    const commands = setup.env.TROUPE_DATABASE_URL
      ? (["serve", "serve", "worker", "worker", "worker"] as const)
      : (["serve"] as const);
    this.members = commands.map((each, index) => new Member(setup, each, `${each}-${index + 1}`));
  }

  get isListening(): boolean {
    return this.members.some(({ command, isReady }) => command === "serve" && isReady);
  }

  get isReady(): boolean {
    return this.members.every(({ isReady }) => isReady);
  }

  start(): void {
    for (const member of this.members) member.start();
  }

  async close(): Promise<void> {
    await Promise.all(this.members.map((member) => member.close()));
  }
}
