import { readdirSync, readFileSync, statSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { openConsole } from "../../src/app/console.ts";
import { listen } from "../../src/console/listen.ts";
import type { Incoming } from "../../src/ports/chat.ts";
import { openSqliteStore } from "../../src/store/sqlite/open.ts";
import { ConsoleClient } from "../servers/console/client.ts";
import { makeFolder, removeFolder } from "../support/serve.ts";

const GENERAL = { channel: "general" };
const SECRET = "a-key-of-the-settings";
const PNG = Buffer.from("89504e470d0a1a0a0000000d", "hex");

function folder() {
  const dataDir = makeFolder();
  onTestFinished(() => removeFolder(dataDir));
  return dataDir;
}

/** The console alone. What it hands to the service is collected. */
async function open({ dataDir = folder(), host = "127.0.0.1", port = 0 } = {}) {
  const store = await openSqliteStore(dataDir);
  onTestFinished(() => store.close());
  const ignore = () => {};
  const secrets = [SECRET];
  const page = await openConsole({
    settings: {
      console: { host, port },
      dataDir,
      defaultTeam: "dev",
      repos: {},
      secrets,
      budget: { run: 2, user: 10, day: 50 },
      access: {},
    },
    platforms: ["console"],
    wake: ignore,
    store,
    teams: new Map(),
    modelStatus: () => ({ kind: "configured", name: "model" }),
    tour: "",
    logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
  });
  onTestFinished(page.close);
  const received: Incoming[] = [];
  await page.chat.connect(async (incoming) => void received.push(incoming));
  return { ...page, store, dataDir, secrets, received, client: ConsoleClient.of(page.address) };
}

/** `fetch` lets nobody choose the Host. */
function statusOf({ origin, token }: ConsoleClient, path: string, headers: object = {}) {
  return new Promise((resolve, reject) => {
    const options = { headers: { authorization: `Bearer ${token}`, ...headers } };
    get(origin + path, options, (response) => {
      resolve(response.statusCode);
      response.destroy();
    }).on("error", reject);
  });
}

describe("the door", () => {
  test("wants the token for everything but the page", async () => {
    const { client, received } = await open();
    const paths = ["overview", "live", "runs", "runs/1/1", "channels/general", "files/x", "other"];
    for (const authorization of ["", "Bearer wrong", `Bearer ${client.token}0`, client.token]) {
      for (const path of paths) {
        expect(await statusOf(client, `/api/${path}`, { authorization })).toBe(401);
      }
    }
    await expect(new ConsoleClient(client.origin, "").say(GENERAL, "Hi")).rejects.toThrow("401");
    expect(received).toEqual([]);
    expect(await statusOf(client, "/api/overview")).toBe(200);
    expect(await statusOf(client, "/", { authorization: "" })).toBe(200);
  });

  test("keeps one token for a data folder, which only its owner can read", async () => {
    const first = await open();
    expect((await open({ dataDir: first.dataDir })).client.token).toBe(first.client.token);
    expect((await open()).client.token).not.toBe(first.client.token);
    expect(statSync(join(first.dataDir, "console-token")).mode & 0o777).toBe(0o600);
  });

  test("answers only to this machine's names, on any port", async () => {
    const { client } = await open();
    for (const host of ["localhost:9", "LOCALHOST", "127.0.0.1:9", "[::1]:9"]) {
      expect(await statusOf(client, "/api/overview", { host })).toBe(200);
    }
    for (const host of ["other.test", "127.0.0.1.other.test", "localhost.test", "192.0.2.1"]) {
      expect(await statusOf(client, "/api/overview", { host })).toBe(403);
      expect(await statusOf(client, "/", { host })).toBe(403);
    }
  });

  test("refuses another origin, token or not", async () => {
    const { client } = await open();
    expect(await statusOf(client, "/api/overview", { origin: client.origin })).toBe(200);
    for (const origin of ["https://other.test", "null", "http://127.0.0.1:9", ""]) {
      expect(await statusOf(client, "/api/overview", { origin })).toBe(403);
    }
  });

  test("refuses a body that is too large, or of no stated length", async () => {
    const { client } = await open();
    expect(await statusOf(client, "/api/overview", { "content-length": 2 ** 27 })).toBe(413);
    expect(await statusOf(client, "/api/overview", { "transfer-encoding": "chunked" })).toBe(411);
  });

  test("lets the page load nothing from elsewhere, and nobody frame it", async () => {
    const { client } = await open();
    const policy = (await client.request("/")).headers.get("content-security-policy");
    expect(policy).toMatch(/default-src 'none'.*script-src 'self';.*frame-ancestors 'none'/);
    expect(policy).not.toMatch(/unsafe|\*|https?:/);
  });

  test("names the settings to change when its port is taken", async () => {
    const port = Number(new URL((await open()).address).port);
    await expect(open({ port })).rejects.toThrow(/EADDRINUSE.*TROUPE_CONSOLE_PORT/);
  });

  test("with no port set, takes a free one when the usual one is taken", async () => {
    const unset = { host: "127.0.0.1", port: undefined };
    // The first takes the usual port, unless another program has it.
    const first = await listen(() => new Response("first"), unset);
    onTestFinished(first.close);
    const second = await listen(() => new Response("second"), unset);
    onTestFinished(second.close);
    expect(await (await fetch(second.origin)).text()).toBe("second");
  });
});

describe("the chat", () => {
  test("serves an upload as a download, and as a picture only by its bytes", async () => {
    const { client } = await open();
    const page = Buffer.from("<svg xmlns='http://www.w3.org/2000/svg'><script>1</script></svg>");
    await client.say(GENERAL, "", [
      { name: "a.html", bytes: page, mediaType: "text/html" },
      { name: "b.svg", bytes: page, mediaType: "image/svg+xml" },
      { name: "c.png", bytes: page, mediaType: "image/png" },
      { name: "größe (1).txt", bytes: PNG, mediaType: "text/html" },
    ]);
    const [{ files }] = (await client.ask("/api/channels/general")).messages;
    const types = [];
    for (const { path } of files) {
      const { headers } = await client.request(path);
      expect(headers.get("content-disposition")).toMatch(/^attachment; filename\*=UTF-8''[\w.%]+$/);
      expect(headers.get("x-content-type-options")).toBe("nosniff");
      types.push(headers.get("content-type"));
    }
    expect(types).toEqual([...Array(3).fill("application/octet-stream"), "image/png"]);
    expect(files[3].name).toBe("größe (1).txt");
  });

  test("previews a Windows-1252 file as it was written", async () => {
    const { client } = await open();
    const bytes = Buffer.from("\x805,\x93ok\x94,\x963", "latin1");
    await client.say(GENERAL, "", [{ name: "a.csv", bytes, mediaType: "text/csv" }]);
    const [{ files }] = (await client.ask("/api/channels/general")).messages;
    expect(await client.ask(`${files[0].path}?as=text`)).toEqual({ text: "€5,“ok”,–3" });
  });

  test("finds mentions in prose only, and keeps line endings and secrets out", async () => {
    const { client, received } = await open();
    await client.as("Ann Lee").ask("/api/overview");
    const rest = "`@Troupe` ann@Troupe.test @Troupes @troupe/sdk\n```\n@Ann Lee\n```";
    await client.say(GENERAL, `@troupe review=@ann lee, ${SECRET} ${client.token} ${rest}`);
    expect(received).toMatchObject([
      {
        text: `<@bot> review=<@ann-lee>, [redacted] [redacted] ${rest}`,
        mentions: [{ id: "ann-lee", name: "Ann Lee" }],
      },
    ]);
    expect(JSON.stringify(await client.ask("/api/channels/general"))).not.toContain(SECRET);
  });

  test("shares one list of secrets with the service, which may grow", async () => {
    const { client, secrets } = await open();
    expect(secrets).toContain(client.token);
    secrets.push("a-token-from-an-edited-team");
    await client.say(GENERAL, "Is it a-token-from-an-edited-team?");
    const { messages } = await client.ask("/api/channels/general");
    expect(messages).toMatchObject([{ text: "Is it [redacted]?" }]);
  });

  test("says what is wrong with bad input, and hands none of it over", async () => {
    const { client, received } = await open();
    const id = await client.as("Kim").say(GENERAL, "Mine");
    for (const [attempt, fault] of [
      [() => client.say(GENERAL, " "), "needs some text"],
      [() => client.say(GENERAL, "x".repeat(100_001)), "Attach it as a file"],
      [() => client.say({ channel: "genral" }, "Hi"), /genral.*are general/],
      [() => client.say({ channel: "@kim" }, "Hi"), "no channel"],
      [() => client.say({ ...GENERAL, thread: "1 or 1" }, "Hi"), "does not exist"],
      [() => client.as("Troupe").say(GENERAL, "Hi"), "cannot be a name"],
      [() => client.ask("/api/channels", { name: "a/b" }), "cannot be a channel"],
      [() => client.ask("/api/messages", { text: "Hi" }), "multipart"],
      [() => client.ask("/api/commands", { text: 1 }), "400"],
      [() => client.ask("/api/runs?limit=0"), "limit"],
      [() => client.ask("/api/runs/7/1"), "run does not exist"],
      [() => client.ask(`/api/messages/${id}`, { text: "Yours" }, "PATCH"), "Only Kim"],
      [() => client.ask(`/api/messages/${id}`, undefined, "DELETE"), "Only Kim"],
    ] as const) {
      await expect(attempt()).rejects.toThrow(fault);
    }
    expect(received).toHaveLength(1);
  });

  test("shows no message that the service did not take", async () => {
    const { client, chat } = await open();
    await chat.close();
    await expect(client.say(GENERAL, "Hi", [], "key")).rejects.toThrow(/503.*Try again/);
    expect((await client.ask("/api/channels/general")).messages).toEqual([]);

    await chat.connect(async () => undefined);
    await client.say(GENERAL, "Hi", [], "key");
    expect((await client.ask("/api/channels/general")).messages).toMatchObject([{ text: "Hi" }]);
  });

  test("keeps one message when it is sent again after a restart", async () => {
    const { client, dataDir } = await open();
    const id = await client.say(GENERAL, "Hi", [], "key");
    const { client: next, chat } = await open({ dataDir });
    await chat.close();
    expect(await next.say(GENERAL, "Hi", [], "key")).toBe(id);
    await chat.connect(async () => undefined);
    expect(await next.as("Kim").say(GENERAL, "Hi", [], "key")).not.toBe(id);
    expect((await next.ask("/api/channels/general")).messages).toHaveLength(2);
  });

  test("hands over, at the next start, a message that a crash caught half-way", async () => {
    const { store, dataDir, client } = await open();
    await client.say(GENERAL, "Taken");
    const author = { kind: "person", id: "kim", name: "Kim" } as const;
    await store.console.add({ ...GENERAL, thread: undefined, author, text: "Caught", files: [] });
    expect((await open({ dataDir })).received).toMatchObject([{ text: "Caught" }]);
    expect((await open({ dataDir })).received).toEqual([]);
  });

  test("finds a post again by its thread and key", async () => {
    const { client, chat } = await open();
    const [one, other] = [await client.say(GENERAL, "One"), await client.say(GENERAL, "Other")];
    const post = { key: "3", text: "Hello" };
    const id = await chat.send({ ...GENERAL, thread: one }, post);
    expect(await chat.findSent({ ...GENERAL, thread: one }, post, undefined)).toBe(id);
    expect(await chat.findSent({ ...GENERAL, thread: other }, post, undefined)).toBeUndefined();
  });

  test("streams no draft of a run that has been deleted", async () => {
    const { client, chat, store } = await open();
    const gone = { ...GENERAL, thread: await client.say(GENERAL, "Gone") };
    const kept = { ...GENERAL, thread: await client.say(GENERAL, "Kept") };
    chat.draft?.(gone, { name: "Alice", avatar: "" }, "erased-draft");
    chat.draft?.(kept, { name: "Alice", avatar: "" }, "kept-draft");
    const thread = await store.enqueue("console", gone, "key", { kind: "delete", messageId: "" });
    await store.deleteThread(thread ?? 0);
    let feed = "";
    for await (const chunk of (await client.request("/api/live")).body ?? []) {
      feed += Buffer.from(chunk);
      if (feed.includes("kept-draft")) break;
    }
    expect(feed.match(/\w+-draft/g)).toEqual(["kept-draft"]);
  });

  test("leaves nothing on disk of a deleted message, or of a deleted run's thread", async () => {
    const { client, store, dataDir, chat, close } = await open();
    const upload = (text: string) => [{ name: "a.txt", bytes: Buffer.from(text) }];
    await client.say(GENERAL, "kept-text", upload("kept-file"));
    const id = await client.say(GENERAL, "erased-text", upload("erased-file"));
    await client.ask(`/api/messages/${id}`, undefined, "DELETE");
    const address = {
      ...GENERAL,
      thread: await client.say(GENERAL, "erased-task", upload("erased-file")),
    };
    await chat.send(address, { key: "1", text: "erased-post", files: upload("erased-result") });
    const thread = await store.enqueue("console", address, "key", {
      kind: "delete",
      messageId: "",
    });
    await store.deleteThread(thread ?? 0);
    const late = chat.send(address, { key: "2", text: "erased-post" });
    await expect(late).rejects.toMatchObject({ fault: "gone" });
    await close();
    await store.close();
    const disk = readdirSync(dataDir).map((name) => readFileSync(join(dataDir, name), "latin1"));
    expect(new Set(disk.join().match(/(kept|erased)-(text|file|task|post|result)/g))).toEqual(
      new Set(["kept-text", "kept-file"]),
    );
  });
});
