import { expect, onTestFinished, test, vi } from "vitest";
import { ChatError, type ChatPort } from "../../../src/ports/chat.ts";
import { Connections } from "../../../src/threads/runner/connections.ts";

const chat = (platform: string) => ({ platform, close: async () => {} }) as ChatPort;

function create() {
  vi.stubEnv("TROUPE_TIME_SCALE", "0.001");
  const shutdown = new AbortController();
  onTestFinished(() => shutdown.abort());
  const logger = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  return { connections: new Connections(logger, shutdown.signal), logger, shutdown };
}

test("an outage of the only platform is waited out behind the start, and its threads wait", async () => {
  const { connections, logger } = create();
  let isDown = true;
  await connections.open([chat("slack")], async () => {
    if (isDown) throw new ChatError("busy", "Slack is down.");
  });
  const woken = vi.fn();
  const waiting = connections.until("slack").then(woken);
  await expect.poll(() => logger.warn.mock.calls.length).toBeGreaterThan(2);
  expect([connections.absent, woken.mock.calls]).toEqual([["slack"], []]);
  isDown = false;
  await waiting;
  expect(connections.absent).toEqual([]);
});

test("a bad token that shows after an outage is reported and not tried again", async () => {
  const { connections, logger, shutdown } = create();
  const connect = vi
    .fn()
    .mockRejectedValueOnce(new ChatError("busy", "Down."))
    .mockRejectedValue(new ChatError("setup", "Bad token."));
  await connections.open([chat("discord")], connect);
  await expect.poll(() => String(logger.error.mock.calls)).toContain("Bad token. Troupe goes on");
  const waiting = connections.until("discord");
  shutdown.abort(new Error("stopped"));
  await expect(waiting).rejects.toThrow("stopped");
  expect(connect).toHaveBeenCalledTimes(2);
});
