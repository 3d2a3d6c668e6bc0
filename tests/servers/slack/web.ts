/** The local Slack's HTTP side: the Web API, uploads, downloads and response URLs. */
import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { methods } from "./methods.ts";
import { type Args, contentOf, HttpFailure, Refusal } from "./refusals.ts";
import { Trouble } from "./trouble.ts";
import { CANVAS, type Payload, type Workspace } from "./workspace.ts";

export interface ApiCall {
  method: string;
  token: string | undefined;
  args: Args;
}

/** Runs before a method. It may wait, and it may answer with an error code or an HTTP status. */
export type Interceptor = (
  call: ApiCall,
) => Promise<string | number | undefined> | string | number | undefined;

const LOGIN_PAGE = "<!DOCTYPE html><html><title>Slack</title><body>Sign in to Slack</body></html>";

function flatten(fields: Payload): Args {
  const entries = Object.entries(fields).map(([name, value]) => [
    name,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  return Object.fromEntries(entries);
}

export class Web {
  readonly calls: ApiCall[] = [];
  readonly interceptors = new Map<string, Interceptor>();
  readonly trouble = new Trouble();
  scopesHeader = true;

  constructor(private readonly workspace: Workspace) {}

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(request.url ?? "/", this.workspace.url);
    const [, area, name = "", action] = url.pathname.split("/");
    const token = request.headers.authorization?.replace(/^Bearer /, "");
    const type = request.headers["content-type"] ?? "";
    try {
      const body = await buffer(request);
      if (area === "upload") return await this.upload(name, type, body, response);
      if (area === "files-pri") return this.download(name, action, token, response);
      const args = type.includes("json")
        ? flatten(JSON.parse(body.toString()))
        : Object.fromEntries([...url.searchParams, ...new URLSearchParams(body.toString())]);
      if (area === "respond") return this.respond(name, args, response);
      if (area !== "api") throw new HttpFailure(404);
      const call = { method: name, token, args };
      const answer = await this.trouble.record(name, args, () => this.call(call, response));
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ ok: true, ...answer }));
    } catch (error) {
      this.fail(url.pathname, error, response);
    }
  }

  private fail(path: string, error: unknown, response: ServerResponse): void {
    if (error instanceof Refusal) {
      const { malformed, needed } = error.extra;
      if (malformed) this.workspace.violations.push(`${path}: ${error.code}: ${malformed}`);
      response.writeHead(path.startsWith("/api/") ? 200 : 400, {
        "content-type": "application/json",
      });
      response.end(JSON.stringify({ ok: false, error: error.code, needed }));
    } else if (error instanceof HttpFailure) {
      const headers = error.status === 429 ? { "retry-after": String(error.retryAfter) } : {};
      response.writeHead(error.status, headers).end();
    } else {
      // A client that was killed in mid-request did nothing wrong.
      const aborted = (error as NodeJS.ErrnoException).code === "ECONNRESET";
      if (!aborted) this.workspace.violations.push(`${path}: ${error}`);
      response.writeHead(400).end();
    }
  }

  private async call(call: ApiCall, response: ServerResponse): Promise<Payload> {
    const { workspace } = this;
    const { method, token, args } = call;
    this.calls.push(call);
    const failure = await this.interceptors.get(method)?.(call);
    if (typeof failure === "number") throw new HttpFailure(failure);
    if (failure) throw new Refusal(failure);

    if (!token) throw new Refusal("not_authed");
    const bot = workspace.bots.get(token);
    if (!bot && token !== workspace.appToken) throw new Refusal("invalid_auth");
    if (method === "apps.connections.open") {
      if (bot) throw new Refusal("not_allowed_token_type");
      return { url: `${workspace.url.replace("http", "ws")}/link` };
    }
    if (!bot) throw new Refusal("not_allowed_token_type");
    if (this.scopesHeader) response.setHeader("x-oauth-scopes", [...bot.scopes].join(","));
    const run = methods[method];
    if (!run) throw new Refusal("unknown_method", { malformed: "not served here" });
    return this.trouble.play(method, { workspace, bot, args }, run);
  }

  private async upload(id: string, type: string, body: Buffer, response: ServerResponse) {
    const file = this.workspace.files.get(id);
    if (file?.state !== "reserved") throw new HttpFailure(404);
    const failure = await this.interceptors.get("upload")?.({
      method: "upload",
      token: undefined,
      args: { id },
    });
    if (failure) throw new HttpFailure(Number(failure));
    let bytes = new Uint8Array(body);
    if (type.startsWith("multipart/")) {
      const form = await new Response(bytes, { headers: { "content-type": type } }).formData();
      const part = [...form.values()].find((value) => value instanceof Blob);
      bytes = new Uint8Array((await part?.arrayBuffer()) ?? new ArrayBuffer(0));
    }
    if (bytes.length !== file.length) {
      throw new Refusal("bad_length", { malformed: `${bytes.length} bytes, not ${file.length}` });
    }
    Object.assign(file, { bytes, state: "uploaded" });
    response.end(`OK - ${bytes.length}`);
  }

  private download(
    id: string,
    action: string | undefined,
    token: string | undefined,
    response: ServerResponse,
  ): void {
    const file = this.workspace.files.get(id);
    if (!this.workspace.bots.get(token ?? "")?.scopes.has("files:read")) {
      response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(LOGIN_PAGE);
    } else if (!file) {
      response.writeHead(404).end();
    } else if (action === "download") {
      response.writeHead(302, { location: `/files-pri/${id}/content` }).end();
    } else if (file.mediaType === CANVAS) {
      response.writeHead(200, { "content-type": "text/html; charset=utf-8" });
      response.end(`<div class="quip-canvas-content">${Buffer.from(file.bytes)}</div>`);
    } else {
      response.writeHead(200, { "content-type": file.mediaType ?? "text/plain" }).end(file.bytes);
    }
  }

  private respond(id: string, args: Args, response: ServerResponse): void {
    const target = this.workspace.responseUrls.get(id);
    if (!target || ++target.uses > 5) throw new Refusal("used_url", { malformed: "over 5 uses" });
    this.answerPrivately(target, args);
    response.end("ok");
  }

  /** A reply through a response URL or an acknowledgement. */
  answerPrivately(target: { channel: string; user: string }, reply: Payload): void {
    const { workspace } = this;
    const args = flatten(reply);
    const draft = { ...contentOf(args), channel: target.channel, user: workspace.app.user };
    if (args.response_type === "in_channel") {
      workspace.add({ ...draft, via: "app", botId: workspace.app.botId });
    } else {
      const message = workspace.compose({ ...draft, via: "app" });
      workspace.ephemerals.push({ to: target.user, message });
    }
  }
}
