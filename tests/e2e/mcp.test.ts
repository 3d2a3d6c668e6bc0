import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { stdioTracker } from "../servers/mcp/index.ts";
import type { Place, PlatformServer } from "../servers/platform.ts";
import { makeFolder, removeFolder, type Serve, startServe } from "../support/serve.ts";
import { Conversation } from "./conversation.ts";
import { PLATFORMS } from "./platforms.ts";
import { calls, type ScriptedModel, startScriptedModel } from "./script.ts";

const TEAM = `name: desk
supervisor: sop
roles:
  - name: Clerk
    watch: [UserRequirement]
    actions:
      - name: FileTicket
        tools: [mcp:tracker]
`;

let cwd: string;
let tracker: ReturnType<typeof stdioTracker>;
let model: ScriptedModel;
let chats: PlatformServer[];
let channels: Place[];
let serve: Serve;
beforeAll(async () => {
  cwd = makeFolder();
  tracker = stdioTracker({ file: join(cwd, "tracker.log") });
  model = await startScriptedModel();
  chats = await Promise.all(PLATFORMS.map(({ start }) => start()));
  channels = chats.map((chat) => chat.addChannel());
  const settings = {
    teams: ["./desk.yaml"],
    access: { discord: { teams: ["desk"] } },
    mcp: {
      tracker: {
        ...tracker.settings,
        approval: true,
        channels: channels.map(({ channel }) => channel),
      },
    },
  };
  const files = { "troupe.yaml": JSON.stringify(settings), "desk.yaml": TEAM };
  serve = await startServe({ servers: [...chats, model], files, cwd });
});
afterAll(async () => {
  await serve?.close();
  await Promise.all([model, ...chats].map((server) => server.close()));
  removeFolder(cwd);
});

describe.each(PLATFORMS)("an MCP tool that needs approval, on $name", ({ name }) => {
  /** Gives what the model was told of its call. */
  async function decide(title: string, button: string) {
    const chat = chats.find((each) => each.name === name);
    const talk = new Conversation(
      chat,
      model.cast({ Clerk: [calls("tracker_create_ticket", { title })] }),
    );
    talk.thread = channels[chats.indexOf(chat)];
    await talk.start("team=desk");
    expect((await talk.sees("tracker_create_ticket")).text).toContain(title);
    expect(tracker.tickets()).not.toContain(title);
    await talk.press(button);
    await talk.closing();
    expect([...chat.violations, ...model.violations]).toEqual([]);
    return (await talk.request("Clerk", 2)).last;
  }

  test("is called once after Approve", async () => {
    const title = `Mend the ${name} printer`;
    expect(await decide(title, "Approve")).toMatch(/Created T-\d/);
    expect(tracker.tickets().filter((each) => each === title)).toHaveLength(1);
  });

  test("is not called after Refuse", async () => {
    const title = `Sell the ${name} printer`;
    expect(await decide(title, "Refuse")).toContain("refused this call");
    expect(tracker.tickets()).not.toContain(title);
  });
});
