/** What a page may load: the workspace's files, or what its own server gives. */
import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { BrowserContext, Route } from "playwright-core";
import { isWithin } from "../../sandbox/machine.ts";
import type { View } from "../protocol.ts";
import type { PageServer } from "./page-server.ts";

export interface Site {
  url: string;
  server?: PageServer | undefined;
  /** For a file of the workspace. */
  root?: string;
  file?: string;
}

/** Nothing listens there. Files get a web address because modules do not load from file://. */
export const FILES_ORIGIN = "http://workspace.localhost";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];
const NOT_CODE = ["image", "font", "media"];

export function addressOf(file: string, root: string): string {
  const names = relative(root, resolve(file)).split("/");
  return `${FILES_ORIGIN}/${names.map(encodeURIComponent).join("/")}`;
}

export async function confine(
  context: BrowserContext,
  site: Site,
  blocked: View["blocked"],
): Promise<void> {
  const isOwn = ({ hostname, port, href }: URL): boolean =>
    href === site.url ||
    (LOOPBACK.includes(hostname) && site.server?.ports().includes(Number(port)) === true);
  await context.route("**/*", (route) => {
    const url = new URL(route.request().url());
    if (url.origin === FILES_ORIGIN) return answerWithFile(route, url, site);
    if (isOwn(url)) return route.continue();
    // A page is whole without its web fonts, though they come by way of a style sheet.
    const isExtra =
      NOT_CODE.includes(route.request().resourceType()) || url.hostname.startsWith("fonts.");
    blocked.push({ url: url.href, isCode: !isExtra });
    return route.abort("blockedbyclient");
  });
  await context.routeWebSocket(
    (url) => !isOwn(url),
    (socket) => {
      blocked.push({ url: socket.url(), isCode: true });
      return socket.close();
    },
  );
}

/** A path that starts with a slash may count from the page's folder, as in public/ or dist/. */
function answerWithFile(route: Route, url: URL, { root, file = "" }: Site): Promise<void> {
  const name = decoded(url.pathname.replace(/\/$/, "/index.html"));
  const path =
    root &&
    [root, dirname(resolve(file))]
      .map((folder) => join(folder, name))
      .find((each) => isProjectFile(each, root));
  return path ? route.fulfill({ path }) : route.fulfill({ status: 404 });
}

function decoded(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

/** A link does not lead out, and git's own data is off limits. */
export function isProjectFile(path: string, root: string): boolean {
  if (!existsSync(path)) return false;
  const real = realpathSync(path);
  const isGit = relative(root, real).split("/").includes(".git");
  return isWithin(real, root) && !isGit && statSync(real).isFile();
}
