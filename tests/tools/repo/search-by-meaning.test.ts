import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createEmbedder } from "../../../src/models/embeddings/index.ts";
import { searchByMeaningTool } from "../../../src/tools/repo/search-by-meaning.ts";
import { createWorkbenches } from "../../../src/tools/workbenches.ts";
import { checkoutOf, commit, folderOf, SHOP, startEmbeddings } from "../../code/locate/projects.ts";
import {
  callTool,
  hostedShop,
  settingsWith,
  signal,
  Thread,
  temporaryFolder,
} from "../../workspace/harness.ts";

const embedded = { enabled: false };

async function search(thread: Thread, query: string, embeddings?: object, options = {}) {
  const embedder = createEmbedder({ embeddings, embedded } as never, options);
  const tool = searchByMeaningTool(thread.workspace(), { embedder });
  const result = await tool.run({ query }, { signal });
  return typeof result === "string" ? result : result.text;
}

const shopThread = () => new Thread(settingsWith(), folderOf(SHOP));

test("it shows numbered methods, and follows edits", async () => {
  const thread = shopThread();
  expect((await search(thread, "the average price")).split("\n\n")[0]).toBe(
    "shop/cart.py:5-6 Cart.average_price\n" +
      "5|    def average_price(self):\n" +
      "6|        return sum(self.items) / len(self.items)",
  );
  expect(await search(thread, "voucher")).toMatch(/^Nothing matches/);
  await thread.sh("printf 'def redeem(voucher):\\n    pass\\n' > shop/gift.py");
  expect(await search(thread, "voucher")).toMatch(/^shop\/gift\.py:1-2 redeem/);
  expect(await search(thread, " ")).toMatch(/was not run: "query"/);
  expect(await search(new Thread(), "voucher")).toMatch(/^Nothing matches/);
});

test("it keeps to the part of a monorepo", async () => {
  const { settings } = await hostedShop({ ...SHOP, "other/post.py": "courier" }, { path: "shop" });
  const text = await search(new Thread(settings, "shop"), "courier");
  expect(text).toMatch(/^post\.py:1-2 ship_parcel/);
  expect(text).not.toContain("other");
});

test("it reads the repository's history", async () => {
  const folder = checkoutOf(SHOP);
  commit(folder, "Mend refunds", { "shop/post.py": `${SHOP["shop/post.py"]}\n` });
  expect(await search(new Thread(settingsWith(), folder), "refund")).toContain("shop/post.py");
});

test("its window is bounded, and says how to get the rest", async () => {
  const long = `def refund():\n${`    refund = "${"x ".repeat(110)}"\n`.repeat(100)}`;
  const files = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`m${n}.py`, long]));
  const text = await search(new Thread(settingsWith(), folderOf(files)), "refund");
  expect(text.length).toBeLessThan(11_000);
  expect(text).toContain('(read_file with "from": 31, "to": 101 shows the rest)');
  expect(text).toContain("Other files: ");
});

test("embeddings find code with no word in common, and each text is embedded once", async () => {
  const { embeddings, requests } = await startEmbeddings();
  const thread = shopThread();
  expect(await search(thread, "credentials")).toMatch(/^Nothing matches/);
  expect(await search(thread, "credentials", embeddings)).toMatch(/^shop\/auth\.py:1-2/);
  expect(await search(thread, "delivery", embeddings)).toMatch(/^shop\/post\.py:1-2/);
  expect(requests).toMatchObject([
    { url: "/v1/embeddings", key: "Bearer sk-very-secret", model: "tiny" },
    { input: ["delivery"] },
  ]);
});

test("a large repository has only its best chunks embedded", async () => {
  const { embeddings, requests } = await startEmbeddings();
  const code = "def refund():\n    pass\n".repeat(5);
  const files = Object.fromEntries(
    Array.from({ length: 120 }, (_, n) => [`m${n}.py`, `${code}x=${n}`]),
  );
  await search(new Thread(settingsWith(), folderOf(files)), "refund", embeddings);
  expect(requests.flatMap(({ input }) => input).length).toSatisfy((n: number) => n > 1 && n <= 41);
});

test.each([
  [401, { error: "Bad key sk-very-secret" }, "answered 401. Check `embeddings.apiKey`"],
  [404, {}, 'Check `embeddings.model` ("tiny")'],
  [503, {}, "answered 503"],
  [200, "<html>", "did not send a vector for each text"],
  [200, { data: [{ embedding: [null] }] }, "did not send a vector for each text"],
])("after %i %j it ranks by words, and recovers", async (status, body, warning) => {
  const endpoint = await startEmbeddings();
  const thread = shopThread();
  endpoint.answer = { status, body };
  const text = await search(thread, "courier", endpoint.embeddings);
  expect(text).toMatch(/^shop\/post\.py:1-2/);
  expect(text).toContain(warning);
  expect(text).not.toContain("sk-very-secret");
  endpoint.answer = undefined;
  expect(await search(thread, "credentials", endpoint.embeddings)).toMatch(/^shop\/auth\.py/);
});

test("an endpoint that hangs up, or a local model that cannot be had, is reported", async () => {
  const { embeddings, server } = await startEmbeddings();
  server.on("connection", (socket) => socket.destroy());
  const thread = shopThread();
  expect(await search(thread, "courier", embeddings)).toMatch(/^shop\/post.*did not answer/s);
  const folder = { model: join(temporaryFolder(), "absent"), local: true };
  expect(await search(thread, "courier", folder)).toMatch(/^shop\/post.*does not exist/s);
  const withoutNpm = { env: { XDG_CACHE_HOME: temporaryFolder(), PATH: temporaryFolder() } };
  expect(await search(thread, "courier", { model: "a/b", local: true }, withoutNpm)).toMatch(
    /^shop\/post.*could not be installed/s,
  );
});

test("the repo group offers it, with the workbenches' embedding model", async () => {
  const { embeddings } = await startEmbeddings();
  const { settings, request } = shopThread();
  const embedder = createEmbedder({ embeddings, embedded });
  const workbenches = createWorkbenches(settings, { hidden: [], embedder });
  onTestFinished(() => workbenches.close());
  const query = { query: "delivery" };
  const result = await callTool(workbenches.open(request), "repo", "search_by_meaning", query);
  expect(result).toMatch(/^shop\/post\.py:1-2 ship_parcel/);
});
