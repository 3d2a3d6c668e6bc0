import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { fetchGroup } from "../../../src/tools/web/index.ts";
import type { Page } from "../../servers/web/index.ts";
import { call, serve } from "./setup.ts";

async function fetchOne(page: Page, args = {}) {
  const web = await serve({ "/": page });
  return call(fetchGroup({ hosts: [web.host] }), { url: web.url, ...args });
}

const bodyOf = (text: string) => text.slice(text.indexOf("\n\n") + 2);

test("a page comes with its title and the URL where the redirects ended", async () => {
  const web = await serve({
    "/old": { status: 301, headers: { location: Buffer.from("/né").toString("latin1") } },
    "/né": "<title>Tides</title><h1>High water</h1><p>At noon.",
  });
  const group = fetchGroup({ hosts: [web.host] });
  const url = `${web.url}/n%C3%A9`;
  expect(group).toMatchObject({ tools: [{ name: "fetch_page", repeatable: true }] });
  expect(await call(group, { url: `${web.url}/old#top` })).toEqual({
    text: `Title: Tides\nURL: ${url}\n\n# High water\n\nAt noon.`,
    data: { url, title: "Tides" },
  });
});

test.each([
  ["application/json", '{ "a":  "<b>é</b>" }'],
  ["text/csv", "year,gdp\r\n2020,1\r\n"],
  ["text/plain", "<html>  as it is"],
  ["application/octet-stream", "mislabelled text"],
  ["application/vnd.ms-excel", "a,b\n1,2"],
])("%s is left as it is", async (type, body) => {
  expect(bodyOf((await fetchOne({ type, body })).text)).toBe(body);
});

const bytes = (text: string) => Buffer.from(text, "latin1");
test.each([
  ["text/plain; charset=ISO-8859-1", bytes("caf\xe9 \x80"), "café €"],
  ["text/html", bytes('<meta charset="shift_jis">\x93\xfa\x96\x7b'), "日本"],
  ["text/html; charset=utf-8", Buffer.from('<meta charset="latin1">é'), "é"],
  ["text/csv", Buffer.from("\ufeffé,ü", "utf16le"), "é,ü"],
  ["text/csv", bytes("caf\xe9,1"), "café,1"],
  ["text/plain; charset=nonsense", Buffer.from("é"), "é"],
  ["", Buffer.from("<!DOCTYPE html><p>untyped"), "untyped"],
])("the charset is found for %j (%#)", async (type, body, expected) => {
  expect(bodyOf((await fetchOne({ type, body })).text)).toBe(expected);
});

test.each([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["br", brotliCompressSync],
])("%s is unpacked", async (encoding, pack) => {
  const result = await fetchOne({
    body: pack("packed"),
    headers: { "content-encoding": encoding },
  });
  expect(bodyOf(result.text)).toBe("packed");
});

test("a download that unpacks beyond the limit is cut, and says so", async () => {
  const body = gzipSync(Buffer.alloc(20 * 1024 * 1024, "a"));
  const page = { type: "text/plain", body, headers: { "content-encoding": "gzip" } };
  const { text } = await fetchOne(page);
  expect(text).toContain(`Characters 0 to 12000 of ${5 * 1024 * 1024}.`);
  expect(text).toContain("Only the first 5 MB");
  expect(text.length).toBeLessThan(12_500);
});

test.each([
  ["rows", Array.from({ length: 3000 }, (_, row) => `${row},value\n`).join("")],
  ["emoji", `a${"😀".repeat(15_000)}`],
])("following the offsets gives all of a long page of %s", async (_name, body) => {
  const web = await serve({ "/": { type: "text/plain", body } });
  const group = fetchGroup({ hosts: [web.host] });
  const parts = [];
  let offset: string | undefined = "0";
  while (offset !== undefined) {
    const { text } = await call(group, { url: web.url, offset });
    parts.push(bodyOf(text).replace(/\n\n\[Characters.*$/, ""));
    offset = /and offset (\d+)/.exec(text)?.[1];
  }
  expect(parts).toHaveLength(3);
  expect(parts.join("")).toBe(body);
});

test.each<[Page, object, string]>([
  [{ type: "image/png", body: "x" }, {}, "binary file (image/png)"],
  [{ type: "text/html", body: "%PDF-1.7" }, {}, "seems to be damaged"],
  [{ type: "text/plain", body: bytes("PK\x03\x04\0\0") }, {}, "binary file"],
  [{ status: 404 }, {}, "HTTP 404. Check the URL, or search"],
  [{ status: 403 }, {}, "HTTP 403. The site wants a login"],
  [{ body: "x", headers: { "content-encoding": "zstd" } }, {}, 'compressed as "zstd"'],
  [{ body: "not gzip", headers: { "content-encoding": "gzip" } }, {}, "could not be fetched"],
  ["<script>render()</script>", {}, "may need JavaScript"],
  ["short", { offset: 5 }, "Use an offset from 0 to 4"],
  ["short", { offset: -1 }, '"offset"'],
  ["short", { url: "tide tables" }, '"tide tables" is not a web address'],
])("a failure says what to try (%#)", async (page, args, advice) => {
  expect(await fetchOne(page, args)).toMatchObject({
    failed: true,
    text: expect.stringContaining(advice),
  });
});

test("a password in a URL is neither sent nor repeated", async () => {
  const web = await serve({ "/": "private" });
  const url = `http://me:hunter2@${web.host}/`;
  const result = await call(fetchGroup({ hosts: [web.host] }), { url });
  expect(result.failed).toBe(true);
  expect(result.text).not.toContain("hunter2");
  expect(web.requests).toEqual([]);
});

test("an abort ends the call and its connection", async () => {
  const stop = new AbortController();
  let closed = false;
  const web = await serve({
    "/": (_request, response) => {
      response.on("close", () => {
        closed = true;
      });
      stop.abort(new Error("stopped"));
    },
  });
  const group = fetchGroup({ hosts: [web.host] });
  await expect(call(group, { url: web.url }, stop.signal)).rejects.toThrow("stopped");
  await expect.poll(() => closed).toBe(true);
});

test("a malformed entry of web.hosts is named", () => {
  expect(fetchGroup({ hosts: ["https://me:pw@wiki.internal/"] })).toEqual({
    off: expect.stringContaining('web.hosts lists "https://wiki.internal/"'),
  });
});
