import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { CONSOLE } from "../adapters/console/console-chat.ts";
import type { Author, MessageRecord } from "../adapters/console/records.ts";
import type { FileContent, Person } from "../team/message.ts";
import { sendUpload } from "./files.ts";
import { checked, jsonOf, limitOf } from "./input.ts";
import type { ConsolePorts, Env } from "./ports.ts";
import type { Runs } from "./runs.ts";
import { emojiOf } from "./team-view.ts";
import type { ChannelView, MessageView, RunSummary, ThreadView } from "./views.ts";

const LONGEST_TEXT = 100_000;

const text = z
  .string()
  .max(LONGEST_TEXT, `It is longer than ${LONGEST_TEXT} characters. Attach it as a file instead.`)
  // A form turns every line ending into CRLF.
  .transform((typed) => typed.replaceAll("\r\n", "\n"));
const place = z.object({ channel: z.string(), thread: z.string().optional() });
const said = place.extend({
  text,
  files: z.array(z.instanceof(File)),
  key: z.string().min(1).max(100).optional(),
});

/** A person's earlier messages show the name that they have now. */
function authorView(author: Author, people: Person[]): MessageView["author"] {
  const { kind, name } = author;
  if (author.kind === "persona") return { kind, name, emoji: emojiOf(author.avatar) };
  if (author.kind === "app") return author;
  return { ...author, ...people.find(({ id }) => id === author.id) };
}

function messageView(message: MessageRecord, people: Person[]): MessageView {
  const { id, at, author, text, notify, buttons, files, edits, deleted } = message;
  return {
    id,
    at,
    author: authorView(author, people),
    text,
    notify: notify.map((id) => people.find((person) => person.id === id) ?? { id, name: id }),
    buttons,
    files: files.map(({ id, name, size }) => ({ name, size, path: `/api/files/${id}` })),
    edits,
    deleted,
  };
}

/** A post's key is its thread and the position of its event. */
function seqOf({ key = "" }: MessageRecord): number {
  return Number(/^\d+:(\d+)$/.exec(key)?.[1]);
}

async function readUpload(file: File): Promise<FileContent> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  return { name: file.name || "file", bytes, mediaType: file.type || undefined };
}

export function chatRoutes(
  { store, records, userActions, drafts }: ConsolePorts,
  runs: Runs,
): Hono<Env> {
  const api = new Hono<Env>();
  const runAt = async (channel: string, thread: string): Promise<RunSummary | undefined> => {
    const known = await store.threadAt(CONSOLE, { channel, thread });
    return known && (await runs.of(known)).at(-1);
  };

  api.patch("/me", async (context) => {
    const { name } = await jsonOf(context, z.object({ name: z.string() }));
    return context.json(await userActions.rename(context.var.person, name));
  });

  api.post("/channels", async (context) => {
    const { name } = await jsonOf(context, z.object({ name: z.string() }));
    return context.json({ name: await userActions.addChannel(name) });
  });

  api.get("/channels/:channel", async (context) => {
    const channel = context.req.param("channel");
    const limit = limitOf(context);
    await userActions.checkChannel(context.var.person, channel);
    const people = await records.people();
    const roots = await records.topLevel(channel, limit + 1);
    const messages = roots.slice(-limit).map(async (root) => ({
      ...messageView(root, people),
      replies: root.replies,
      run: await runAt(channel, root.id),
    }));
    const view: ChannelView = {
      messages: await Promise.all(messages),
      hasMore: roots.length > limit,
    };
    return context.json(view);
  });

  api.get("/channels/:channel/:thread", async (context) => {
    const { channel, thread } = context.req.param();
    const root = await userActions.rootOf(context.var.person, channel, thread);
    const people = await records.people();
    const known = await store.threadAt(CONSOLE, { channel, thread });
    const messages = await records.replies(thread);
    const thumbs = known && (await runs.thumbs(known));
    const replies = messages.map((reply) => ({
      ...messageView(reply, people),
      thumbs: thumbs?.get(seqOf(reply)),
    }));
    const view: ThreadView = {
      run: await runAt(channel, thread),
      root: messageView(root, people),
      replies,
      drafts: drafts
        .all()
        .filter((draft) => draft.thread === thread)
        .map(({ id, name, avatar, text }) => ({ id, name, emoji: emojiOf(avatar), text })),
    };
    return context.json(view);
  });

  api.post("/messages", async (context) => {
    const form = await context.req.formData().catch(() => {
      throw new HTTPException(400, { message: "A message is sent as multipart/form-data." });
    });
    const fields = { ...Object.fromEntries(form), files: form.getAll("files") };
    const message = checked(said, fields);
    const files = await Promise.all(message.files.map(readUpload));
    return context.json({ id: await userActions.say(context.var.person, { ...message, files }) });
  });

  api.patch("/messages/:id", async (context) => {
    const edit = await jsonOf(context, z.object({ text }));
    await userActions.edit(context.var.person, context.req.param("id"), edit.text);
    return context.json({});
  });

  api.delete("/messages/:id", async (context) => {
    await userActions.delete(context.var.person, context.req.param("id"));
    return context.json({});
  });

  api.post("/messages/:id/thumbs", async (context) => {
    const thumb = z.object({ value: z.enum(["up", "down"]), removed: z.boolean().default(false) });
    await userActions.react(
      context.var.person,
      context.req.param("id"),
      await jsonOf(context, thumb),
    );
    return context.json({});
  });

  api.post("/commands", async (context) => {
    const { text: typed, ...where } = await jsonOf(context, place.extend({ text }));
    return context.json({ reply: await userActions.command(context.var.person, where, typed) });
  });

  api.post("/clicks", async (context) => {
    const click = z.object({ channel: z.string(), value: z.string().max(100) });
    const { channel, value } = await jsonOf(context, click);
    return context.json({ reply: await userActions.click(context.var.person, channel, value) });
  });

  api.get("/files/:id", async (context) =>
    sendUpload(context, await records.file(context.req.param("id"))),
  );

  return api;
}
