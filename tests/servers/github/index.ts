import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { type Answer, createPull, listPulls, updatePull } from "./pulls-api.ts";
import { type Files, GIT_ENV, Repository } from "./repository.ts";

type Write = "push" | "pull";

const API_PATH =
  /^\/api\/v3\/repos\/([^/]+\/[^/]+)\/(?:pulls(?:\/(\d+))?|issues\/(\d+)(\/comments)?)$/;

/**
 * GitHub on loopback, laid out as GitHub Enterprise is: private repositories at /OWNER/NAME.git,
 * served by git itself, and the pulls and issues API under /api/v3.
 */
export async function startGitHub() {
  const token = "ghp_loopbackOnly0123456789abcdefghijkl";
  /** Reads everything and writes nothing. */
  const readOnlyToken = "ghp_readOnly0123456789abcdefghijklmnop";
  /** The only one that may change workflows. */
  const workflowToken = "ghp_workflows0123456789abcdefghijklmno";
  const tokens = [token, readOnlyToken, workflowToken];
  const root = await mkdtemp(join(tmpdir(), "troupe-github-"));
  const repositories = new Map<string, Repository>();
  /** Each as "METHOD /path?query". */
  const requests: string[] = [];
  /** The repositories for which git or LFS was sent a token. */
  const withToken = new Set<string>();
  let fetchGate: { opened: Promise<void>; letsShallowPass: boolean } | undefined;
  const losses = new Map<Write, () => unknown>();
  const interludes = new Map<Write, () => unknown>();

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
    if (!isOpen && !tokens.includes(password ?? "")) {
      const headers = { "www-authenticate": 'Basic realm="GitHub"' };
      return { status: 401, headers, body: Buffer.from("Invalid username or token.") };
    }
    if (password === readOnlyToken && url.href.endsWith("git-receive-pack")) {
      const body = Buffer.from("Write access to repository not granted.");
      return { status: 403, headers: { "content-type": "text/plain" }, body };
    }
    if (repository && lfsPath) return answerLfs(repository, lfsPath, payload);
    const mayPass = fetchGate?.letsShallowPass && payload.includes("deepen");
    if (payload.includes("want ") && !mayPass) await fetchGate?.opened;
    return runBackend(root, request, url, payload, password === workflowToken);
  }

  function answerApi(request: IncomingMessage, url: URL, payload: Buffer): Answer {
    const refuse = (status: number, message: string) => ({ status, body: { message } });
    if (!request.headers["user-agent"]) return refuse(403, "A User-Agent header is required");
    const given = request.headers.authorization?.replace(/^(Bearer|token) /i, "");
    if (given && !tokens.includes(given)) return refuse(401, "Bad credentials");
    const [, name, pull, number, comments] = API_PATH.exec(url.pathname) ?? [];
    const repository = repositories.get(name ?? "");
    if (!given || !repository) return refuse(404, "Not Found");
    if (number) {
      const issue = repository.issues.get(Number(number));
      if (!issue) return refuse(404, "Not Found");
      const { title, body } = issue;
      const replies = issue.comments.map((text) => ({ body: text }));
      return { status: 200, body: comments ? replies : { title, body, comments: replies.length } };
    }
    if (request.method === "GET") return listPulls(repository, url.searchParams);
    if (given === readOnlyToken)
      return refuse(403, "Resource not accessible by personal access token");
    if (request.method === "PATCH") return updatePull(repository, Number(pull), payload);
    return createPull(repository, payload);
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
      const respond = url.pathname.startsWith("/api/") ? answerApi : answerGit;
      const { status, headers, body } = await respond(request, url, payload);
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

  return {
    apiUrl: `${origin}/api/v3`,
    token,
    readOnlyToken,
    workflowToken,
    requests,
    withToken,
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
      const path = `${fullName}.git`;
      const repository = new Repository(fullName, `${origin}/${path}`, join(root, path), branch);
      repositories.set(fullName, repository);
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
