import { describe, expect, test } from "vitest";
import { searchGroup } from "../../../src/tools/web/index.ts";
import { call, serve } from "./setup.ts";

const pages = {
  "/tides": "<title>Tides</title><p>The moon pulls the sea.",
  "/moon": "<title>Moon</title><p>It has craters.",
  "/bread": "<title>Bread</title><p>Flour and water.",
};
const answering = (body: object) => ({ "/search": { body: JSON.stringify(body) } });

test("with no provider the group is off, and says what to set", () => {
  expect(searchGroup({ hosts: [] })).toEqual({
    off: expect.stringMatching(/TAVILY_API_KEY.*SEARXNG_URL.*web\.search/),
  });
});

describe.each(["searxng", "tavily"] as const)("%s", (provider) => {
  test("gives titles, URLs and extracts, and the query arrives as written", async () => {
    const web = await serve(pages);
    const group = searchGroup({ hosts: [], search: web[provider] });
    const query = 'moon & sea "é"&format=csv';
    const result = await call(group, { query });
    expect(group).toMatchObject({ tools: [{ name: "web_search", repeatable: true }] });
    expect(web.searches).toEqual([{ provider, query }]);
    expect(result.text).toContain(`1. Tides\n${web.url}/tides\nTides The moon pulls the sea.`);
    expect(result.data).toEqual({
      results: [
        { title: "Tides", url: `${web.url}/tides` },
        { title: "Moon", url: `${web.url}/moon` },
      ],
    });
  });

  test.each(["/", "/search", "/search/"])("its address may end in %s", async (ending) => {
    const web = await serve(pages);
    const search = { ...web[provider], url: web.url + ending };
    expect(await call(searchGroup({ hosts: [], search }), { query: "zebra" })).toEqual({
      text: 'Nothing was found for "zebra". Try fewer or other words.',
      data: { results: [] },
    });
  });

  test("a dropped connection is a failed call", async () => {
    const web = await serve({ "/search": (_request, response) => response.destroy() });
    expect(await call(searchGroup({ hosts: [], search: web[provider] }), { query: "a" })).toEqual({
      failed: true,
      text: expect.stringContaining("could not be reached"),
    });
  });

  test("an abort is thrown", async () => {
    const stop = new AbortController();
    const web = await serve({ "/search": () => stop.abort(new Error("stopped")) });
    const group = searchGroup({ hosts: [], search: web[provider] });
    await expect(call(group, { query: "a" }, stop.signal)).rejects.toThrow("stopped");
  });
});

test.each([
  ["tvly-wrong-key", "TAVILY_API_KEY"],
  ["tvly-wrong\nkey", "malformed"],
])("the bad key %j is not repeated", async (apiKey, advice) => {
  const web = await serve(pages);
  const group = searchGroup({ hosts: [], search: { ...web.tavily, apiKey } });
  const result = await call(group, { query: "moon" });
  expect(result).toEqual({ failed: true, text: expect.stringContaining(advice) });
  expect(result.text).not.toContain("tvly-wrong");
});

test.each([
  [{ "/search": { status: 403 } }, "add json to search.formats"],
  [{ "/search": { status: 429 } }, "SearXNG's limiter"],
  [{ "/search": { status: 503 } }, "HTTP 503. Try again later"],
  [{ "/search": "<html>Log in" }, "did not answer with search results"],
  [answering({ results: [], unresponsive_engines: [["bing", "CAPTCHA"]] }), "bing: CAPTCHA"],
])("SearXNG's faults are explained (%#)", async (served, advice) => {
  const web = await serve(served);
  expect(await call(searchGroup({ hosts: [], search: web.searxng }), { query: "a" })).toEqual({
    failed: true,
    text: expect.stringContaining(advice),
  });
});

test("a login in SearXNG's address becomes basic authentication", async () => {
  let authorization: string | undefined;
  const web = await serve({
    "/search": (request, response) => {
      authorization = request.headers.authorization;
      response.end('{"results":[]}');
    },
  });
  const search = { ...web.searxng, url: `http://me:p%40ss@${web.host}` };
  await call(searchGroup({ hosts: [], search }), { query: "a" });
  expect(authorization).toBe(`Basic ${btoa("me:p@ss")}`);
});

test("odd and repeated results are dropped, and the rest are bounded", async () => {
  const good = Array.from({ length: 20 }, (_, index) => ({
    url: `http://127.0.0.1/${index}`,
    title: null,
    content: "word ".repeat(1000),
  }));
  const results = [null, { url: null }, { url: "magnet:?xt=1" }, good[0], ...good];
  const web = await serve(answering({ results }));
  const result = await call(searchGroup({ hosts: [], search: web.searxng }), { query: "a" });
  expect(result.data).toEqual({
    results: good.slice(0, 8).map(({ url }) => ({ title: url, url })),
  });
  expect(result.text.length).toBeLessThan(6000);
});
