import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ALICE, adapterFor, bytes, callsTo, inThread } from "./harness.ts";

const STOP = { label: "Stop", value: "stop:1", style: "danger" } as const;
const REPORT = { name: "report.md", bytes: bytes("# Résumé") };

describe("personas", () => {
  test.each([
    ["🧪", ":test_tube:"],
    ["✏", ":pencil2:"],
    ["🤖", ":robot_face:"],
    ["👩🏽‍💻", ":female-technologist:"],
    [":party-parrot:", ":party-parrot:"],
    ["https://example.com/a.png", "https://example.com/a.png"],
    ["constructor", undefined],
  ])("the avatar %s goes as %s", async (avatar, expected) => {
    const { post, shown } = await inThread();
    await post({ text: "Hi", persona: { name: "Alice", avatar } });
    expect(shown()).toMatchObject([{ author: "Alice", via: "persona", text: "Hi" }]);
    expect(shown()[0].avatar).toBe(expected);
  });

  test.each([
    ["the scopes header", true, 0],
    ["the echo", false, 1],
  ])("a missing scope, known from %s, brings a name prefix", async (_, header, edits) => {
    const { post, shown, complaints } = await inThread(({ slack }) => {
      slack.scopes.delete("chat:write.customize");
      if (!header) slack.hideScopes();
    });
    await post({ text: "One", persona: ALICE });
    await post({ text: "```\ntwo\n```", persona: ALICE, files: [REPORT] });
    expect(shown()).toMatchObject([
      { via: "app", text: "*Alice:* One", edits },
      { via: "app", text: "*Alice:* \n```\ntwo\n```", edits: 0, files: [{ name: "report.md" }] },
    ]);
    expect(complaints).toEqual([expect.stringContaining("Add chat:write.customize")]);
  });

  test("files share their post's message, unless that notifies or has a table", async () => {
    const { post, shown, slack } = await inThread();
    const notify = [slack.addUser("Ben").id];
    await post({ text: "One", persona: ALICE, files: [REPORT] });
    await post({ text: "Two", notify, files: [REPORT] });
    await post({ text: "| a |\n|---|\n| 1 |", persona: ALICE, files: [REPORT] });
    expect(shown().map(({ files }) => files.length)).toEqual([1, 0, 1, 0, 1]);
    expect(shown()[0]).toMatchObject({ author: "Alice", via: "persona", text: "One" });
  });

  test("the prefix goes once the scope is granted", async () => {
    const { slack, post, shown } = await inThread(({ slack }) => {
      slack.scopes.delete("chat:write.customize");
    });
    await post({ text: "One", persona: ALICE });
    slack.scopes.add("chat:write.customize");
    await post({ text: "Two", persona: ALICE });
    await post({ text: "Three", persona: ALICE });
    expect(shown().at(-1)).toMatchObject({ via: "persona", text: "Three" });
  });

  test("a role's own bot posts, and the persona stands in where it is no member", async () => {
    const { slack, channel, post, shown, complaints } = await inThread();
    const persona = { ...ALICE, token: slack.addAccount("Alice Bot") };
    await post({ text: "One", persona, files: [REPORT] });
    slack.removeBot(channel, persona.token);
    await post({ text: "Two", persona, files: [REPORT] });
    expect(shown().map(({ via, author }) => `${via} ${author}`)).toEqual([
      "account Alice Bot",
      "persona Alice",
    ]);
    expect(complaints).toEqual([expect.stringMatching(/Alice's own bot is not in.*\/invite/)]);
  });
});

describe("content", () => {
  test("only `notify` notifies, and nothing unfurls", async () => {
    const { slack, dana, post, shown } = await inThread();
    const lee = slack.addUser("Lee");
    const text = `<!channel> @here <@${lee.id}> <!subteam^S1> \`<!here>\``;
    await post({ text, notify: [dana.id, "x> <!channel"] });
    expect(shown()).toMatchObject([{ text: `<@${dana.id}> ${text}`, notified: [dana.id] }]);
    const call = slack.calls.find(({ method }) => method === "chat.postMessage");
    expect(call?.args).toMatchObject({ unfurl_links: "false", unfurl_media: "false" });
    expect(call?.args.text).toContain("&lt;!channel&gt;");
  });

  test("300 lines of code come in whole blocks, each under the persona", async () => {
    const { dana, post, shown } = await inThread();
    const lines = Array.from({ length: 300 }, (_, n) => `\tif (a < ${n} && b) f("x");`);
    await post({
      text: `\`\`\`ts\n${lines.join("\n")}\n\`\`\``,
      persona: ALICE,
      notify: [dana.id],
    });
    const parts = shown();
    expect(parts.length).toBeGreaterThan(1);
    expect(parts.map(({ notified }) => notified.length)).toEqual(parts.map((_, n) => (n ? 0 : 1)));
    expect(new Set(parts.map(({ author }) => author))).toEqual(new Set(["Alice"]));
    const code = parts.map(({ text }) => /```ts\n(.*)\n```$/s.exec(text)?.[1]);
    expect(code.join("\n")).toBe(lines.join("\n"));
  });

  test("a very long text becomes a head and a file", async () => {
    const { post, shown } = await inThread();
    const text = "A **bold** claim.\n\n".repeat(5000);
    const ids = await post({ text, buttons: [STOP] });
    expect(shown()).toMatchObject([{ buttons: ["Stop"], files: [] }, { buttons: [] }]);
    expect(new TextDecoder().decode(shown()[1].files[0].bytes)).toBe(text);
    expect(shown().map(({ id }) => id)).toEqual(ids);
  });

  test("files go under the persona, an empty one too", async () => {
    const { post, shown } = await inThread();
    await post({ persona: ALICE, files: [REPORT, { name: "__init__.py", bytes: bytes("") }] });
    expect(shown()).toMatchObject([
      { author: "Alice", files: [REPORT, { name: "__init__.py", bytes: bytes("\n") }] },
    ]);
  });

  test("formatting that Slack refuses does not lose the post", async () => {
    const { slack, post, shown } = await inThread();
    const refusals = ["invalid_blocks"];
    slack.intercept("chat.postMessage", () => refusals.shift());
    await post({ text: "# Title <!here>" });
    expect(shown()).toMatchObject([{ text: "# Title <!here>", notified: [] }]);
  });

  test("an edit replaces text and buttons, keeps the mention, and is cut to what Slack takes", async () => {
    const { chat, address, dana, post, shown } = await inThread();
    const [id] = await post({ text: "Working", buttons: [STOP] });
    await chat.edit(address, id, { key: "card", text: "Done", notify: [dana.id] });
    expect(shown()).toMatchObject([
      {
        id,
        text: expect.stringMatching(`${dana.id}.* Done$`),
        buttons: [],
        edits: 1,
        notified: [],
      },
    ]);
    await chat.edit(address, id, { key: "card", text: "語 ".repeat(9000), buttons: [STOP] });
    expect(shown()).toMatchObject([{ text: expect.stringMatching(/語\n\n…$/), buttons: ["Stop"] }]);
  });
});

test("a bare answer to a post is not taken for a dropped persona", async () => {
  const real = fetch;
  const bare = vi.spyOn(globalThis, "fetch").mockImplementation(async (url, init) => {
    const response = await real(url, init);
    if (!String(url).endsWith("chat.postMessage")) return response;
    const { ok, ts, message } = await response.json();
    return Response.json({ ok, ts, message: { text: message.text } });
  });
  onTestFinished(() => bare.mockRestore());
  const { post, shown } = await inThread();
  await post({ text: "Hi", persona: ALICE });
  expect(bare.mock.calls.join()).toContain("chat.postMessage");
  expect(shown()).toMatchObject([{ author: "Alice", text: "Hi", edits: 0 }]);
});

describe("failures", () => {
  const parts = {
    text: { key: "k", text: "Needle", persona: ALICE },
    "in-channel": { key: "k", text: "Needle", inChannel: true },
    file: { key: "k", text: "", persona: ALICE, files: [{ name: "Needle", bytes: bytes("a") }] },
  };

  test.each(Object.entries(parts))(
    "a lost %s part is found, after a restart too",
    async (_, part) => {
      const { slack, chat, address, channel, post, shown } = await inThread();
      // The same content under other keys must not pass for it.
      const [first] = await post(part);
      for (let count = 0; count < 20; count++) await post({ text: "Filler" });
      const restarted = adapterFor(slack.env).chat;
      expect(await restarted.findSent(address, part, undefined)).toBeUndefined();

      slack.inject({ kind: "lost", containing: "Needle" });
      await expect(chat.send(address, part)).rejects.toMatchObject({ fault: "uncertain" });
      const all = "inChannel" in part ? slack.messages(channel) : shown();
      const landed = all.filter(({ text }) => text.includes("Needle"));
      expect(landed).toHaveLength(2);
      expect(await chat.findSent(address, part, first)).toBe(landed[1].id);
      expect(await restarted.findSent(address, part, first)).toBe(landed[1].id);
      expect(await restarted.findSent(address, part, undefined)).toBe(landed[1].id);
    },
  );

  test("a write that failed is not repeated, and is not found", async () => {
    const { slack, chat, address, shown } = await inThread();
    slack.inject({ kind: "failed", containing: "Needle" });
    await expect(chat.send(address, parts.text)).rejects.toMatchObject({ fault: "uncertain" });
    expect(shown()).toEqual([]);
    expect(await chat.findSent(address, parts.text, undefined)).toBeUndefined();
  });

  test.each([
    [429, { fault: "busy", retryAfterMs: 1000 }],
    ["service_unavailable", { fault: "busy" }],
    ["team_added_to_org", { fault: "busy" }],
    ["fatal_error", { fault: "uncertain" }],
    ["token_revoked", { fault: "setup", message: expect.stringContaining("SLACK_BOT_TOKEN") }],
    ["not_in_channel", { fault: "gone", message: expect.stringContaining("/invite") }],
    ["is_archived", { fault: "gone" }],
    ["restricted_action_thread_locked", { fault: "gone" }],
    ["messages_tab_disabled", { fault: "setup", message: expect.stringContaining("App Home") }],
    ["something_new", { fault: "rejected", message: expect.stringContaining("something_new") }],
  ])("%s is reported as its kind of fault", async (answer, expected) => {
    const { slack, post } = await inThread();
    slack.intercept("chat.postMessage", () => answer);
    await expect(post({ text: "Hi" })).rejects.toMatchObject({ name: "ChatError", ...expected });
  });

  test("an upload names its missing scope, and is safe to repeat before it is shared", async () => {
    const { slack, post } = await inThread();
    slack.scopes.delete("files:write");
    await expect(post({ files: [REPORT] })).rejects.toThrow(/lacks the scope files:write/);
    slack.intercept("files.getUploadURLExternal", () => 500);
    await expect(post({ files: [REPORT] })).rejects.toMatchObject({ fault: "busy" });
  });
});

test("calls that hang hold up no other, however many they are", async () => {
  const { slack, chat, address, post, shown } = await inThread();
  let release = () => {};
  const released = new Promise<undefined>((resolve) => {
    release = () => resolve(undefined);
  });
  slack.intercept("conversations.replies", () => released);
  const reads = Array.from({ length: 110 }, () => chat.history(address, "", 1));
  await expect.poll(() => callsTo(slack, "conversations.replies")).toHaveLength(110);
  await post({ text: "Through" });
  expect(shown()).toMatchObject([{ text: "Through" }]);
  release();
  await Promise.all(reads);
});

test("history gives the newest of what people wrote before a message", async () => {
  const { slack, chat, address, dana, root, post } = await inThread();
  const said = [];
  for (let count = 1; count <= 18; count++) {
    said.push(await slack.say(address, dana, `Reply ${count}`));
    await post({ text: "Noted", persona: ALICE });
  }
  const texts = async (before: string, limit: number) =>
    (await chat.history(address, before, limit)).map(({ text }) => text);
  expect(await texts(said[17].id, 3)).toEqual(["Reply 15", "Reply 16", "Reply 17"]);
  expect(await texts(said[1].id, 50)).toEqual(["Shall we?", "Reply 1"]);
  expect(await texts(root.id, 50)).toEqual([]);
});
