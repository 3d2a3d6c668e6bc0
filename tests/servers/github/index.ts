import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { listen } from "../web/listen.ts";
import type { Answer } from "./answers.ts";
import { ALL_PERMISSIONS, Api } from "./api.ts";
import { type Files, GIT_ENV, git, Repository } from "./repository.ts";

type Write = "push" | "pull" | "review" | "comment";

/**
 * GitHub on loopback, laid out as GitHub Enterprise is: private repositories at /OWNER/NAME.git,
 * served by git itself, and the REST API under /api/v3. Jobs' logs are on a second origin.
 */
export async function startGitHub() {
  const token = "ghp_loopbackOnly0123456789abcdefghijkl";
  /** Reads everything and writes nothing. */
  const readOnlyToken = "ghp_readOnly0123456789abcdefghijklmnop";
  /** The only one that may change workflows. */
  const workflowToken = "ghp_workflows0123456789abcdefghijklmno";
  const tokens = new Map([
    [token, new Set(ALL_PERMISSIONS)],
    [readOnlyToken, new Set(ALL_PERMISSIONS.filter((name) => name.endsWith("read")))],
    [workflowToken, new Set(ALL_PERMISSIONS)],
  ]);
  const root = await mkdtemp(join(tmpdir(), "troupe-github-"));
  const repositories = new Map<string, Repository>();
  /** Each as "METHOD /path?query". */
  const requests: string[] = [];
  /** The repositories for which git or LFS was sent a token. */
  const withToken = new Set<string>();
  let fetchGate: { opened: Promise<void>; letsShallowPass: boolean } | undefined;
  const losses = new Map<Write, () => unknown>();
  const interludes = new Map<Write, () => unknown>();

  /** The `authorization` header of each request for a log. */
  const logRequests: (string | undefined)[] = [];
  const logHost = await listen(async (request, response) => {
    logRequests.push(request.headers.authorization);
    const [, name = "", job] = /^\/(.+)\/(\d+)$/.exec(request.url ?? "") ?? [];
    response.end(repositories.get(name)?.ci.job(Number(job))?.log);
  });
  const api = new Api(repositories, tokens, `http://${logHost.host}`);

  async function answerGit(request: IncomingMessage, url: URL, payload: Buffer): Promise<Answer> {
    const login = Buffer.from(
      request.headers.authorization?.replace(/^Basic /i, "") ?? "",
      "base64",
    );
    const password = login.toString().split(":")[1];
    const [, name = "", lfsPath] =
      /^\/(.+?)\.git(?:\/info\/lfs\/objects\/(\w+))?/.exec(url.pathname) ?? [];
    const repository = repositories.get(name);
    if (password) withToken.add(name);
    const isOpen = repository?.isPublic && !url.href.endsWith("git-receive-pack");
    if (!isOpen && !tokens.has(password ?? "")) {
      const headers = { "www-authenticate": 'Basic realm="GitHub"' };
      return { status: 401, headers, body: Buffer.from("Invalid username or token.") };
    }
    if (
      !tokens.get(password ?? "")?.has("Contents: write") &&
      url.href.endsWith("git-receive-pack")
    ) {
      const body = Buffer.from("Write access to repository not granted.");
      return { status: 403, headers: { "content-type": "text/plain" }, body };
    }
    if (repository && lfsPath) return answerLfs(repository, lfsPath, payload);
    if (!url.href.endsWith("git-receive-pack")) repository?.updatePullRefs();
    const mayPass = fetchGate?.letsShallowPass && payload.includes("deepen");
    if (payload.includes("want ") && !mayPass) await fetchGate?.opened;
    return runBackend(root, request, url, payload, password === workflowToken);
  }

  function take(hooks: Map<Write, () => unknown>, write: Write | undefined) {
    const hook = write && hooks.get(write);
    if (write) hooks.delete(write);
    return hook;
  }

  const server = createServer(async (request, response) => {
    const url = new URL(request.url ?? "/", origin);
    requests.push(`${request.method} ${request.url}`);
    try {
      const payload = await buffer(request);
      const write = writeOf(request, url);
      await take(interludes, write)?.();
      const { status, headers, body } = url.pathname.startsWith("/api/")
        ? api.answer(request, url, payload)
        : await answerGit(request, url, payload);
      const loss = status < 300 && take(losses, write);
      if (loss) {
        await loss();
        response.destroy();
        return;
      }
      response.writeHead(status, headers ?? { "content-type": "application/json" });
      response.end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
    } catch (error) {
      response.writeHead(500).end(String(error));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  function create(fullName: string, branch: string) {
    const path = `${fullName}.git`;
    const repository = new Repository(fullName, `${origin}/${path}`, join(root, path), branch);
    repositories.set(fullName, repository);
    return repository;
  }

  return {
    apiUrl: `${origin}/api/v3`,
    token,
    readOnlyToken,
    workflowToken,
    requests,
    withToken,
    logRequests,
    /** The hourly limit, and what has been used of it. */
    rate: api.rate,
    /** A new token with every permission but these, such as "Checks: read". */
    tokenWithout(...lacking: string[]) {
      const made = `github_pat_${tokens.size}_loopbackOnly0123456789abcdef`;
      tokens.set(made, new Set(ALL_PERMISSIONS.filter((name) => !lacking.includes(name))));
      return made;
    },
    /** Creates `fullName` as a fork. */
    fork(parent: Repository, fullName: string) {
      const fork = create(fullName, parent.defaultBranch);
      git(fork.directory, ["fetch", parent.directory, "refs/heads/*:refs/heads/*"]);
      return fork;
    },
    /** Answers no fetch, or only shallow ones, until the function that it gives is called. */
    holdFetches({ letsShallowPass = false } = {}) {
      let release = () => {};
      const opened = new Promise<void>((resolve) => {
        release = resolve;
      });
      fetchGate = { opened, letsShallowPass };
      return release;
    },
    /** Creates a repository such as "acme/shop", with one commit. */
    seed(fullName: string, files: Files, { branch = "main" } = {}) {
      const repository = create(fullName, branch);
      repository.commit(files, { message: "Start" });
      return repository;
    },
    /** The next such write takes effect, `meanwhile` runs (a kill, say), and the line is cut. */
    loseAnswer(write: Write, meanwhile: () => unknown = () => {}) {
      losses.set(write, meanwhile);
    },
    /** Runs `action` when the next such write has arrived, before it takes effect. */
    before(write: Write, action: () => unknown) {
      interludes.set(write, action);
    },
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
      await logHost.close();
      await rm(root, { recursive: true, force: true });
    },
  };
}

/** Git LFS's batch API, and its downloads. */
function answerLfs({ lfs, url }: Repository, path: string, payload: Buffer): Answer {
  if (path !== "batch") return { status: 200, headers: {}, body: lfs.get(path) };
  const asked: { oid: string }[] = JSON.parse(String(payload)).objects;
  const objects = asked.map((object) =>
    lfs.has(object.oid)
      ? { ...object, actions: { download: { href: `${url}/info/lfs/objects/${object.oid}` } } }
      : { ...object, error: { code: 404, message: "Object does not exist on the server" } },
  );
  return { status: 200, body: { transfer: "basic", objects } };
}

function writeOf(request: IncomingMessage, url: URL): Write | undefined {
  if (request.method !== "POST") return undefined;
  if (url.pathname.endsWith("/git-receive-pack")) return "push";
  if (url.pathname.endsWith("/reviews")) return "review";
  if (/\/(comments|replies)$/.test(url.pathname)) return "comment";
  return url.pathname.endsWith("/pulls") ? "pull" : undefined;
}

async function runBackend(
  root: string,
  request: IncomingMessage,
  url: URL,
  payload: Buffer,
  mayChangeWorkflows: boolean,
) {
  const backend = spawn("git", ["http-backend"], {
    stdio: ["pipe", "pipe", "ignore"],
    env: {
      ...GIT_ENV,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: String(request.headers["git-protocol"] ?? ""),
      LACKS_WORKFLOW_PERMISSION: mayChangeWorkflows ? "" : "1",
      REMOTE_USER: "x-access-token",
      REQUEST_METHOD: request.method,
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      CONTENT_TYPE: request.headers["content-type"],
      CONTENT_LENGTH: String(payload.length),
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    },
  });
  backend.stdin.on("error", () => {}).end(payload);
  const output = await buffer(backend.stdout);
  const split = output.indexOf("\r\n\r\n");
  const lines = output.toString("latin1", 0, split).split("\r\n");
  const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
  return { status: Number.parseInt(Status, 10), headers, body: output.subarray(split + 4) };
}
