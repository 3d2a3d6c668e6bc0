import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { waitBeforeIdentify } from "../../../src/adapters/discord/identify-limit.ts";
import { fault, post, setUp } from "./harness.ts";

test("a bad token says where to get another, without showing it", async () => {
  const { connect } = await setUp();
  const error = await connect({ token: "not-the-token" }).catch((caught) => caught);
  expect(error).toMatchObject(fault("setup", /Reset Token.*DISCORD_TOKEN/));
  expect(inspect(error)).not.toContain("not-the-token");
});

test("a missing intent is named", async () => {
  const { discord, connect } = await setUp();
  discord.world.messageContent = false;
  await expect(connect()).rejects.toMatchObject(fault("setup", /switch on Message Content Intent/));
});

test("a role's bad account is reported by the role's name", async () => {
  const { connect } = await setUp();
  const accounts = [{ name: "Bob", token: "stale" }];
  await expect(connect({ accounts })).rejects.toMatchObject(fault("setup", /Bob's own account/));
});

test("a bot in no server logs its invite link", async () => {
  const { discord, connect, logs } = await setUp();
  discord.world.bot.outsideServer = true;
  await connect();
  await expect
    .poll(() => logs.join())
    .toContain(
      `client_id=${discord.world.bot.id}&scope=bot+applications.commands&permissions=309774634048`,
    );
});

test("a failed registration is logged, and mentions still arrive", async () => {
  const { discord, channel, ann, connect, logs, arrived } = await setUp();
  discord.interactions.refuseRegistration = true;
  await connect();
  await discord.say(channel, ann, `${discord.mention()} hi`);
  expect(await arrived(1)).toMatchObject([{ text: "<@bot> hi" }]);
  expect(logs.join()).toContain("/troupe could not be registered");
});

test("what is said while the socket is down arrives on resuming", async () => {
  const { discord, channel, ann, connect, arrived } = await setUp();
  const chat = await connect();
  expect(chat.isConnected()).toBe(true);
  discord.dropSockets({ resumable: true });
  await discord.say(channel, ann, "meanwhile");
  await expect.poll(chat.isConnected).toBe(false);
  expect(await arrived(1)).toMatchObject([{ text: "meanwhile" }]);
  await expect.poll(chat.isConnected).toBe(true);
});

test("a new session tells of its gap first, and of a channel that was closed meanwhile", async () => {
  const { discord, channel, ann, connect, arrived } = await setUp();
  const hidden = discord.addChannel();
  const chat = await connect({ receive: ({ kind }) => (kind === "gap" ? sleep(100) : undefined) });
  const start = Date.now();
  await discord.say(channel, ann, "heard");
  await arrived(1);
  discord.dropSockets();
  const dropped = Date.now();
  await discord.say(channel, ann, "lost");
  await discord.shut(hidden, "removeBot");
  await expect.poll(chat.isConnected).toBe(false);
  await expect.poll(chat.isConnected).toBe(true);
  await discord.say(channel, ann, "after");
  const [, gap, ...later] = await arrived(4);
  expect(gap.kind).toBe("gap");
  expect(gap.since).toBeGreaterThanOrEqual(start);
  expect(gap.since).toBeLessThanOrEqual(dropped);
  expect(later).toMatchObject([{ kind: "closed", ...hidden }, { text: "after" }]);
});

test("an adapter that is closed between two tries does not come back", async () => {
  const { discord, connect } = await setUp();
  const chat = await connect();
  discord.dropSockets({ resumable: true });
  await expect.poll(chat.isConnected, { interval: 5 }).toBe(false);
  await chat.close();
  // The library tries again after half a second.
  await sleep(1000);
  expect(discord.gateway.sockets.clients.size).toBe(0);
});

describe("the day's log-ins", () => {
  const DAY = 86_400_000;

  test.each([1, 2, 8])("%i processes in a crash loop never use them up", (processes) => {
    let [remaining, time, undelayed] = [1000, 0, 0];
    for (;;) {
      const wait = waitBeforeIdentify({ total: 1000, remaining, reset_after: DAY - time });
      if (wait === 0) undelayed += processes;
      time += wait;
      if (time >= DAY) break;
      remaining -= processes;
    }
    expect(remaining).toBeGreaterThan(0);
    expect(undelayed).toBeGreaterThanOrEqual(600);
  });

  /** None are left until this long after the bot first asks. */
  function usedUp(ms) {
    let resetAt = 0;
    return {
      remaining: 0,
      get resetAt() {
        resetAt ||= Date.now() + ms;
        return resetAt;
      },
    };
  }

  test.each([
    [1000, []],
    [3000, ["gap"]],
  ])("with none left, it says so and waits %i ms for the reset", async (ms, first) => {
    const { discord, channel, ann, connect, logs, arrived } = await setUp();
    discord.world.sessionStarts = usedUp(ms);
    const chat = await connect();
    await expect.poll(chat.isConnected).toBe(true);
    expect(logs[0]).toMatch(/allows 0 more log-ins.*Waiting \d seconds?/);
    expect(discord.world.sessionStarts.remaining).toBe(999);
    await discord.say(channel, ann, "Hi");
    const events = await arrived(first.length + 1);
    expect(events.map(({ kind }) => kind)).toEqual([...first, "message"]);
  });

  test("a long wait holds up no post, ends with the adapter, and spends none", async () => {
    const { discord, connect, logs, newThread } = await setUp();
    discord.world.sessionStarts.remaining = 50;
    const chat = await connect();
    expect(chat.isConnected()).toBe(false);
    expect(await post(chat, await newThread(), { text: "Hi" })).toHaveLength(1);
    await chat.close();
    expect(logs).toEqual([expect.stringMatching(/Waiting \d+ minutes/)]);
    expect(discord.world.sessionStarts.remaining).toBe(50);
  });

  test("a new session after a lost one waits too", async () => {
    const { discord, connect, logs } = await setUp();
    await connect();
    discord.world.sessionStarts.remaining = 5;
    discord.dropSockets();
    await expect.poll(() => logs.join()).toContain("allows 5 more log-ins");
    expect(discord.world.sessionStarts.remaining).toBe(5);
  });
});

test("a token that is reset later makes every write a set-up fault", async () => {
  const { discord, connect, newThread } = await setUp();
  const chat = await connect();
  const thread = await newThread();
  discord.world.bot.token = "reset";
  for (const key of ["first", "second"]) {
    await expect(post(chat, thread, { key, text: "Hi" })).rejects.toMatchObject(
      fault("setup", /DISCORD_TOKEN/),
    );
  }
});

test("a closed adapter is busy, not broken", async () => {
  const { connect, newThread } = await setUp();
  const chat = await connect();
  await chat.close();
  await expect(post(chat, await newThread(), { text: "Hi" })).rejects.toMatchObject(
    fault("busy", /not connected/),
  );
});
