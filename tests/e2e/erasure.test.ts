import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { ConsoleClient } from "../servers/console/client.ts";
import type { PlatformServer } from "../servers/platform.ts";
import { filesWith } from "../store/markers.ts";
import { runCli, type Serve, startServe } from "../support/serve.ts";
import { Conversation, textFile } from "./conversation.ts";
import { PLATFORMS } from "./platforms.ts";
import { calls, HANG, type ScriptedModel, startScriptedModel } from "./script.ts";
import { teamFiles } from "./teams.ts";

const SWEEP = { timeout: 120_000, interval: 1000 };

let model: ScriptedModel;
let chats: PlatformServer[];
let serve: Serve;
let dataDir: string;
beforeAll(async () => {
  model = await startScriptedModel();
  chats = await Promise.all(PLATFORMS.map(({ start }) => start()));
  const files = teamFiles();
  files["troupe.yaml"] += "access: { discord: { teams: [pair, handy] } }\n";
  serve = await startServe({ servers: [...chats, model], files });
  dataDir = chats[2].env.TROUPE_DATA_DIR;
});
afterAll(async () => {
  await serve?.close();
  await Promise.all([model, ...chats].map((server) => server.close()));
});

/** A finished run in which the marker was said, edited, attached, read by a tool and exported. */
async function runWith(chat: PlatformServer, marker: string) {
  const talk = new Conversation(
    chat,
    model.cast({
      Alice: [
        calls("ask_person", { question: "Which code?" }),
        calls("write_file", { path: "work.txt", content: "The team's own work" }),
        "Written",
        calls("read_file", { path: "codes.txt" }),
        "Read",
        calls("list_files", {}),
      ],
    }),
  );
  await talk.start("team=handy");
  await talk.sees("Which code?");
  const files = [textFile("codes.txt", `The safe opens with ${marker}\n`)];
  const said = await talk.say(`The door opens with ${marker}`, { files });
  await talk.closing();
  await chat.edit(said, `The back door opens with ${marker}`);
  await talk.mention(talk.task);
  await talk.closing(2);
  expect((await talk.request("Alice", 5)).last).toContain(`The safe opens with ${marker}`);
  await talk.mention("log");
  await talk.until(
    () => talk.posts().some(({ files }) => files.some(({ name }) => name.endsWith(".md"))),
    "the transcript",
  );
  // Other runs are at work in the folder, and the search throws when a file goes meanwhile.
  const places = await vi.waitFor(() => filesWith(dataDir, marker).join(), SWEEP);
  expect(places).toContain("troupe.db");
  expect(places).toContain(join("git", "objects"));
  return { talk, said };
}

async function threadIdOf({ part }: Conversation): Promise<number> {
  const { runs } = await ConsoleClient.of(serve.output).ask("/api/runs");
  return runs.find(({ title }) => title.includes(part.marker)).thread;
}

test.concurrent.for(PLATFORMS)(
  "a message deleted on $name leaves the data folder's bytes, and the thread works on",
  async ({ name }, { expect }) => {
    const chat = chats.find((each) => each.name === name);
    const marker = `PLUM${name}`;
    const { talk, said } = await runWith(chat, marker);

    await chat.delete(said);

    await expect.poll(() => filesWith(dataDir, marker), SWEEP).toEqual([]);
    await talk.mention(talk.task);
    const request = await talk.request("Alice", 7);
    expect(request.last).toContain("work.txt");
    expect(request.last).not.toContain("codes.txt");
    expect(request.text).not.toContain(marker);
    await talk.closing(3);
  },
);

test.concurrent("a run deleted by the command or in the console is gone whole", async ({
  expect,
}) => {
  const [byCommand, inConsole] = await Promise.all([
    runWith(chats[0], "PEARone"),
    runWith(chats[2], "PEARtwo"),
  ]);
  const working = new Conversation(chats[2], model.cast({ Alice: [HANG] }));
  await working.start();
  await working.request("Alice");
  const remove = async (talk: Conversation) =>
    ConsoleClient.of(serve.output).request(`/api/runs/${await threadIdOf(talk)}`, undefined, {
      method: "DELETE",
    });

  const args = ["runs", "delete", "--force", String(await threadIdOf(byCommand.talk))];
  expect(await runCli(args, { cwd: serve.cwd, servers: [...chats, model] })).toMatchObject({
    code: 0,
  });
  expect((await remove(inConsole.talk)).status).toBe(200);
  expect((await remove(working)).status).toBe(409);

  const markers = ["PEAR", ...[byCommand, inConsole].map(({ talk }) => talk.task)];
  await expect.poll(() => markers.flatMap((each) => filesWith(dataDir, each)), SWEEP).toEqual([]);
});

test("retention warns a waiting run before it erases it, and the catch-up does not bring it back", async () => {
  const [slack] = chats;
  const idle = new Conversation(
    slack,
    model.cast({ Alice: [calls("ask_person", { question: "Fig?" })] }),
  );
  await idle.start("team=handy");
  await idle.sees("Fig?");
  await idle.card("Waiting");
  const settings = `${teamFiles()["troupe.yaml"]}retention: 90d\n`;
  async function restartAfter(days: number): Promise<void> {
    await serve.stop();
    const database = new Sqlite(join(dataDir, "troupe.db"));
    database.prepare("update events set at = at - ?").run(days * 86_400_000);
    database.close();
    await serve.restart({ files: { "troupe.yaml": settings } });
  }

  await restartAfter(91);
  await idle.sees("will be erased in 7 days");
  expect((await idle.card("Waiting")).buttons).toContain("Finish");
  await restartAfter(8);

  expect((await idle.card("Expired")).buttons).toEqual([]);
  await expect.poll(() => filesWith(dataDir, idle.task), SWEEP).toEqual([]);
  await serve.restart();
  const next = new Conversation(slack, model.cast());
  next.thread = next.channel = idle.channel;
  await next.start();
  await next.closing();
  expect(idle.part.requests()).toHaveLength(1);
});
