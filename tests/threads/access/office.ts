/** The real service and store behind a small platform whose people and lookups a test sets. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { LocalChat } from "../../../src/adapters/local/local-chat.ts";
import { openScratch } from "../../../src/app/scratch.ts";
import { loadSettings } from "../../../src/app/settings.ts";
import { scriptedModel } from "../../../src/app/testing.ts";
import { startTroupe } from "../../../src/app/wire.ts";
import { fold } from "../../../src/team/log/fold.ts";
import { currentRun } from "../../../src/team/log/state.ts";
import { defineTeam } from "../../../src/team/teams/team-faults.ts";
import { solo, withSeat } from "../support.ts";

export const SLACK = { ana: "U1", ben: "U2", boss: "U3", eve: "U4", channel: "C1", other: "C2" };
export const DISCORD = { ana: "1", ben: "2", boss: "3", eve: "4", channel: "11", other: "12" };
export const HOME = "100";

const silent = { debug() {}, info() {}, warn() {}, error() {} };

/** `boss` administers the workspace or the home server. A reply of 1,000 tokens costs $0.10. */
export async function openOffice(platform, written = {}, script = () => "Done", teams = []) {
  const ids = platform === "slack" ? SLACK : DISCORD;
  const { store, folder, discard } = await openScratch();
  const posts = [];
  const whispers = [];
  const lookups = [];
  const stored = [];
  const world = { history: [], groups: {}, servers: {}, beforeLookup: async () => {} };
  /** The ids of the threads that are private on Discord. */
  world.privateThreads = [];
  const lookup =
    (name, answer) =>
    async (user, ...rest) => {
      lookups.push(`${name} ${user}`);
      await world.beforeLookup();
      return answer(user, ...rest);
    };
  const newChat = () =>
    Object.assign(new LocalChat({ platform }), {
      local: false,
      operator: false,
      directory: {
        isAdmin: lookup("admin", (user, server = HOME) => user === ids.boss && server === HOME),
        isOwnersServer: async () => true,
        isInAny: lookup("groups", (user, groups) => groups.includes(world.groups[user])),
        serversOf: lookup("servers", (user, among) =>
          (world.servers[user] ?? []).filter((id) => among.length === 0 || among.includes(id)),
        ),
      },
      whisper:
        platform === "slack" ? async (_at, user, text) => whispers.push({ user, text }) : undefined,
      isPrivate:
        platform === "discord"
          ? async ({ thread }) => world.privateThreads.includes(thread)
          : undefined,
      history: async () => world.history,
      async send({ thread }, post) {
        return String(posts.push({ thread, ...post }) - 1);
      },
      async edit(_address, id, post) {
        Object.assign(posts[Number(id)], post);
      },
    });
  const enqueue = store.enqueue.bind(store);
  store.enqueue = (...args) => {
    stored.push(JSON.stringify(args[3]));
    return enqueue(...args);
  };
  const model = scriptedModel(script, { price: { input: 0, output: 100 }, maxOutputTokens: 1000 });
  const all = [solo, { ...withSeat(), name: "seat" }, ...teams].map((team) => defineTeam(team));
  let chat: LocalChat;
  const boot = (described) => {
    chat = newChat();
    writeFileSync(
      join(folder, "troupe.yaml"),
      JSON.stringify({ defaultTeam: "solo", ...described }),
    );
    return startTroupe({
      store,
      chats: [chat],
      teams: new Map(all.map((team) => [team.name, team])),
      settings: loadSettings({ cwd: folder, env: {} }).settings,
      models: { default: model },
      logger: silent,
    });
  };
  let troupe = await boot(written);
  onTestFinished(() => troupe.stop().then(discard));

  let count = 0;
  const from = (user, { direct = false, origin = {}, name = `Person ${user}` }) => ({
    id: `e${++count}`,
    author: { id: user, name },
    direct,
    origin: { ...(platform === "discord" && !direct && { server: HOME }), ...origin },
  });
  const message = (user, text, { thread = "t", channel = ids.channel, extras, ...how } = {}) => ({
    kind: "message",
    ...from(user, how),
    at: Date.now(),
    address: { channel, thread },
    topLevel: false,
    text: text.replace("@Troupe", "<@bot>"),
    mentions: [...text.matchAll(/<@(\w+)>/g)].map(([, id]) => ({ id, name: `Person ${id}` })),
    files: [],
    ...extras,
  });
  const settled = async (incoming) => {
    const reply = await chat.deliver(incoming);
    await troupe.service.idle();
    return reply;
  };
  const log = async (thread = "t", channel = ids.channel) => {
    const found = await store.threadAt(platform, { channel, thread });
    return found ? store.events(found.id) : [];
  };
  const button = (label, thread = "t") =>
    posts
      .filter((post) => post.thread === thread)
      .flatMap((post) => post.buttons ?? [])
      .findLast((each) => each.label === label).value;
  const click = (user, value, how = {}) =>
    chat.deliver({ kind: "click", ...from(user, how), channel: ids.channel, value });
  return {
    ...ids,
    ...{ world, posts, whispers, lookups, stored, model, store, message, log, button, click },
    deliver: (incoming) => chat.deliver(incoming),
    chat: () => chat,
    service: () => troupe.service,
    idle: () => troupe.service.idle(),
    /** Resolves once it is acknowledged. */
    send: (...args) => chat.deliver(message(...args)),
    /** Resolves with its id once all that follows from it is done. */
    async say(...args) {
      const said = message(...args);
      await settled(said);
      return said.id;
    },
    edit: (messageId, text, at = Date.now()) =>
      settled({ kind: "edit", id: `e${++count}`, messageId, text, mentions: [], at }),
    async press(user, label, thread = "t") {
      const reply = await click(user, button(label, thread));
      await troupe.service.idle();
      return reply?.text;
    },
    command: (user, text, { thread, channel = ids.channel, ...how } = {}) =>
      settled({ kind: "command", ...from(user, how), channel, thread, text, mentions: [] }),
    run: async (...where) => currentRun(fold(await log(...where))),
    /** All that roles were shown and that the log holds. */
    kept: async (...where) => JSON.stringify([model.requests, await log(...where)]),
    said: (pattern) => posts.map(({ text }) => text).filter((text) => pattern.test(text)),
    last: () => posts.at(-1)?.text,
    async restart(described = written, meanwhile = () => {}) {
      await troupe.stop();
      meanwhile();
      troupe = await boot(described);
    },
  };
}
