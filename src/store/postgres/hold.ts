import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import type { Release } from "../engine.ts";
import { connectionSettings } from "./pool.ts";

const RETRY_MS = 250;
/** Without these, the server takes two hours to notice a machine that has lost its power. */
const KEEP_ALIVE =
  "set tcp_keepalives_idle = 10; set tcp_keepalives_interval = 3; set tcp_keepalives_count = 3";

/** An advisory lock on a connection of its own. It is taken again after a restart of the database. */
export async function tryHold(url: string, name: string): Promise<Release | undefined> {
  let client = await connectWithLock(url, name);
  if (!client) return undefined;
  let isReleased = false;
  const regain = async (): Promise<void> => {
    for (client = undefined; !client && !isReleased; ) {
      await sleep(RETRY_MS, undefined, { ref: false });
      client = await connectWithLock(url, name).catch(() => undefined);
    }
    if (isReleased) await client?.end();
    else client?.once("end", regain);
  };
  client.once("end", regain);
  return async () => {
    isReleased = true;
    await client?.end();
  };
}

async function connectWithLock(url: string, name: string): Promise<pg.Client | undefined> {
  // With no listener, a broken connection would end the process.
  const client = new pg.Client(connectionSettings(url)).on("error", () => {});
  let isHeld = false;
  try {
    await client.connect();
    await client.query(KEEP_ALIVE);
    const lock = "select pg_try_advisory_lock(hashtextextended($1, 0)) as held";
    isHeld = (await client.query(lock, [`troupe:hold:${name}`])).rows[0].held;
    return isHeld ? client : undefined;
  } finally {
    if (!isHeld) await client.end();
  }
}
