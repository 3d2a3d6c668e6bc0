/** The platform's side of the suite for the console, where Troupe itself is the server. */
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { PrivateReply } from "../../../src/ports/chat.ts";
import type { Place, PlatformServer, Said, Shown, Upload, User } from "../platform.ts";
import { ConsoleClient } from "./client.ts";
import { Mirror } from "./mirror.ts";

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

function lacks(what: string): never {
  throw new Error(`The console has no ${what}.`);
}

export async function startConsole(): Promise<PlatformServer> {
  const port = await freePort();
  const dataDir = mkdtempSync(join(tmpdir(), "troupe-console-"));
  // The token is written at the start, so nothing is sent to the port before Troupe has it.
  const client = () =>
    new ConsoleClient(
      `http://127.0.0.1:${port}`,
      readFileSync(join(dataDir, "console-token"), "utf8").trim(),
    );
  const mirror = new Mirror(client);
  const replies = new Map<User, Shown[]>();
  const authors = new Map<string, User>();
  /** People and channels are asked for at once, and made before the next thing that anyone does. */
  const wishes: (() => Promise<unknown>)[] = [];
  let granted: Promise<unknown> = Promise.resolve();
  let channels = 0;

  async function clientFor(user: User | undefined): Promise<ConsoleClient> {
    granted = Promise.all([granted, ...wishes.splice(0).map((wish) => wish())]);
    await granted;
    return client().as(user?.name ?? "");
  }

  async function say(place: Place, user: User, text: string, options?: { files?: Upload[] }) {
    const id = await (await clientFor(user)).say(place, text, options?.files);
    authors.set(id, user);
    return { id, thread: { channel: place.channel, thread: place.thread ?? id } };
  }

  async function change({ id }: Said, method: string, body?: object): Promise<void> {
    await (await clientFor(authors.get(id))).ask(`/api/messages/${id}`, body, method);
  }

  async function order(user: User, path: string, body: Place & Record<string, unknown>) {
    const { reply } = await (await clientFor(user)).ask<{ reply?: PrivateReply }>(path, body);
    if (!reply) return;
    const { text, buttons = [] } = reply;
    const shown: Shown = {
      id: "private",
      author: "Troupe",
      via: "app",
      text,
      notified: [],
      buttons: buttons.map(({ label }) => label),
      files: [],
      edits: 0,
    };
    mirror.presses.set(shown, { channel: body.channel, buttons });
    replies.set(user, [...(replies.get(user) ?? []), shown]);
  }

  return {
    name: "console",
    env: { TROUPE_CONSOLE_PORT: String(port), TROUPE_DATA_DIR: dataDir },
    violations: [],
    mention: (user) => `@${user?.name ?? "Troupe"}`,
    addUser(name) {
      wishes.push(() => client().as(name).ask("/api/overview"));
      return { id: name.toLowerCase().replaceAll(" ", "-"), name };
    },
    addChannel(options) {
      if (options?.personas === false) lacks("permissions");
      const name = `channel-${++channels}`;
      wishes.push(() => client().ask("/api/channels", { name }));
      mirror.add(name);
      return { channel: name };
    },
    directMessage(user) {
      mirror.add(`@${user.id}`, user.name);
      return { channel: `@${user.id}` };
    },
    addAccount: () => lacks("bot accounts"),
    sayAsOtherBot: () => lacks("other bots"),
    inject: () => lacks("network between Troupe and its messages"),
    startThread: say,
    say,
    edit: (message, text) => change(message, "PATCH", { text }),
    delete: (message) => change(message, "DELETE"),
    command: (place, user, text) => order(user, "/api/commands", { ...place, text }),
    async click(message, label, user) {
      const { channel = "", buttons = [] } = mirror.presses.get(message) ?? {};
      const button = buttons.find((each) => each.label === label);
      if (!button) throw new Error(`That message has no button "${label}".`);
      await order(user, "/api/clicks", { channel, value: button.value });
    },
    messages: (place) => mirror.messages(place),
    privateReplies: (user) => replies.get(user) ?? [],
    async close() {
      await mirror.close();
      rmSync(dataDir, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
