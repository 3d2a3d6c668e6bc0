import type Sqlite from "better-sqlite3";
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Driver,
  type QueryCompiler,
  type QueryResult,
  type SelectModifierNode,
  SqliteDialect,
  SqliteQueryCompiler,
} from "kysely";

const MOST_STATEMENTS = 256;

/** Unlike Kysely's own, it keeps its statements, and its queue stays cheap with a thousand waiting. */
class OneConnection implements Driver, DatabaseConnection {
  readonly #database: Sqlite.Database;
  readonly #statements = new Map<string, Sqlite.Statement>();
  readonly #waiting: (() => void)[] = [];
  #isInUse = false;

  constructor(database: Sqlite.Database) {
    this.#database = database;
  }

  async init(): Promise<void> {}

  async acquireConnection(): Promise<DatabaseConnection> {
    if (this.#isInUse) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    this.#isInUse = true;
    return this;
  }

  async releaseConnection(): Promise<void> {
    const next = this.#waiting.shift();
    if (next) next();
    else this.#isInUse = false;
  }

  /** A transaction that reads and then writes would fail at once beside another process, instead of waiting. */
  async beginTransaction(): Promise<void> {
    this.#prepared("begin immediate").run();
  }

  async commitTransaction(): Promise<void> {
    this.#prepared("commit").run();
  }

  /** On a full disk SQLite rolls back by itself, and a second rollback's error would hide the cause. */
  async rollbackTransaction(): Promise<void> {
    if (this.#database.inTransaction) this.#prepared("rollback").run();
  }

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    const statement = this.#prepared(sql);
    if (statement.reader) return { rows: statement.all(parameters) as Row[] };
    return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
  }

  streamQuery(): never {
    throw new Error("The store reads in pages, and streams nothing.");
  }

  async destroy(): Promise<void> {
    this.#database.close();
  }

  #prepared(sql: string): Sqlite.Statement {
    const known = this.#statements.get(sql);
    if (known) return known;
    if (this.#statements.size >= MOST_STATEMENTS) this.#statements.clear();
    const statement = this.#database.prepare(sql);
    // Some pragmas do their work while they are being prepared.
    if (!/^\s*pragma/i.test(sql)) this.#statements.set(sql, statement);
    return statement;
  }
}

/** Leaves out `for update` and `for share`: a transaction has the whole database to itself. */
class LocklessCompiler extends SqliteQueryCompiler {
  protected override visitSelectModifier(node: SelectModifierNode): void {
    if (!node.modifier?.startsWith("For")) super.visitSelectModifier(node);
  }
}

export class TroupeSqliteDialect extends SqliteDialect {
  readonly #database: Sqlite.Database;

  constructor(database: Sqlite.Database) {
    super({ database });
    this.#database = database;
  }

  override createDriver(): Driver {
    return new OneConnection(this.#database);
  }

  override createQueryCompiler(): QueryCompiler {
    return new LocklessCompiler();
  }
}
