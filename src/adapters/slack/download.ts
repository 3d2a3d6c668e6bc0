import { WebAPIHTTPError } from "@slack/web-api";
import { ChatError, type RemoteFile } from "../../ports/chat.ts";
import type { PlatformServices } from "../../ports/platform.ts";
import { readAtMost } from "../shared/read-file.ts";
import type { SlackApi } from "./api.ts";
import { attempt } from "./errors.ts";
import { canvasHtml, isCanvas, isSignInPage, remoteFile } from "./files.ts";
import { howToGrant } from "./scopes.ts";

const MAX_REDIRECTS = 5;
const TIMEOUT_MS = 120_000;

type HtmlToText = PlatformServices["htmlToText"];

/** A canvas comes as its text. */
export function download(
  { api, token, htmlToText }: { api: SlackApi; token: string; htmlToText: HtmlToText },
  request: { file: RemoteFile; maxBytes: number; signal: AbortSignal },
): Promise<Uint8Array> {
  const signal = AbortSignal.any([request.signal, AbortSignal.timeout(TIMEOUT_MS)]);
  return attempt({ action: `download ${request.file.name}` }, async () => {
    const file = await locate(api, token, request.file);
    const url = URL.canParse(file.source) ? new URL(file.source) : undefined;
    if (!url || !api.trusts(url)) {
      throw new ChatError("rejected", `${file.name} is not stored in Slack. Attach a copy of it.`);
    }
    const response = await follow(api, token, url, signal);
    if (!response.ok) {
      await response.body?.cancel();
      throw failure(file, response);
    }
    const bytes = await readAtMost(response, file, request.maxBytes);
    const isPage = response.headers.get("content-type")?.startsWith("text/html");
    if (isPage && isSignInPage(file, bytes)) throw failure(file, response);
    if (!isCanvas(file)) return bytes;
    return new TextEncoder().encode(await htmlToText(canvasHtml(bytes), url));
  });
}

/** The source is an address or, for a file that arrived as a stub, its id. */
async function locate(api: SlackApi, token: string, file: RemoteFile): Promise<RemoteFile> {
  if (URL.canParse(file.source)) return file;
  const { file: found } = await api.client(token).files.info({ file: file.source });
  return found ? remoteFile(found) : file;
}

/** By hand, because fetch drops the token between two of Slack's hosts. */
async function follow(
  api: SlackApi,
  token: string,
  start: URL,
  signal: AbortSignal,
): Promise<Response> {
  let url = start;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const headers = api.trusts(url) ? { authorization: `Bearer ${token}` } : undefined;
    const response = await fetch(url, { headers, signal, redirect: "manual" });
    const location = response.headers.get("location");
    if (!location || response.status < 300 || response.status >= 400) return response;
    await response.body?.cancel();
    url = new URL(location, url);
  }
  throw new ChatError("rejected", `A download was redirected over ${MAX_REDIRECTS} times.`);
}

/** Without the right scope, Slack answers 200 with its sign-in page. */
function failure(file: RemoteFile, { ok, status, statusText }: Response): Error {
  if (ok || status === 401 || status === 403) {
    const reason = `Slack asked for a sign-in instead of sending ${file.name}.`;
    return new ChatError("setup", `${reason} ${howToGrant("files:read")}`);
  }
  if (status === 404 || status === 410) {
    return new ChatError("gone", `${file.name} is no longer in Slack. Attach it again.`);
  }
  return new WebAPIHTTPError(status, statusText, {});
}
