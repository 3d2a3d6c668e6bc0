import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { folderCorpus } from "../../../src/cli/folder-corpus.ts";
import { rank } from "../../../src/code/locate/rank.ts";
import { type Files, git, writeFiles } from "../../servers/github/repository.ts";
import { signal, temporaryFolder } from "../../workspace/harness.ts";

export const SHOP = {
  "shop/cart.py": `class Cart:
    def add(self, item):
        self.items.append(item)

    def average_price(self):
        return sum(self.items) / len(self.items)
`,
  "shop/auth.py": `def check_password(user, password):
    return user.digest == digest(password)
`,
  "shop/post.py": `def ship_parcel(order):
    return courier.collect(order)
`,
  "tests/test_cart.py": `def test_average_price():
    assert Cart().average_price() == 0
`,
  "README.md": "# Shop\n\nDeploy it with the blue lighthouse script.\n",
};

export function folderOf(files: Files) {
  const folder = temporaryFolder();
  writeFiles(folder, files);
  return folder;
}

export function commit(folder: string, message: string, files: Files) {
  writeFiles(folder, files);
  git(folder, ["add", "-A"]);
  git(folder, ["commit", "-qm", message]);
}

export function checkoutOf(files: Files) {
  const folder = temporaryFolder();
  git(folder, ["init", "-q", "-b", "main"]);
  commit(folder, "Start", files);
  return folder;
}

export async function ranked(folder: string, report: string, options = {}) {
  return rank(await folderCorpus(folder, signal), report, { signal, ...options });
}

export async function pathsFor(folder: string, report: string) {
  return (await ranked(folder, report)).files.map(({ path }) => path);
}

const TOPICS = [/password|credentials/, /parcel|delivery/, /items|basket/];

/** An embeddings endpoint on loopback that knows three pairs of synonyms. */
export async function startEmbeddings() {
  const state = {
    requests: [] as { url?: string; key?: string; model: string; input: string[] }[],
    /** What it has billed, at a token a byte. */
    tokens: 0,
    answer: undefined as { status: number; body: unknown } | undefined,
  };
  const server = createServer(async (request, response) => {
    const body = (await json(request)) as { model: string; input: string[] };
    state.requests.push({ url: request.url, key: request.headers.authorization, ...body });
    const data = body.input.map((text, index) => ({
      index,
      embedding: [0.1, ...TOPICS.map((topic) => Number(topic.test(text)))],
    }));
    const usage = { prompt_tokens: Buffer.byteLength(body.input.join("")) };
    state.tokens += state.answer ? 0 : usage.prompt_tokens;
    // Only `index` says which vector is whose.
    const answer = state.answer ?? { status: 200, body: { data: data.reverse(), usage } };
    response.writeHead(answer.status).end(JSON.stringify(answer.body));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const embeddings = { model: "tiny", baseUrl, apiKey: "sk-very-secret", local: false };
  return Object.assign(state, { server, embeddings });
}
