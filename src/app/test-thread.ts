import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { builtInTeams } from "../bots/index.ts";
import { BOT_MENTION, type Post } from "../ports/chat.ts";
import type { TeamInput } from "../team/definitions.ts";
import type { Logged } from "../team/log/events.ts";
import type { FileContent, Person } from "../team/message.ts";
import { defineTeam } from "../team/teams/team-faults.ts";
import { type GivenModels, modelsOf } from "./given-models.ts";
import { LocalThread, type RunResult } from "./local-thread.ts";
import { createLogger } from "./logger.ts";
import { openScratch } from "./scratch.ts";
import { loadSettings } from "./settings.ts";

interface TestThreadOptions extends GivenModels {
  /** A team of your own, or the name of a built-in one. */
  team: TeamInput | string;
  /** What troupe.yaml would hold. The real one and the environment are not read. */
  settings?: object;
}

export interface TestThread {
  /** Writes in the thread, and waits until the team is at rest. Mention the bot as `@Troupe`. */
  say(person: string, text: string, files?: FileContent[]): Promise<RunResult>;
  /** Writes without waiting for the team, and gives the message's id. */
  send(person: string, text: string, files?: FileContent[]): Promise<string>;
  edit(id: string, text: string): Promise<void>;
  delete(id: string): Promise<void>;
  /** Presses the newest button with this label, and waits until the team is at rest. */
  press(person: string, label: string): Promise<RunResult>;
  settled(): Promise<RunResult>;
  /** What the roles can see, as `name: text`. */
  transcript(): string[];
  /** What people can see: the card, the roles' posts and the notices. */
  posts(): {
    from: string;
    text: string;
    buttons: string[];
    files: FileContent[];
    notifies: string[];
  }[];
  /** The thread's log, as it is stored. */
  events(): Promise<Logged[]>;
  /** Drops all that is not stored, as a crash would, and carries on from the log, with `team` loaded if given. */
  restart(team?: TeamInput): Promise<void>;
  close(): Promise<void>;
}

/** A thread in memory, on the real service and store. */
export async function startThread(options: TestThreadOptions): Promise<TestThread> {
  const teams = new Map(builtInTeams.map((team) => [team.name, team]));
  const own = typeof options.team === "string" ? undefined : defineTeam(options.team);
  if (own) teams.set(own.name, own);
  const models = modelsOf(options);
  const { store, folder, discard } = await openScratch();
  const described = { defaultTeam: own?.name ?? options.team, ...options.settings };
  await writeFile(join(folder, "troupe.yaml"), JSON.stringify(described));
  const { settings } = loadSettings({ cwd: folder, env: {} });
  const posts = new Map<string, Post>();
  const show = (post: Post): void => void posts.set(post.key, post);
  const thread = new LocalThread(
    { store, settings, teams, models, logger: createLogger(settings.secrets, "warn") },
    { platform: "test", onPost: show, onEdit: show },
  );
  await thread.start();

  const send: TestThread["send"] = (person, text, files = []) => {
    const { text: neutral, mentions } = withMentions(text);
    const attached = files.map(({ name, bytes, mediaType }) => {
      return { name, mediaType, size: bytes.length, source: Buffer.from(bytes).toString("base64") };
    });
    return thread.say(personOf(person), neutral, { direct: false, mentions, files: attached });
  };
  return {
    send,
    async say(person, text, files) {
      await send(person, text, files);
      return thread.settled();
    },
    async edit(messageId, text) {
      await thread.chat.deliver({
        kind: "edit",
        id: randomUUID(),
        messageId,
        ...withMentions(text),
      });
    },
    async delete(messageId) {
      await thread.chat.deliver({ kind: "delete", messageId });
    },
    async press(person, label) {
      const buttons = [...posts.values()].flatMap((post) => post.buttons ?? []);
      const button = buttons.findLast((each) => each.label === label);
      if (!button)
        throw new Error(
          `No button says "${label}". These are shown: ${buttons.map((each) => each.label).join(", ")}.`,
        );
      const { channel } = thread.address;
      await thread.chat.deliver({
        kind: "click",
        id: randomUUID(),
        channel,
        author: personOf(person),
        value: button.value,
      });
      return thread.settled();
    },
    settled: () => thread.settled(),
    transcript: () => thread.state.messages.map(({ from, text }) => `${from}: ${text}`),
    posts: () =>
      [...posts.values()].map(({ persona, text, buttons = [], files = [], notify = [] }) => ({
        from: persona?.name ?? "Troupe",
        text,
        buttons: buttons.map(({ label }) => label),
        files,
        notifies: notify,
      })),
    async events() {
      const stored = await store.threadAt(thread.chat.platform, thread.address);
      return stored ? store.events(stored.id) : [];
    },
    async restart(team) {
      await thread.stop();
      if (team) teams.set(team.name, defineTeam(team));
      await thread.start();
    },
    async close() {
      await thread.stop();
      await discard();
    },
  };
}

function personOf(name: string): Person {
  return { id: name, name };
}

/** `<@name>` mentions a person. */
function withMentions(text: string): { text: string; mentions: Person[] } {
  const mentions = [...text.matchAll(/<@([^<>\s]+)>/g)].map(([, name = ""]) => personOf(name));
  return { text: text.replaceAll("@Troupe", BOT_MENTION), mentions };
}
