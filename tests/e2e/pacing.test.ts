import { describe, expect } from "vitest";
import { startDiscord } from "../servers/discord/index.ts";
import type { RealPlatformServer } from "../servers/platform.ts";
import { startSlack } from "../servers/slack/index.ts";
import { REAL_TIME } from "../support/serve.ts";
import { sharedStage } from "./stage.ts";

const PAIR = ["Alice: Alice, take 1", "Bob: Bob, take 1"];

describe.each([
  { name: "slack", start: startSlack },
  { name: "discord", start: startDiscord },
])("delivery on $name", ({ name, start }) => {
  // The platform keeps its limits in real time.
  const scenario = sharedStage<RealPlatformServer>(() => start(), { env: REAL_TIME });

  scenario("a post that lands after its resend has its copy removed", async ({ chat, talk }) => {
    const thread = talk();
    let tries = 0;
    chat.onWrite((text) =>
      text.includes("Alice, take 1") && tries++ === 0 ? { kind: "late", ms: 6000 } : undefined,
    );
    const before = chat.writes.length;
    await thread.start();
    await thread.closing();
    const isRemoval = ({ method }) => /delete/i.test(method);
    await thread.until(() => chat.writes.slice(before).some(isRemoval), "a removal");
    await thread.until(() => thread.speeches().length === 2, "one copy");
    expect(thread.speeches()).toEqual(PAIR);
  });

  scenario("threads in one channel share its limit, and all end well", async ({ chat, talk }) => {
    chat.enforceLimits();
    const threads = Array.from({ length: 5 }, () => talk());
    const { channel } = threads[0];
    const before = chat.writes.length;
    const began = Date.now();
    for (const thread of threads) {
      Object.assign(thread, { channel, thread: channel });
      await thread.start();
    }
    for (const thread of threads) {
      await thread.closing();
      await thread.card("Finished");
      expect(thread.speeches()).toEqual(PAIR);
    }
    const writes = chat.writes.slice(before);
    if (name === "discord") {
      expect(writes.filter(({ status }) => status === 429).length).toBeLessThanOrEqual(3);
      return;
    }
    // A slow machine can bunch posts and have some refused, but it cannot make one early.
    const posts = writes.filter(({ method }) => method === "chat.postMessage");
    expect(posts.length).toBeGreaterThanOrEqual(20);
    expect(posts.filter(({ at }, index) => at < began + (index - 3) * 1000)).toEqual([]);
  });
});
