import type { LookupAddress } from "node:dns";
import { describe, expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/app/settings.ts";
import { proxyFor, proxyVariables, withProxy } from "../../src/http/proxy.ts";
import { proxyFault } from "../../src/http/proxy-error.ts";
import { download, guardedProxy } from "../../src/tools/web/download.ts";
import { startProxy } from "../servers/proxy/index.ts";
import { makeFolder, removeFolder } from "../support/serve.ts";
import { serve } from "../tools/web/setup.ts";

const PROXY = "http://proxy.test:3128";
const LOGIN = { user: "ada", password: "open:s@same" };
const signal = new AbortController().signal;

function load(env: Record<string, string>, dotEnv = "") {
  const cwd = makeFolder({ ".env": dotEnv });
  onTestFinished(() => removeFolder(cwd));
  return loadSettings({ cwd, env });
}

function through<T>(url: string, work: () => Promise<T>): Promise<T> {
  return withProxy(load({ HTTP_PROXY: url }).proxy, work);
}

async function start() {
  const redirect = { status: 302, headers: { location: "https://inside.test/" } };
  const web = await serve({ "/": "the page", "/away": redirect });
  const proxy = await startProxy({ "site.test": web.url }, { login: LOGIN });
  onTestFinished(proxy.close);
  return { web, proxy };
}

test.each([
  ["https://a.test", "", true],
  ["http://a.test", "", false],
  ["https://localhost:8", "", false],
  ["https://app.localhost", "", false],
  ["https://127.8.8.8", "", false],
  ["https://[::1]", "", false],
  ["https://[::ffff:127.0.0.1]", "", false],
  ["https://a.test", "*", false],
  ["https://b.a.test", "x.test, A.test", false],
  ["https://a.test", ".a.test", false],
  ["https://b.a.test.", "*.a.test", false],
  ["https://ba.test", "a.test", true],
  ["https://a.test", "a.test:443", false],
  ["https://a.test", "a.test:80", true],
  ["https://10.1.2.3", "10.0.0.0/8", false],
  ["https://11.1.2.3", "10.0.0.0/8,fd00::/8,2.3", true],
  ["https://[fd00::1]", "fd00::1", false],
])("with HTTPS_PROXY, %s and NO_PROXY=%s use it: %s", async (url, NO_PROXY, isUsed) => {
  const { proxy } = load({ HTTPS_PROXY: PROXY, NO_PROXY });
  const chosen = await withProxy(proxy, async () => proxyFor(new URL(url)));
  expect(chosen?.origin).toBe(isUsed ? PROXY : undefined);
});

test("the environment wins over .env in either spelling, and children get both", async () => {
  const dotEnv = "https_proxy=old.test:1\nhttp_proxy=ada:s%40cret1@plain.test:8080";
  const { proxy, settings } = load({ HTTPS_PROXY: PROXY, no_proxy: "a.test" }, dotEnv);
  expect(settings.secrets).toContain("s@cret1");
  expect(await withProxy(proxy, async () => proxyVariables())).toMatchObject({
    HTTPS_PROXY: PROXY,
    https_proxy: PROXY,
    http_proxy: "http://ada:s%40cret1@plain.test:8080",
    NO_PROXY: expect.stringMatching(/^a\.test,localhost,127\.0\.0\.1/),
  });
});

test.each(["socks5://a.test:1", "http://ada:hunter/2@a.test", "ada:hunter%@a.test"])(
  "%s is refused without being shown",
  (HTTPS_PROXY) => {
    expect(() => load({ HTTPS_PROXY })).toThrow(/^(?!.*hunter).*HTTPS_PROXY is not the address/);
  },
);

test("only the work that was given the proxy uses it", async () => {
  const { web, proxy } = await start();
  const read = async (url: string) => (await fetch(url)).text();
  expect(await through(proxy.url, () => read("http://site.test/"))).toBe("the page");
  expect(await through(proxy.url, () => read(web.url))).toBe("the page");
  expect(proxy.seen).toEqual(["site.test:80"]);
  expect(proxyFor(new URL("http://site.test/"))).toBeUndefined();
});

describe.each([
  ["fetch", (url: string) => fetch(url).then(() => "", proxyFault)],
  [
    "fetch_page",
    (url: string) =>
      download(url, { hosts: ["site.test", "other.test"], signal }).then(() => "", String),
  ],
])("%s names a proxy", (_name, failureOf) => {
  test("that refuses the login or the host, or that is down", async () => {
    const { proxy } = await start();
    const { origin } = new URL(proxy.url);
    const ask = (via: string, url: string) => through(via, () => failureOf(url));
    const wrong = origin.replace("//", "//ada:wrong-one@");
    expect(await ask(wrong, "https://site.test/")).toContain(
      `the proxy ${origin} refused the login (407). Check the user and password in HTTPS_PROXY`,
    );
    expect(await ask(wrong, "http://site.test/")).toMatch(/proxy.* refused the login.*HTTP_PROXY/);
    expect(await ask(proxy.url, "https://other.test/")).toContain(
      "would not connect to other.test (403)",
    );
    expect(await ask(proxy.url, "https://site.test/")).toContain("certificate");
    await proxy.close();
    for (const url of ["https://site.test/", "http://site.test/"]) {
      expect(await ask(proxy.url, url)).toContain(
        `the proxy ${origin} gave no connection to site.test`,
      );
    }
  });
});

describe("fetch_page through a proxy", () => {
  const unknown = () => Promise.reject(new Error("ENOTFOUND"));
  const at = (address: string) => async () => [{ address, family: 4 }];

  test.each([
    ["https://127.0.0.1/", unknown, "not a public address"],
    ["https://site.test/", at("127.0.0.1"), "not a public address"],
    ["https://wiki/", unknown, "not a public address"],
    ["https://wiki.internal./", unknown, "not a public address"],
    ["http://site.test/", unknown, "cannot look up site.test"],
    ["https://site.test/", unknown, "web.trustProxy"],
  ])("does not ask it for %s", async (url, resolve, reason) => {
    const { web, proxy } = await start();
    const local = url.replace("https://127.0.0.1", web.url);
    const fetching = through(proxy.url, () => download(local, { hosts: [], signal, resolve }));
    await expect(fetching).rejects.toThrow(reason);
    expect([proxy.seen, web.requests]).toEqual([[], []]);
  });

  test("with trustProxy, asks it for an unknown name, and still for no private one", async () => {
    const { proxy } = await start();
    const get = (url: string, resolve: () => Promise<LookupAddress[]>) =>
      through(proxy.url, () => download(url, { hosts: [], trustProxy: true, signal, resolve }));
    expect((await get("http://site.test/", unknown)).bytes.toString()).toBe("the page");
    await expect(get("http://wiki.internal/", unknown)).rejects.toThrow("not a public address");
    await expect(get("http://site.test/", at("127.0.0.1"))).rejects.toThrow("not a public address");
    expect(proxy.seen).toEqual(["site.test:80"]);
  });

  test("checks again after a redirect from a listed host", async () => {
    const { proxy } = await start();
    const options = { hosts: ["site.test"], signal, resolve: at("127.0.0.1") };
    const fetching = through(proxy.url, () => download("http://site.test/away", options));
    await expect(fetching).rejects.toThrow("inside.test is not a public address");
    expect(proxy.seen).toEqual(["site.test:80"]);
  });

  test("asks for the address that was checked, where no certificate would show another", async () => {
    // This only chooses the route, and connects to nothing.
    const options = { hosts: [], signal, resolve: at("93.184.215.14") };
    const hostOf = async (url: string) =>
      (await guardedProxy(new URL(PROXY), new URL(url), options)).hostname;
    expect(await hostOf("http://site.test/")).toBe("93.184.215.14");
    expect(await hostOf("https://site.test/")).toBeUndefined();
  });
});
