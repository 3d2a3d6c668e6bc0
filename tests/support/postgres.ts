/** A private PostgreSQL on loopback, from the programs that Debian's `postgresql` package installs. */
import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { INITDB, isFullSuite } from "./needs.ts";

const READY = "database system is ready to accept connections";
const SIGNALS = { fast: "SIGINT", crash: "SIGQUIT" } as const;

const PROGRAMS = INITDB && dirname(INITDB);

/** For `describe.skipIf`. PostgreSQL is tried in the full suite only. */
export const lacksPostgres = !isFullSuite || !PROGRAMS;

export interface Postgres {
  readonly port: number;
  readonly password: string;
  /** Makes an empty database, and gives its address for TROUPE_DATABASE_URL. */
  freshDatabase(): Promise<string>;
  /** Runs one statement on a connection of its own. */
  query<Row extends pg.QueryResultRow>(
    url: string,
    text: string,
    values?: unknown[],
  ): Promise<Row[]>;
  /** A `crash` writes no checkpoint, so the next start recovers from the log. */
  stop(how?: keyof typeof SIGNALS): Promise<void>;
  /** On the same port and data. */
  start(): Promise<void>;
  restart(how?: keyof typeof SIGNALS): Promise<void>;
  close(): Promise<void>;
}

/** PostgreSQL refuses to run as root. */
function account(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync("id", [flag, "postgres"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

function untilReady(server: ChildProcess): Promise<void> {
  return new Promise((resolve, reject) => {
    let output = "";
    server.stderr?.setEncoding("utf8").on("data", (text) => {
      output = output.slice(-4000) + text;
      if (output.includes(READY)) resolve();
    });
    server.once("error", reject).once("close", () => {
      reject(new Error(`PostgreSQL did not start:\n${output}`));
    });
  });
}

export async function startPostgres(): Promise<Postgres> {
  if (!PROGRAMS) throw new Error("PostgreSQL's server is missing: apt-get install postgresql.");
  const folder = mkdtempSync(join(tmpdir(), "troupe-postgres-"));
  const data = join(folder, "data");
  const password = randomBytes(12).toString("hex");
  const owner = account();
  const options = { ...owner, cwd: folder, env: { PATH: process.env.PATH } };
  if (owner) chownSync(folder, owner.uid, owner.gid);
  writeFileSync(join(folder, "password"), password, { mode: 0o644 });
  const setUp = ["-U", "troupe", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8"];
  await promisify(execFile)(
    join(PROGRAMS, "initdb"),
    ["-D", data, ...setUp, "--no-locale", "--no-sync"],
    options,
  );

  const port = await freePort();
  const urlOf = (name: string) => `postgres://troupe:${password}@127.0.0.1:${port}/${name}`;
  // The machine is never switched off in a test, so nothing needs to reach the disk.
  const settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off"];
  const args = ["-D", data, "-p", String(port), ...settings.flatMap((each) => ["-c", each])];
  let server: ChildProcess | undefined;
  let databases = 0;
  // A test that times out never reaches its own cleanup.
  const abandon = () => void server?.kill(SIGNALS.crash);
  process.once("exit", abandon);

  const postgres: Postgres = {
    port,
    password,
    async freshDatabase() {
      const name = `test_${++databases}`;
      await postgres.query(urlOf("postgres"), `create database ${name}`);
      return urlOf(name);
    },
    async query(url, text, values) {
      const client = new pg.Client(url).on("error", () => {});
      await client.connect();
      try {
        return (await client.query(text, values)).rows;
      } finally {
        await client.end();
      }
    },
    async start() {
      server = spawn(join(PROGRAMS, "postgres"), args, {
        ...options,
        stdio: ["ignore", "ignore", "pipe"],
      });
      await untilReady(server);
    },
    async stop(how = "fast") {
      if (!server || server.exitCode !== null || server.signalCode !== null) return;
      const closed = once(server, "close");
      server.kill(SIGNALS[how]);
      await closed;
    },
    async restart(how) {
      await postgres.stop(how);
      await postgres.start();
    },
    async close() {
      await postgres.stop("crash");
      process.off("exit", abandon);
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
  await postgres.start();
  return postgres;
}
