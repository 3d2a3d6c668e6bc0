import { describe, expect, test } from "vitest";
import { lacksPostgres } from "../support/postgres.ts";
import { holdThread, person, sharedPostgres, times, twoViews } from "./support.ts";

const made = (source, text = source) => ({
  source,
  channel: "c",
  thread: "t",
  author: person,
  text,
});
const texts = async ({ instructions }) =>
  (await instructions.list("slack", "c")).map(({ text }) => text);

describe("SQLite", () => contract(twoViews));

describe.skipIf(lacksPostgres)("PostgreSQL", () => {
  const postgres = sharedPostgres();
  contract(() => twoViews(postgres()));
});

/** `open` gives a new store as two processes see it. */
function contract(open) {
  test("writers at the same time lose nothing, and keep to the limit", async () => {
    const stores = await open();
    const added = await times(12, (n) =>
      stores[n % 2].instructions.add("slack", made(`m${n}\0`), 10),
    );
    const list = await texts(stores[0]);
    expect(added.filter((answer) => answer === "full")).toHaveLength(2);
    for (const [n, answer] of added.entries()) {
      if (answer !== "full") expect(list[answer.number - 1]).toBe(`m${n}\0`);
    }
    expect(await stores[0].instructions.list("discord", "c")).toEqual([]);
  });

  test("a command that is carried out again changes nothing", async () => {
    const [store, other] = await open();
    for (const source of ["a", "b", "b"]) await store.instructions.add("slack", made(source), 9);
    const forgotten = [store, other].map((each) => each.instructions.forget("slack", "c", 1, "x"));
    expect(await Promise.all(forgotten)).toEqual([true, true]);
    expect(await store.instructions.add("slack", made("a"), 9)).toBe("gone");
    expect(await texts(other)).toEqual(["b"]);
    for await (const _ of store.upkeep.expire(1000, Date.now() + 8 * 86_400_000));
    expect(await store.instructions.madeBy("slack", "a")).toBeUndefined();
    expect(await texts(other)).toEqual(["b"]);
  });

  test("erasing its thread erases one, also from other threads' requests, and nothing else", async () => {
    const [store] = await open();
    const text = "The door code is 4711";
    const [own, run] = [await holdThread(store), await holdThread(store, "run")];
    await store.instructions.add("slack", made("a", text), 9);
    const request = { parts: [{ text: `You are Alice, who writes the notes.\n- ${text}` }] };
    const events = [
      { type: "run.started" },
      { type: "call.started", request },
      { type: "tool.ended", result: { text } },
    ].map((event, index) => ({ ...event, seq: index + 1, at: Date.now() }));
    await run.held.append({ events, ledger: [], erase: [] });
    await store.deleteThread(own.id);
    const [, call, tool] = await store.events(run.id);
    expect(call.request.parts).toEqual([
      { text: "You are Alice, who writes the notes.\n- (deleted)" },
    ]);
    expect([tool.result.text, await texts(store)]).toEqual([text, []]);
  });

  test.for([undefined, "Reworded"])(
    "requests stored during a change to %s keep no old words",
    async (next) => {
      const [store, other] = await open();
      const run = await holdThread(store, "run");
      const text = "The door code is 4711";
      await store.instructions.add("slack", made("a", text), 9);
      run.held.followInstructions([{ source: "a", text, sent: text }]);
      let seq = 0;
      const append = (event) =>
        run.held.append({
          events: [{ ...event, seq: ++seq, at: Date.now() }],
          ledger: [],
          erase: [],
        });
      const call = () => append({ type: "call.started", request: { parts: [{ text }] } });
      await append({ type: "run.started" });
      await call();
      const revised = other.instructions.revise("slack", "a", next);
      while (seq < 10) await call();
      await revised;
      await call();
      const parts = (await store.events(run.id)).flatMap(({ request }) => request?.parts ?? []);
      expect(parts).toEqual(Array(10).fill({ text: "(deleted)" }));
    },
  );

  test("a post is found by its id, on its own platform", async () => {
    const [store, other] = await open();
    const { held } = await holdThread(store);
    await held.savePost("7#1", { state: "sent", messageId: "m" });
    const post = { key: "7#1", state: "sent", messageId: "m" };
    expect(await other.postOfMessage("slack", "m")).toEqual({ thread: held.thread, post });
    expect(await other.postOfMessage("discord", "m")).toBeUndefined();
  });
}
