import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { type AddressInfo, createServer as createTcpServer } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Unavailable } from "../../../src/team/outage.ts";
import { optionsFor, Remote } from "../../../src/workspace/checkout/remote.ts";
import { Git } from "../../../src/workspace/git/git.ts";
import { isFullSuite } from "../../support/needs.ts";
import { calls } from "../../team/harness.ts";
import { hostedShop, temporaryFolder } from "../../workspace/harness.ts";
import { openOffice } from "../access/office.ts";
import { solo, writer } from "../support.ts";
import { watch } from "./rig.ts";

const WAITING = 'Waiting for the repository "shop"';
type Trouble = number | "drop" | "cut" | "hang" | "trickle" | undefined;

/** The shop, behind a relay that meets each request with the trouble that a test sets. */
async function troubledShop() {
  const { repo } = await hostedShop({ noise: randomBytes(200_000).toString("base64") });
  const upstream = new URL(repo.url);
  const relay = { trouble: (_path: string): Trouble => undefined };
  const server = createServer((request, response) => {
    const trouble = relay.trouble(request.url ?? "");
    if (trouble === "hang") return;
    if (trouble === "drop") return void response.destroy();
    if (typeof trouble === "number") return void response.writeHead(trouble).end();
    const { method, headers } = request;
    const onward = forward(new URL(request.url ?? "", upstream), { method, headers });
    request.pipe(onward).on("response", async (answer) => {
      const body = await buffer(answer);
      response.writeHead(answer.statusCode ?? 500, answer.headers);
      if (trouble === "cut" && body.length > 100_000)
        return void response.write(body.subarray(0, 150_000), () => response.destroy());
      for (let at = 0; at < body.length; at += 6000) {
        response.write(body.subarray(at, at + 6000));
        if (trouble === "trickle") await sleep(100);
      }
      response.end();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${upstream.pathname}`;
  return { relay, repo: { ...repo, url } };
}

async function openShopOffice(overrides = {}) {
  vi.stubEnv("TROUPE_TIME_SCALE", "0.05");
  const { relay, repo } = await troubledShop();
  const roles = [{ ...writer, actions: [{ name: "Edit", tools: ["files"] }] }];
  const script = ({ messages }) =>
    messages.at(-1).role === "tool" ? "Done" : calls("write_file", { path: "b", content: "two" });
  const repos = { shop: { url: repo.url, token: repo.token, channels: ["C1"], ...overrides } };
  const settings = { defaultTeam: "coder", repos, sandbox: { kind: "off" } };
  const office = await openOffice("slack", settings, script, [{ ...solo, name: "coder", roles }]);
  return {
    ...office,
    ...watch(office),
    relay,
    start: () => office.send("U1", "@Troupe repo=shop go"),
  };
}

test.each<Trouble>(isFullSuite ? [503, "hang"] : [503])(
  "a remote that meets a new thread with %s is waited for, across a restart",
  async (trouble) => {
    const o = await openShopOffice();
    o.relay.trouble = () => trouble;
    await o.start();
    await o.shows(WAITING);
    expect(o.card()).toContain("its server is down or out of reach");
    expect(o.card()).not.toContain("token");
    o.relay.trouble = () => undefined;
    await o.restart();
    await o.idle();
    expect(o.card()).toContain("Finished");
  },
);

test("a wrong token is said at once", async () => {
  const o = await openShopOffice({ token: "ghp_wrongWrong" });
  await o.start();
  await o.idle();
  expect(o.last()).toMatch(/Paused.*access was refused/);
});

test.runIf(isFullSuite)(
  "a pull request waits for the push and the API, and `stop` or a follow-up ends that",
  async () => {
    const o = await openShopOffice();
    await o.start();
    await o.idle();
    for (const words of ["stop", "once more"]) {
      o.relay.trouble = (path) =>
        path.includes(words === "stop" ? "/api/" : "receive-pack") ? 502 : undefined;
      await o.send(o.ana, "@Troupe approve");
      await o.shows(WAITING);
      await o.say(o.ana, `@Troupe ${words}`);
      expect(o.card()).toContain("Finished");
    }
    expect(o.said(/could not be opened/)).toEqual([
      expect.stringContaining("stopped the wait"),
      expect.stringContaining("a follow-up began"),
    ]);
    await o.send(o.ana, "@Troupe approve");
    await expect.poll(() => o.count("outage.began")).toBe(3);
    o.relay.trouble = () => undefined;
    await o.idle();
    expect(o.last()).toContain("The draft pull request is open");
  },
);

test.each<[Trouble, boolean]>([
  [429, true],
  [500, true],
  ["drop", true],
  [403, false],
  [404, false],
])("whether %s is an outage: %s", async (trouble, isOutage) => {
  const { relay, repo } = await troubledShop();
  const remote = Remote.named({ kind: "repo", name: "shop", settings: repo }, temporaryFolder());
  for (const from of ["info/refs", "the pack"]) {
    let posts = 0;
    // The second POST is the one for the pack.
    relay.trouble = (path) =>
      from === "info/refs" || (!path.includes("info/refs") && ++posts > 1) ? trouble : undefined;
    const error = await remote.fetch("refs/heads/main", undefined).catch((thrown) => thrown);
    expect(error.message).toContain("Could not read");
    expect(error instanceof Unavailable, error.message).toBe(isOutage);
  }
});

test("a clone that is cut off is an outage, and leaves nothing on the disk", async () => {
  const { relay, repo } = await troubledShop();
  const remote = Remote.named({ kind: "repo", name: "shop", settings: repo }, temporaryFolder());
  relay.trouble = () => "cut";
  await expect(remote.fetch("refs/heads/main", undefined)).rejects.toThrow(Unavailable);
  expect(readdirSync(`${remote.mirror.directory}/objects/pack`)).toEqual([]);
});

test("a closed port is an outage, and a missing folder is none", async () => {
  const server = createTcpServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  const folder = temporaryFolder();
  const read = (url: string) => {
    const settings = { url, channels: [], setupEnv: {}, env: {} };
    return Remote.named({ kind: "repo", name: "shop", settings }, folder).tipOf(
      undefined,
      undefined,
    );
  };
  for (const scheme of ["http", "git"])
    await expect(read(`${scheme}://127.0.0.1:${port}/shop.git`)).rejects.toThrow(Unavailable);
  await expect(read(`${folder}/none.git`)).rejects.toThrow("Check repos.shop.url");
});

test("a silence stops git before and after the remote's first word, and a slow clone goes on", async () => {
  const { relay, repo } = await troubledShop();
  const mute = createTcpServer((socket) => socket.on("error", () => {}).resume());
  await once(mute.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void mute.close());
  const git = new Git(`${temporaryFolder()}/git`);
  await git.create();
  const fetch = (url: string, silenceMs: number) =>
    git.text(
      ["fetch", "--quiet", url, "main"],
      optionsFor({ url, login: `x:${repo.token}` }, undefined, silenceMs),
    );
  for (const scheme of ["https", "git"]) {
    const url = `${scheme}://127.0.0.1:${(mute.address() as AddressInfo).port}/shop.git`;
    await expect(fetch(url, 200)).rejects.toThrow("does not answer");
  }
  relay.trouble = (path) => (path.includes("info/refs") ? undefined : "hang");
  await expect(fetch(repo.url, 1000)).rejects.toThrow(/too slow|does not answer/);
  relay.trouble = () => "trickle";
  await fetch(repo.url, 2500);
  expect(await git.hasCommit("FETCH_HEAD")).toBe(true);
});
