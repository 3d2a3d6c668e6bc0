import { expect, onTestFinished, vi } from "vitest";
import { createDiscordChat } from "../../../src/adapters/discord/index.ts";
import { COMMAND_INFO } from "../../../src/threads/commands/registry.ts";
import { startDiscord } from "../../servers/discord/index.ts";

export const alice = { name: "Alice", avatar: "🦊" };

export const upload = (name, text) => ({ name, bytes: new TextEncoder().encode(text) });

/** A local Discord with one channel and one person. A malformed request fails the test. */
export async function setUp() {
  const discord = await startDiscord();
  const chats = [];
  onTestFinished(async () => {
    await Promise.all(chats.map((chat) => chat.close()));
    await discord.close();
    expect(discord.violations).toEqual([]);
  });
  const channel = discord.addChannel();
  const ann = discord.addUser("Ann");
  const received = [];
  const logs = [];
  const log = (details, message) => logs.push(`${message} ${JSON.stringify(details)}`);
  const logger = { debug: log, info: log, warn: log, error: log };

  function create({ token = discord.env.DISCORD_TOKEN, accounts = [] } = {}) {
    const settings = { token, apiUrl: discord.env.DISCORD_API_URL };
    const chat = createDiscordChat(settings, { logger, accounts });
    chats.push(chat);
    return chat;
  }

  async function connectToWrite(options) {
    const chat = create(options);
    await chat.connectToWrite();
    return chat;
  }

  async function connect({ receive, ...options } = {}) {
    const chat = create(options);
    await chat.connect(async (incoming) => {
      const reply = await receive?.(incoming);
      received.push(incoming);
      return reply;
    }, COMMAND_INFO);
    return chat;
  }

  /** Everything received, once that is `count` events. */
  async function arrived(count) {
    await expect.poll(() => received.length).toBeGreaterThanOrEqual(count);
    return received;
  }

  const newThread = async (place = channel) =>
    (await discord.startThread(place, ann, "A task")).thread;

  /** Resolves once the bot has handled every event so far, and gives all but the one that tells. */
  async function drained() {
    const { id } = await discord.say(discord.directMessage(ann), ann, "ping");
    await expect.poll(() => received.some((event) => event.id === id)).toBe(true);
    return received.filter(({ text }) => text !== "ping");
  }

  const requestsTo = (route) => discord.requests.filter((key) => key.includes(route)).length;
  const adapters = { connect, connectToWrite };
  return { discord, channel, ann, logs, ...adapters, arrived, drained, newThread, requestsTo };
}

export async function post(chat, address, whole) {
  const ids = [];
  for (const part of chat.split({ key: "post", text: "", ...whole })) {
    ids.push(await chat.send(address, part));
  }
  return ids;
}

/** Moves the clock that caches expire by, for the rest of the test. */
export function skipTime(ms) {
  const before = performance.now();
  const start = Date.now();
  const clock = vi.spyOn(performance, "now");
  clock.mockImplementation(() => before + ms + Date.now() - start);
  onTestFinished(() => clock.mockRestore());
}

export const fault = (kind, message) => ({
  name: "ChatError",
  fault: kind,
  message: expect.stringMatching(message),
});
