/** The real service, store and adapter in this process, on a local Slack or Discord. */
import { expect, onTestFinished } from "vitest";
import { createChats } from "../../../src/app/platforms.ts";
import { loadSettings } from "../../../src/app/settings.ts";
import { startTroupe } from "../../../src/app/wire.ts";
import { openSqliteStore } from "../../../src/store/sqlite/open.ts";
import { outcomesOf } from "../../../src/team/log/outcome.ts";
import { defineTeam } from "../../../src/team/teams/team-faults.ts";
import { similarRuns } from "../../../src/threads/channel/past-runs.ts";
import { Conversation } from "../../e2e/conversation.ts";
import { type Script, startScriptedModel } from "../../e2e/script.ts";
import type { RealPlatformServer } from "../../servers/platform.ts";
import { makeFolder, removeFolder } from "../../support/serve.ts";

/** Bob has a bot account of his own. */
export async function openRig<Chat extends RealPlatformServer>(chat: Chat, settings = {}) {
  const model = await startScriptedModel();
  const folder = makeFolder();
  const account = { [chat.name]: chat.addAccount("Bob's bot") };
  const roles = [
    { name: "Alice", watch: ["UserRequirement"], actions: [{ name: "Draft" }] },
    { name: "Bob", watch: ["Draft"], actions: [{ name: "Check" }], account },
  ];
  const team = defineTeam({ name: "pair", supervisor: "sop", roles });
  const errors: string[] = [];
  const ignore = () => {};
  const error = (_details, message) => void errors.push(message);
  const warnings: string[] = [];
  const warn = (_details, message) => void warnings.push(message);
  const logger = { debug: ignore, info: ignore, warn, error };

  async function boot(changes = {}) {
    makeFolder(
      { "troupe.yaml": JSON.stringify({ defaultTeam: "pair", ...settings, ...changes }) },
      folder,
    );
    const loaded = loadSettings({ cwd: folder, env: { ...chat.env, ...model.env } }).settings;
    const store = await openSqliteStore(folder);
    const chats = await createChats(loaded, [team], logger);
    const teams = new Map([["pair", team]]);
    const troupe = await startTroupe({ store, chats, teams, settings: loaded, logger });
    return {
      store,
      chat: chats[0],
      ...troupe,
      stop: () => troupe.stop().then(() => store.close()),
    };
  }
  let running = await boot();
  onTestFinished(async () => {
    await running.stop();
    await Promise.all([chat.close(), model.close()]);
    removeFolder(folder);
    expect([...errors, ...chat.violations, ...model.violations]).toEqual([]);
  });

  const log = async ({ thread }: Conversation) => {
    const known = await running.store.threadAt(chat.name, thread);
    return known ? running.store.events(known.id) : [];
  };
  const outcome = async (talk: Conversation) => outcomesOf(await log(talk))[0];
  return {
    chat,
    log,
    outcome,
    warnings,
    errors,
    service: () => running.service,
    store: () => running.store,
    talk: (script?: Script) => new Conversation(chat, model.cast(script)),
    /** Waits for the run to have this many 👍 and 👎. */
    counts: (talk: Conversation, thumbsUp: number, thumbsDown: number) =>
      expect.poll(() => outcome(talk)).toMatchObject({ thumbsUp, thumbsDown }),
    similar: (channel: string, task: string, except?: number) =>
      similarRuns(running, { channel, task, except }, 5),
    idle: () => running.service.idle(),
    async restart(changes = {}, meanwhile?: () => Promise<unknown>) {
      await running.stop();
      await meanwhile?.();
      running = await boot(changes);
    },
  };
}
