import { afterAll, beforeAll, expect, test } from "vitest";
import type { PlatformServer } from "../servers/platform.ts";
import { type Serve, startServe } from "../support/serve.ts";
import { Conversation } from "./conversation.ts";
import { type Script, type ScriptedModel, startScriptedModel } from "./script.ts";
import { teamFiles } from "./teams.ts";

export interface Stage<Chat extends PlatformServer = PlatformServer> {
  chat: Chat;
  model: ScriptedModel;
  serve: Serve;
  /** A new person in a new channel, whose task the script answers. */
  talk(script?: Script): Conversation;
}

export type Scenario<Chat extends PlatformServer = PlatformServer> = (
  name: string,
  play: (stage: Stage<Chat>) => Promise<void>,
) => void;

/** Starts one `troupe serve` for the enclosing `describe`, and gives the way to declare tests on it. */
export function sharedStage<Chat extends PlatformServer>(
  start: () => Promise<Chat>,
  { mayLogErrors = false, env = {} } = {},
): Scenario<Chat> {
  let chat: Chat;
  let model: ScriptedModel;
  let serve: Serve;
  beforeAll(async () => {
    [chat, model] = await Promise.all([start(), startScriptedModel()]);
    const hasAccounts = chat.name === "slack" || chat.name === "discord";
    const account = hasAccounts ? { [chat.name]: chat.addAccount("Bob's bot") } : undefined;
    serve = await startServe({ servers: [chat, model], files: teamFiles(account), env });
  });
  afterAll(async () => {
    await serve?.close();
    await Promise.all([chat?.close(), model?.close()]);
  });
  return (name, play) =>
    test(name, async () => {
      const talk = (script?: Script) => new Conversation(chat, model.cast(script));
      await play({ chat, model, serve, talk });
      expect([...chat.violations, ...model.violations]).toEqual([]);
      if (!mayLogErrors) expect(serve.output).not.toMatch(/"level":"(error|fatal)"/);
    });
}
