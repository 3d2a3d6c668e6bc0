/** Retention over runs that wait, with the real sweep, service and Discord adapter. */
import { expect, test, vi } from "vitest";
import { startDiscord } from "../../servers/discord/index.ts";
import { openOffice } from "../access/office.ts";
import { openRig } from "../channel/rig.ts";

const DAY = 86_400_000;
const WARNING = "will be erased in 7 days";

/** One sweep, as if the threads had been idle for this long. Gives how many it erased. */
async function sweep(
  store,
  service,
  platform: string,
  idleDays: number,
  keptMs = 90 * DAY,
): Promise<number> {
  async function send(id, expiry) {
    const { address } = await store.thread(id);
    await store.enqueue(platform, address, `expiry:${expiry.seq}`, expiry);
    service.wake(id);
  }
  const now = Date.now() + idleDays * DAY + 1;
  let erased = 0;
  for await (const count of store.upkeep.expire(keptMs, now, { platforms: [platform], send }))
    erased += count;
  await service.idle();
  return erased;
}

const ASKER = {
  name: "asker",
  supervisor: "sop",
  roles: [{ name: "Ada", watch: ["UserRequirement"], actions: [{ name: "Ask", tools: ["ask"] }] }],
};
const asks = () => ({ toolCalls: [{ name: "ask_person", arguments: { question: "Which?" } }] });

test.each([
  ["a review", ["@Troupe team=seat greet"], () => "Done"],
  ["an answer", ["@Troupe team=asker greet"], asks],
  ["a resume", ["@Troupe team=seat greet", "@Troupe stop"], () => "Done"],
])("a run that waits for %s is warned, then closed, then erased", async (_what, said, script) => {
  const o = await openOffice("slack", { sandbox: "off" }, script, [ASKER]);
  for (const text of said) await o.say(o.ana, text);
  const after = (days) => sweep(o.store, o.service(), "slack", days);
  expect([await after(89), o.said(/erased/)]).toEqual([0, []]);

  expect(await after(500)).toBe(0);
  expect(o.posts.at(-1)).toMatchObject({ text: expect.stringContaining(WARNING), notify: [o.ana] });
  expect([await after(6), o.said(/erased/).length]).toEqual([0, 1]);
  expect((await o.run()).status).not.toBe("finished");

  expect(await after(7)).toBe(0);
  expect(o.posts[0].text).toContain("Expired");
  expect(o.posts.flatMap(({ buttons }) => buttons ?? [])).toEqual([]);
  expect([await after(0), await o.log()]).toEqual([1, []]);
});

test("a word after the warning starts the whole time again, and the review still works", async () => {
  const o = await openOffice("slack");
  const after = (days) => sweep(o.store, o.service(), "slack", days);
  await o.say(o.ana, "@Troupe team=seat greet");
  await after(90);
  await o.say(o.ana, "@Troupe status");
  await after(89);
  expect((await o.run()).status).toBe("waiting");
  await after(90);
  expect(o.said(/will be erased/)).toHaveLength(2);
  await o.press(o.ana, "Approve");
  expect(o.last()).toContain("Finished");
});

test.each([
  ["raised", 365 * DAY],
  ["removed", Number.POSITIVE_INFINITY],
])("a run is kept when the retention is %s after its warning", async (_how, keptMs) => {
  const o = await openOffice("slack");
  await o.say(o.ana, "@Troupe team=seat greet");
  await sweep(o.store, o.service(), "slack", 90);
  for (const days of [8, 16]) await sweep(o.store, o.service(), "slack", days, keptMs);
  expect([o.said(/will be erased/).length, (await o.run()).status]).toEqual([1, "waiting"]);
});

test.each([
  ["opens again is warned then, and has its time", true],
  ["stays locked is erased in the end", false],
])("a locked thread that %s", async (_what, isReopened) => {
  vi.stubEnv("TROUPE_TIME_SCALE", "0.05");
  const rig = await openRig(await startDiscord());
  const after = (days) => sweep(rig.store(), rig.service(), "discord", days);
  const t = rig.talk({ Alice: [{ status: 401, body: { error: { message: "No" } } }] });
  await t.start();
  await t.card("Paused");
  await rig.idle();
  await rig.chat.shut(t.thread, "lock");
  await after(90);
  expect(rig.errors.join()).toContain("I could not post in this thread");
  if (isReopened) await rig.chat.reopen(t.thread);

  await after(7);
  expect(t.matching(WARNING)).toHaveLength(isReopened ? 1 : 0);
  expect([await after(6), (await rig.outcome(t)).status]).toEqual([0, "paused"]);
  await after(7);
  expect([await after(0), await rig.log(t)]).toEqual([1, []]);
  rig.errors.length = 0;
});
