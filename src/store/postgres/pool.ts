import pg from "pg";

const CONNECT_TIMEOUT_MS = 5000;
/** Only a connection that has silently died takes this long. */
const QUERY_TIMEOUT_MS = 60_000;
const IDLE_MS = 300_000;

const { INT8, NUMERIC } = pg.types.builtins;
/** Ids, times, counts and billionths of a dollar all stay far below 2^53. */
const types = new pg.TypeOverrides();
types.setTypeParser(INT8, Number);
types.setTypeParser(NUMERIC, Number);

/** The driver takes these modes for verify-full, with a long warning that one day it will check less. */
function withFullSslMode(url: string): string {
  if (/[?&]uselibpqcompat=true(&|$)/.test(url)) return url;
  return url.replace(/(?<=[?&]sslmode=)(prefer|require|verify-ca)(?=&|$)/g, "verify-full");
}

export function connectionSettings(url: string): pg.ClientConfig {
  return {
    connectionString: withFullSslMode(url),
    fallback_application_name: "troupe",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    types,
  };
}

export function openPool(url: string, max: number): pg.Pool {
  const pool = new pg.Pool({ ...connectionSettings(url), max, idleTimeoutMillis: IDLE_MS });
  // With no listener, these events would end the process. Whoever uses the connection gets the error too.
  const ignore = (): void => {};
  return pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
}

/** A broken connection, a server that stops, starts, is full or has become a standby, an idle transaction. */
const CONNECTION_CODES = /^(08...|57P0[1235]|53300|25006|25P03)$/;

export function isConnectionFault(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return CONNECTION_CODES.test(error.code ?? "");
  // The driver's own failures have no code to go by. These two kinds are a caller's mistake.
  return !(error instanceof TypeError || error instanceof RangeError);
}

/** A deadlock, a failed serialisation, or a wait for a lock that timed out. */
export function isContention(error: unknown): boolean {
  return error instanceof pg.DatabaseError && /^(40P01|40001|55P03)$/.test(error.code ?? "");
}

/** Such as `db.example.com:5432/troupe`, which leaves out the password. */
export function nameOf(url: string): string {
  try {
    const { host, port, database } = new pg.Client(connectionSettings(url));
    return `${host}:${port}/${database}`;
  } catch {
    return "the given address";
  }
}
