import { join } from "node:path";
import { expect, test } from "vitest";
import { checkoutOf, folderOf, SHOP, startEmbeddings } from "../code/locate/projects.ts";
import { runCli } from "../support/serve.ts";
import { contentsOf } from "../workspace/harness.ts";

const input = "The average price of an empty cart divides by zero";

test("--json ranks files and symbols, with no settings, and leaves the checkout alone", async () => {
  const cwd = checkoutOf({ ...SHOP, "troupe.yaml": "not: [valid", "issue.md": input });
  const before = contentsOf(cwd);
  const { code, stdout, stderr } = await runCli(["locate", "--repo", ".", "--json"], {
    cwd,
    input,
  });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  const { files, symbols } = JSON.parse(stdout);
  expect(files[0]).toEqual({ path: "shop/cart.py", score: expect.any(Number) });
  expect(stdout).not.toContain("issue.md");
  expect(symbols[0]).toMatchObject({
    path: "shop/cart.py",
    name: "Cart.average_price",
    kind: "method",
    line: 5,
    endLine: 6,
  });
  expect(contentsOf(cwd)).toEqual(before);
});

test("it prints two lists, or says that nothing matches", async () => {
  const args = ["locate", "--repo", folderOf(SHOP)];
  expect((await runCli(args, { input: "courier" })).stdout).toBe(
    "Files\n  1. shop/post.py\n\nSymbols\n  1. shop/post.py:1  ship_parcel\n",
  );
  expect(await runCli(args, { input: "zebra" })).toMatchObject({
    code: 0,
    stdout: "No file has a word in common with the issue.\n",
  });
});

test("an empty issue and a missing folder are wrong usage", async () => {
  const folder = folderOf(SHOP);
  expect(await runCli(["locate", "--repo", folder], { input: " \n" })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("standard input"),
  });
  expect(await runCli(["locate", "--repo", join(folder, "absent")], { input })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("absent is not a folder"),
  });
});

test("embeddings are used only from a file that --config names", async () => {
  const endpoint = await startEmbeddings();
  const settings = `embeddings: { model: tiny, baseUrl: "${endpoint.embeddings.baseUrl}" }`;
  const cwd = folderOf({ ...SHOP, "troupe.yaml": settings });
  const locate = (...args: string[]) =>
    runCli(["locate", "--json", ...args], { cwd, input: "credentials" });
  expect(JSON.parse((await locate()).stdout)).toEqual({ files: [], symbols: [] });
  expect(endpoint.requests).toEqual([]);
  const { symbols } = JSON.parse((await locate("--config", "troupe.yaml")).stdout);
  expect(symbols[0].name).toBe("check_password");
  endpoint.answer = { status: 500, body: {} };
  expect(await locate("--config", "troupe.yaml")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("Ranked without embeddings"),
  });
});

test("a secret from .env is hidden from the embedding model", async () => {
  const { embeddings, requests } = await startEmbeddings();
  const cwd = folderOf({
    "db.py": 'connect("kQ9zLp2x7")\n',
    ".env": "DB_PASSWORD=kQ9zLp2x7",
    "troupe.yaml": `embeddings: { model: tiny, baseUrl: "${embeddings.baseUrl}" }`,
  });
  await runCli(["locate", "--config", "troupe.yaml"], { cwd, input: "connect to kQ9zLp2x7" });
  expect(JSON.stringify(requests)).toContain("[redacted]");
  expect(JSON.stringify(requests)).not.toContain("kQ9zLp2x7");
});

test("its embeddings count against the day's cap", async () => {
  const endpoint = await startEmbeddings();
  const { baseUrl } = endpoint.embeddings;
  const settings = `embeddings: { model: tiny, baseUrl: "${baseUrl}", price: { input: 1000 } }`;
  const cwd = folderOf({ ...SHOP, "troupe.yaml": `${settings}\nbudget: { day: 1.2 }` });
  const locate = () => runCli(["locate", "--config", "troupe.yaml"], { cwd, input: "credentials" });
  expect((await locate()).stderr).toBe("");
  expect((await locate()).stderr).toMatch(/Ranked without embeddings.*daily cap of \$1\.20/);
  expect(endpoint.requests).toHaveLength(1);
});
