import { describe, expect, test } from "vitest";
import { ALICE, adapterFor, bytes, inThread, skipTime } from "./harness.ts";

const TEXT = { key: "k", text: "Needle", persona: ALICE };
const FILE = { ...TEXT, text: "", files: [{ name: "Needle", bytes: bytes("a") }] };
const PARTS = Object.entries({
  text: TEXT,
  file: FILE,
  "in-channel": { ...TEXT, inChannel: true },
});

describe.each(PARTS)("a %s part", (_, part) => {
  test.each(["deleted", "blanked"])("has its copy found and %s by another process", async (how) => {
    const { slack, chat, address, channel, post, shown } = await inThread();
    slack.personaPosts.deletable = how === "deleted";
    const [after] = await post({ text: "Card" });
    const copies = [await chat.send(address, part), await chat.send(address, part)];
    await chat.send(address, { ...part, key: "another" });

    const other = adapterFor(slack.env).chat;
    expect(await other.findCopies(address, part, after)).toEqual(copies);
    for (const _time of [1, 2]) await other.remove(address, copies[1], ALICE);
    expect(await other.findCopies(address, part, after)).toEqual([copies[0]]);
    const left = [...slack.messages(channel), ...shown()].filter(({ id }) => id === copies[1]);
    expect(left).toMatchObject(how === "blanked" ? [{ text: "_(removed)_", files: [] }] : []);
  });
});

test("a role's messages are removed whether its own bot or the app wrote them", async () => {
  const { slack, chat, address, channel, post, shown } = await inThread();
  slack.personaPosts.deletable = true;
  const persona = { ...ALICE, token: slack.addAccount("Alice Bot") };
  const [own] = await post({ text: "Own", persona });
  const stoodIn = [await post({ text: "One", persona: ALICE }), await post(TEXT)].flat();
  await chat.remove(address, own, persona);
  await chat.remove(address, stoodIn[0], persona);
  slack.removeBot(channel, persona.token);
  await chat.remove(address, stoodIn[1], persona);
  expect(shown()).toEqual([]);
});

test("a persona's post that can be neither deleted nor edited is refused for good", async () => {
  const { slack, chat, address, post, shown } = await inThread();
  slack.personaPosts.editable = false;
  const [id] = await post(TEXT);
  await expect(chat.remove(address, id, ALICE)).rejects.toMatchObject({ fault: "gone" });
  expect(shown()).toMatchObject([{ author: "Alice", text: "Needle" }]);
});

test("a stream that an earlier release left open is stopped, and then removed", async () => {
  const { slack, chat, address, post, shown } = await inThread();
  const [id] = await post({ text: "Half a rep" });
  slack.intercept("chat.delete", () => "streaming_state_conflict");
  slack.intercept("chat.stopStream", () => {
    slack.intercept("chat.delete");
    return "message_not_in_streaming_state";
  });
  await chat.remove(address, id, ALICE);
  expect(shown()).toEqual([]);
});

describe("an upload", () => {
  test.each(["files.getUploadURLExternal", "upload", "files.completeUploadExternal"])(
    "that broke off at %s shows nothing, and is then made once",
    async (step) => {
      const { slack, chat, address, shown } = await inThread();
      slack.intercept(step, () => 500);
      await expect(chat.send(address, FILE)).rejects.toMatchObject({ name: "ChatError" });
      slack.intercept(step);
      const restarted = adapterFor(slack.env).chat;
      expect(await restarted.findCopies(address, FILE, undefined)).toEqual([]);
      const id = await restarted.send(address, FILE);
      expect(shown()).toMatchObject([{ id, files: FILE.files }]);
    },
  );

  test("whose message has yet to appear is waited for by the next process", async () => {
    const { slack, chat, address, shown } = await inThread();
    slack.delayShares(800);
    slack.inject({ kind: "lost", containing: "Needle" });
    await expect(chat.send(address, FILE)).rejects.toMatchObject({ fault: "uncertain" });
    const found = await adapterFor(slack.env).chat.findSent(address, FILE, undefined);
    expect(shown().map(({ id }) => id)).toEqual([found]);
  });

  test("gives its message's id without files:read too", async () => {
    const { slack, chat, address, shown } = await inThread();
    slack.scopes.delete("files:read");
    expect([await chat.send(address, FILE)]).toEqual(shown().map(({ id }) => id));
  });
});

describe("limits", () => {
  test("a channel's posts share one that is hard, but for those of a role's own bot", async () => {
    const { slack, chat, address } = await inThread();
    const token = slack.addAccount("Alice Bot");
    const own = { ...TEXT, persona: { ...ALICE, token } };
    const hard = (place, post) => chat.limits("send", place, post).filter(({ soft }) => !soft);
    const [limit] = hard(address, TEXT);
    expect(limit).toMatchObject({ everyMs: 1000, burst: 3 });
    expect(hard({ ...address, thread: "1.000001" }, { key: "a", text: "App" })).toEqual([limit]);
    expect(hard(address, FILE)).toEqual([limit]);
    expect(hard({ ...address, channel: "C2" }, TEXT)[0].key).not.toBe(limit.key);
    expect(hard(address, own)[0].key).not.toBe(limit.key);
    expect(JSON.stringify(chat.limits("send", address, own))).not.toContain(token);
    expect(chat.limits("edit", address, TEXT)).toMatchObject([{ soft: true }]);
  });

  test("whoever keeps to them meets no 429", async () => {
    const { slack, chat, address } = await inThread();
    const [{ everyMs, burst }] = chat.limits("send", address, TEXT);
    slack.enforceLimits();
    const once = () => chat.send(address, TEXT);
    for (let count = 0; count < 30; count++) {
      skipTime(count < burst ? 0 : everyMs);
      await once();
    }
    expect(slack.writes.map(({ status }) => status)).toEqual(Array(30).fill(200));
    const hurried = Promise.all(Array.from({ length: 8 }, once));
    await expect(hurried).rejects.toMatchObject({ fault: "busy" });
  });
});
