import { randomUUID } from "node:crypto";
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Driver,
  PostgresDialect,
  type QueryResult,
} from "kysely";
import type pg from "pg";
import { Interrupted, retryInterrupted } from "../engine.ts";
import { isConnectionFault, isContention } from "./pool.ts";
import { restore, toStored } from "./text.ts";

/**
 * A frozen process's transaction is ended by the second limit. The first is shorter, so that its
 * other transactions have left the queue by then, instead of each taking the lock in turn.
 */
const BEGIN = `begin isolation level read committed;
  set local lock_timeout = '2s'; set local idle_in_transaction_session_timeout = '3s'`;

/** Each transaction writes its number under its connection's name, which proves that it committed. */
interface Receipt {
  connection: string;
  count: number;
}

const lastReceipts = new WeakMap<pg.PoolClient, Receipt>();

function nextReceipt(client: pg.PoolClient): Receipt {
  const { connection, count } = lastReceipts.get(client) ?? { connection: randomUUID(), count: 0 };
  const receipt = { connection, count: count + 1 };
  lastReceipts.set(client, receipt);
  return receipt;
}

function interruption(error: unknown): unknown {
  if (!isConnectionFault(error) && !isContention(error)) return error;
  return new Interrupted("The database was interrupted.", { cause: error });
}

async function run<Row>(
  client: pg.PoolClient,
  sql: string,
  parameters: readonly unknown[],
): Promise<QueryResult<Row>> {
  const { rows, rowCount } = await client.query(sql, parameters.map(toStored));
  for (const row of rows) restore(row);
  return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
}

/** One statement or one transaction. It has a connection only while it needs one. */
class Session implements DatabaseConnection {
  readonly #pool: pg.Pool;
  #open: { client: pg.PoolClient; receipt: Receipt } | undefined;

  constructor(pool: pg.Pool) {
    this.#pool = pool;
  }

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    if (!this.#open) return this.#runAlone(sql, parameters);
    try {
      return await run(this.#open.client, sql, parameters);
    } catch (error) {
      throw interruption(error);
    }
  }

  streamQuery(): never {
    throw new Error("The store reads in pages, and streams nothing.");
  }

  async begin(): Promise<void> {
    const client = await this.#connect();
    const receipt = nextReceipt(client);
    try {
      // Several statements in one round trip cannot have parameters. Both values are our own.
      await client.query(`${BEGIN};
        insert into receipts (connection, count) values ('${receipt.connection}', ${receipt.count})
        on conflict (connection) do update set count = excluded.count, at = now()`);
    } catch (error) {
      client.release(true);
      throw interruption(error);
    }
    this.#open = { client, receipt };
  }

  async commit(): Promise<void> {
    if (!this.#open) return;
    const { client, receipt } = this.#open;
    this.#open = undefined;
    let answer: pg.QueryResult;
    try {
      answer = await client.query("commit");
    } catch (error) {
      client.release(true);
      if (isConnectionFault(error) && (await this.#hasCommitted(receipt))) return;
      throw interruption(error);
    }
    client.release();
    if (answer.command !== "COMMIT") throw new Error("A statement of the transaction had failed.");
  }

  async rollBack(): Promise<void> {
    if (!this.#open) return;
    const { client } = this.#open;
    this.#open = undefined;
    // Dropping the connection rolls back too.
    await client.query("rollback").then(
      () => client.release(),
      () => client.release(true),
    );
  }

  /** Writing to the receipt waits for the transaction to end, which reading it would not. */
  async #hasCommitted({ connection, count }: Receipt): Promise<boolean> {
    const { rows } = await this.#runAlone<{ count: number }>(
      `insert into receipts (connection, count) values ($1, 0)
        on conflict (connection) do update set at = now() returning count`,
      [connection],
    );
    return rows[0]?.count === count;
  }

  /** It is sent again when its answer is lost, so a write that is unsafe to repeat needs `transact`. */
  #runAlone<Row>(sql: string, parameters: readonly unknown[]): Promise<QueryResult<Row>> {
    return retryInterrupted(async () => {
      const client = await this.#connect();
      try {
        const result = await run<Row>(client, sql, parameters);
        client.release();
        return result;
      } catch (error) {
        client.release(isConnectionFault(error));
        throw interruption(error);
      }
    });
  }

  async #connect(): Promise<pg.PoolClient> {
    try {
      return await this.#pool.connect();
    } catch (error) {
      throw this.#pool.ending ? error : interruption(error);
    }
  }
}

/** Kysely's PostgreSQL, with a driver that retries across a restart and finds out whether a lost commit took effect. */
export class TroupePostgresDialect extends PostgresDialect {
  readonly #pool: pg.Pool;

  constructor(pool: pg.Pool) {
    super({ pool });
    this.#pool = pool;
  }

  override createDriver(): Driver {
    const pool = this.#pool;
    return {
      async init() {},
      acquireConnection: async () => new Session(pool),
      beginTransaction: (session: Session) => session.begin(),
      commitTransaction: (session: Session) => session.commit(),
      rollbackTransaction: (session: Session) => session.rollBack(),
      releaseConnection: (session: Session) => session.rollBack(),
      // The pool belongs to whoever opened it.
      async destroy() {},
    };
  }
}
