import { expect, test } from "vitest";
import { checkoutOf, SHOP, startEmbeddings } from "../../code/locate/projects.ts";
import { calls, open, solo } from "../harness.ts";

/** Alice searches once, on a model that costs nothing. */
async function search(budget: number, model: string, price?: object) {
  const endpoint = await startEmbeddings();
  const script = { Alice: [calls("search_by_meaning", { query: "credentials" }), "Done."] };
  const { thread, eventsOf } = await open("sop", [solo({ tools: ["repo"] })], script, {
    model: { price: { input: 0, output: 0 } },
    settings: {
      embeddings: { model, baseUrl: endpoint.embeddings.baseUrl, price },
      repos: { shop: { url: checkoutOf(SHOP) } },
    },
  });
  const run = async () => {
    const result = await thread.say("ann", `@Troupe repo=shop budget=${budget} find it`);
    const [{ result: found }] = await eventsOf("tool.ended");
    return { ...result, found: found.text, card: thread.posts()[0].text };
  };
  return { endpoint, run };
}

test("a search's embeddings are charged to its run, at the catalogue's price", async () => {
  const { endpoint, run } = await search(3, "text-embedding-3-large");
  const { usd, found } = await run();
  expect(found).toMatch(/^shop\/auth\.py/);
  expect(usd).toBeGreaterThan(0);
  expect(usd).toBeCloseTo((endpoint.tokens * 0.13) / 1e6, 12);
});

test("embeddings that do not fit the cap are not asked for, and the run goes on", async () => {
  const { endpoint, run } = await search(0.1, "tiny", { input: 1000 });
  expect(await run()).toMatchObject({
    status: "finished",
    found: expect.stringMatching(/Ranked without embeddings.*would not fit/),
  });
  expect(endpoint.requests).toEqual([]);
});

test.each([
  [429, "$0.00 of"],
  [200, "(estimated) of"],
])("an answer of %d with no vectors shows as %s", async (status, shown) => {
  const { endpoint, run } = await search(3, "tiny", { input: 1000 });
  endpoint.answer = { status, body: {} };
  expect((await run()).card).toContain(shown);
});

test("an endpoint that cannot be reached costs nothing", async () => {
  const { endpoint, run } = await search(3, "tiny", { input: 1000 });
  endpoint.server.close();
  expect(await run()).toMatchObject({ usd: 0, found: expect.stringContaining("did not answer") });
});
