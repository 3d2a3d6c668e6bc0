import { expect, onTestFinished, vi } from "vitest";
import { createSlackChat } from "../../../src/adapters/slack/index.ts";
import type { SlackSettings } from "../../../src/adapters/slack/settings.ts";
import { htmlToText } from "../../../src/media/html.ts";
import type { Incoming, Post, Receive } from "../../../src/ports/chat.ts";
import { type SlackServer, startSlack } from "../../servers/slack/index.ts";

export type Mode = "socket" | "http";
export const MODES: Mode[] = ["socket", "http"];
export const ALICE = { name: "Alice", avatar: "🧪" };
export const bytes = (text: string) => new TextEncoder().encode(text);

interface Options {
  settings?: Partial<SlackSettings>;
  accounts?: { name: string; token: string }[];
  /** Runs before the event counts as received. */
  store?: Receive;
}

/** An adapter for the server that `env` names. It is closed when the test ends. */
export function adapterFor(env: Record<string, string>, options: Options = {}) {
  const complaints: string[] = [];
  const complain = (_: unknown, line: string) => void complaints.push(line);
  const logger = { debug() {}, info() {}, warn: complain, error: complain };
  const settings = {
    botToken: env.SLACK_BOT_TOKEN,
    appToken: env.SLACK_APP_TOKEN,
    signingSecret: env.SLACK_SIGNING_SECRET,
    port: Number(env.SLACK_PORT ?? 0),
    apiUrl: env.SLACK_API_URL,
    ...options.settings,
  };
  const chat = createSlackChat(settings, {
    logger,
    accounts: options.accounts ?? [],
    htmlToText: async (html, url) => htmlToText(html, url).text,
  });
  onTestFinished(() => chat.close());
  const received: Incoming[] = [];
  const connect = () =>
    chat.connect(async (incoming) => {
      const reply = await options.store?.(incoming);
      received.push(incoming);
      return reply;
    });
  return { chat, complaints, received, connect };
}

/** A workspace with a person and a thread of theirs. A malformed request fails the test. */
export async function workspace(mode: Mode = "socket", channelOptions = {}, grid = false) {
  const slack = await startSlack({ mode, grid });
  onTestFinished(async () => {
    await slack.close();
    expect(slack.violations).toEqual([]);
  });
  return { slack, dana: slack.addUser("Dana"), channel: slack.addChannel(channelOptions) };
}

export const callsTo = (slack: SlackServer, name: string) =>
  slack.calls.filter(({ method }) => method === name);

/** Moves `Date` and the clock that caches expire by, and leaves the timers alone. */
export function skipTime(ms: number) {
  const now = Date.now() + ms;
  vi.useFakeTimers({ toFake: ["Date"], now });
  const later = performance.now() + ms;
  const clock = vi.spyOn(performance, "now").mockReturnValue(later);
  onTestFinished(() => {
    clock.mockRestore();
    vi.useRealTimers();
  });
}

export async function connected(mode: Mode, options: Options = {}) {
  const place = await workspace(mode);
  const adapter = adapterFor(place.slack.env, options);
  await adapter.connect();
  return { ...place, ...adapter };
}

/** For tests of writing. `prepare` runs before the adapter connects, and may give its options. */
export async function inThread(
  prepare: (place: Awaited<ReturnType<typeof workspace>>) => Options | undefined = () => undefined,
  channelOptions = {},
) {
  const place = await workspace("socket", channelOptions);
  const { slack, channel, dana } = place;
  const root = await slack.say(channel, dana, "Shall we?");
  const adapter = adapterFor(slack.env, prepare(place));
  await adapter.connect();
  const address = { channel: channel.channel, thread: String(root.thread.thread) };
  let posts = 0;
  async function post(fields: Partial<Post>) {
    const ids: string[] = [];
    for (const part of adapter.chat.split({ key: `post${posts++}`, text: "", ...fields })) {
      ids.push(await adapter.chat.send(address, part));
    }
    return ids;
  }
  return { ...place, ...adapter, root, address, post, shown: () => slack.messages(address) };
}
