import {
  ChatError,
  type ChatPort,
  type CommandInfo,
  type Directory,
  type LiveReplies,
  type Receive,
} from "../../ports/chat.ts";
import { DiscordChannelReader } from "./channel-reader.ts";
import { registerCommands } from "./commands.ts";
import { ServerDirectory } from "./directory.ts";
import { download } from "./download.ts";
import { Editor } from "./editor.ts";
import { Listener } from "./events.ts";
import { findCopies, findDrafts } from "./finder.ts";
import { Gateway } from "./gateway.ts";
import { limitsOf } from "./limits.ts";
import { linkTo } from "./links.ts";
import { Drafts } from "./live.ts";
import { split } from "./payload.ts";
import { addressOf } from "./places.ts";
import { history, readChannel, readThread } from "./reader.ts";
import { type DiscordOptions, openSession, type Session } from "./session.ts";
import type { DiscordSettings } from "./settings.ts";
import { Webhooks } from "./webhooks.ts";
import { Writer } from "./writer.ts";

/** A channel takes about five writes in five seconds, and most are kept for real posts. */
const EDIT_INTERVAL_MS = 2000;
const LIVE_INTERVAL_MS = 1200;

interface Connection {
  session: Session;
  writer: Writer;
  editor: Editor;
  drafts: Drafts;
  directory: ServerDirectory;
  /** A worker has none. */
  events?: { gateway: Gateway; listener: Listener };
}

function assemble(session: Session): Connection {
  const webhooks = new Webhooks(session);
  const writer = new Writer(session, webhooks);
  const editor = new Editor(session, webhooks);
  const drafts = new Drafts(session, writer, editor);
  return { session, writer, editor, drafts, directory: new ServerDirectory(session) };
}

/** Importing this file loads discord.js, which is slow: import it only when Discord is set up. */
export function createDiscordChat(settings: DiscordSettings, options: DiscordOptions): ChatPort {
  let connection: Connection | undefined;
  let closings = 0;

  function connected(): Connection {
    if (connection) return connection;
    throw new ChatError("busy", "Troupe is not connected to Discord.", { retryAfterMs: 1000 });
  }
  const session = (): Session => connected().session;

  async function open(commands?: CommandInfo[]): Promise<Connection> {
    const closingsBefore = closings;
    const opened = await openSession(settings, options, commands);
    if (closings === closingsBefore) connection = assemble(opened);
    return connected();
  }

  async function connect(receive: Receive, commands: CommandInfo[]): Promise<void> {
    const opened = await open(commands);
    const listener = new Listener(opened.session, receive);
    const gateway = new Gateway(opened.session, settings.token, listener);
    opened.events = { gateway, listener };
    opened.session.servers.isMirrorCurrent = (): boolean => gateway.isConnected();
    try {
      await gateway.connect();
    } catch (error) {
      connection = undefined;
      // Not waited for: `receive` may itself be waiting for this call to end.
      void listener.close();
      await gateway.close();
      throw error;
    }
    await registerCommands(opened.session);
  }

  async function close(): Promise<void> {
    closings++;
    const events = connection?.events;
    // Events that have come are stored first, and that may need the session.
    await Promise.all([events?.listener.close(), events?.gateway.close()]);
    connection = undefined;
  }

  const directory: Directory = {
    isAdmin: async (user, server) => connected().directory.isAdmin(user, server),
    isInAny: async (user, groups, server) => connected().directory.isInAny(user, groups, server),
    isOwnersServer: async (server) => connected().directory.isOwnersServer(server),
    mayRead: async (user, channel) => connected().directory.mayRead(user, channel),
    serversOf: async (user, among) => connected().directory.serversOf(user, among),
  };

  const live: LiveReplies = {
    intervalMs: LIVE_INTERVAL_MS,
    begin: async (address, draft) => connected().drafts.begin(address, draft),
    extend: async (address, id, draft) => connected().drafts.extend(address, id, draft),
    complete: async (address, id, part) => connected().drafts.complete(address, id, part),
    findBegun: async (address, persona, after) => findDrafts(session(), address, persona, after),
  };

  return {
    platform: "discord",
    editIntervalMs: EDIT_INTERVAL_MS,
    connect,
    connectToWrite: async () => void (await open()),
    isConnected: () => connection?.events?.gateway.isConnected() ?? false,
    close,
    directory,
    live,
    reader: new DiscordChannelReader(session),
    archive: {
      thread: async (address, from) => readThread(session(), address, from),
      channel: async (channel, since) => readChannel(session(), channel, since),
    },
    limits(write, address, post) {
      const isDirect = connection?.session.places.peek(address.channel)?.kind === "direct";
      return limitsOf(write, address, post, isDirect);
    },
    split,
    threadOn: async (channel, id) => addressOf(await session().places.find(channel), id).thread,
    hasOnlyThreads: async (channel) => (await session().places.find(channel)).kind === "forum",
    openThread: async (address, title) => connected().writer.openThread(address, title),
    send: async (address, part) => connected().writer.send(address, part),
    edit: async (address, id, post) => connected().editor.edit(address, id, post),
    react: async (address, id) => connected().editor.react(address, id),
    remove: async (address, id, persona) => connected().drafts.remove(address, id, persona),
    findSent: async (address, part, after) =>
      (await findCopies(session(), address, part, { after, firstOnly: true }))[0],
    findCopies: async (address, part, after) => findCopies(session(), address, part, { after }),
    isPrivate: async ({ thread }) => (await session().places.find(thread)).isPrivate === true,
    history: async (address, before, limit) => history(session(), address, before, limit),
    linkTo: async (address, id) => linkTo(session(), address, id),
    download: async (file, maxBytes, signal) => download(session().rest, file, maxBytes, signal),
  };
}
