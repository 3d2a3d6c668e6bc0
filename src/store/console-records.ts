import { randomUUID } from "node:crypto";
import { type Selectable, sql } from "kysely";
import type {
  ConsoleRecords,
  MessageBody,
  MessageRecord,
  NewMessage,
} from "../adapters/console/records.ts";
import { ChatError } from "../ports/chat.ts";
import type { FileContent, Person } from "../team/message.ts";
import { type Engine, transact } from "./engine.ts";
import { noteErasure } from "./purge.ts";
import type { Database, Tables } from "./schema.ts";

type Row = Selectable<Tables["console_messages"]>;

function toRecord({ id, channel, thread, post_key, at, deleted, body }: Row): MessageRecord {
  return {
    ...(JSON.parse(body) as MessageBody),
    id: String(id),
    channel,
    thread: thread === null ? undefined : String(thread),
    key: post_key ?? undefined,
    at,
    deleted: deleted === 1,
  };
}

/** No row has the id 0, so a malformed id finds nothing. */
function rowId(id: string): number {
  return /^[1-9]\d{0,14}$/.test(id) ? Number(id) : 0;
}

export class SqlConsoleRecords implements ConsoleRecords {
  readonly revision: () => Promise<string>;
  readonly #db: Database;
  readonly #durable: () => Promise<void>;

  constructor({ db, durable, revision }: Engine) {
    this.#db = db;
    this.#durable = durable;
    this.revision = revision;
  }

  async channels(): Promise<string[]> {
    const query = this.#db.selectFrom("console_channels").select("name").orderBy("name");
    return (await query.execute()).map(({ name }) => name);
  }

  async addChannel(name: string): Promise<void> {
    await this.#write((db) =>
      db
        .insertInto("console_channels")
        .values({ name })
        .onConflict((conflict) => conflict.doNothing())
        .execute(),
    );
  }

  people(): Promise<Person[]> {
    return this.#db.selectFrom("console_people").selectAll().orderBy("name").execute();
  }

  async addPerson({ id, name }: Person): Promise<void> {
    await this.#write((db) =>
      db
        .insertInto("console_people")
        .values({ id, name })
        .onConflict((conflict) => conflict.doNothing())
        .execute(),
    );
  }

  async renamePerson({ id, name }: Person): Promise<void> {
    await this.#write((db) =>
      db.updateTable("console_people").set({ name }).where("id", "=", id).execute(),
    );
  }

  add(message: NewMessage): Promise<MessageRecord> {
    const { channel, thread, key, author, text, notify = [], buttons = [] } = message;
    const uploads = message.files.map((file) => ({ ...file, id: randomUUID() }));
    const files = uploads.map(({ bytes, ...file }) => ({ ...file, size: bytes.length }));
    const body: MessageBody = { author, text, notify, buttons, files, edits: 0 };
    return this.#write(async (db) => {
      const messages = db.selectFrom("console_messages").select("id").forShare();
      // Another process can delete a run at any moment, and nothing would ever erase a late reply.
      if (thread && !(await messages.where("id", "=", rowId(thread)).executeTakeFirst())) {
        throw new ChatError("gone", "This thread has been deleted.");
      }
      const row = await db
        .insertInto("console_messages")
        .values({
          channel,
          thread: thread === undefined ? null : rowId(thread),
          post_key: key ?? null,
          at: Date.now(),
          waiting: Number(author.kind === "person"),
          body: JSON.stringify(body),
        })
        .returningAll()
        .executeTakeFirstOrThrow();
      for (const { id, name, bytes } of uploads) {
        const values = { id, message_id: row.id, name, body: Buffer.from(bytes) };
        await db.insertInto("console_files").values(values).execute();
      }
      return toRecord(row);
    });
  }

  async message(id: string): Promise<MessageRecord | undefined> {
    const row = await this.#messages().where("id", "=", rowId(id)).executeTakeFirst();
    return row && toRecord(row);
  }

  async idOfPost(key: string): Promise<string | undefined> {
    const row = await this.#messages().where("post_key", "=", key).executeTakeFirst();
    return row && String(row.id);
  }

  async topLevel(channel: string, limit: number): Promise<(MessageRecord & { replies: number })[]> {
    const replies = sql<number>`(select count(*) from console_messages as reply
      where reply.thread = console_messages.id and reply.deleted = 0)`;
    const rows = await this.#messages()
      .select(replies.as("replies"))
      .where("channel", "=", channel)
      .where("thread", "is", null)
      .where((row) => row.or([row("deleted", "=", 0), row(replies, ">", 0)]))
      .orderBy("id", "desc")
      .limit(limit)
      .execute();
    return rows.reverse().map((row) => ({ ...toRecord(row), replies: row.replies }));
  }

  async replies(thread: string): Promise<MessageRecord[]> {
    const query = this.#messages().where("thread", "=", rowId(thread)).where("deleted", "=", 0);
    return (await query.orderBy("id").execute()).map(toRecord);
  }

  revise(id: string, change: Partial<Pick<MessageBody, "text" | "buttons">>): Promise<void> {
    return this.#write(async (db) => {
      await rewrite(db, id, (body) => ({ ...body, ...change, edits: body.edits + 1 }));
    });
  }

  erase(id: string): Promise<void> {
    return this.#write(async (db) => {
      await rewrite(db, id, (body) => ({ ...body, text: "", files: [] }));
      // Without its key, so that a message which the service did not take can be sent again.
      const gone = { deleted: 1, waiting: 0, post_key: null };
      await db.updateTable("console_messages").set(gone).where("id", "=", rowId(id)).execute();
      await db.deleteFrom("console_files").where("message_id", "=", rowId(id)).execute();
      await noteErasure(db);
    });
  }

  async awaitingHandOver(): Promise<MessageRecord[]> {
    const query = this.#messages().where("waiting", "=", sql.lit(1)).orderBy("id");
    return (await query.execute()).map(toRecord);
  }

  async markHandedOver(id: string): Promise<void> {
    const update = this.#db.updateTable("console_messages").set({ waiting: 0 });
    await update.where("id", "=", rowId(id)).execute();
  }

  async file(id: string): Promise<FileContent | undefined> {
    const query = this.#db.selectFrom("console_files").select(["name", "body as bytes"]);
    return query.where("id", "=", id).executeTakeFirst();
  }

  async logLength(thread: number): Promise<number> {
    const query = this.#db.selectFrom("events").select("seq").where("thread_id", "=", thread);
    return (await query.orderBy("seq", "desc").limit(1).executeTakeFirst())?.seq ?? 0;
  }

  /** Whoever sees a message in the console must find it there after a power cut. */
  async #write<T>(work: (db: Database) => Promise<T>): Promise<T> {
    const result = await transact(this.#db, work);
    await this.#durable();
    return result;
  }

  #messages() {
    return this.#db.selectFrom("console_messages").selectAll();
  }
}

async function rewrite(
  db: Database,
  id: string,
  change: (body: MessageBody) => MessageBody,
): Promise<void> {
  const query = db
    .selectFrom("console_messages")
    .select("body")
    .where("deleted", "=", 0)
    .forUpdate();
  const row = await query.where("id", "=", rowId(id)).executeTakeFirst();
  if (!row) return;
  const body = JSON.stringify(change(JSON.parse(row.body)));
  await db.updateTable("console_messages").set({ body }).where("id", "=", rowId(id)).execute();
}
