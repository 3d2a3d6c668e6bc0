import { randomUUID } from "node:crypto";
import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { RepoSettings } from "../../config/settings.ts";
import { proxyFor } from "../../http/proxy.ts";
import { ProxyError } from "../../http/proxy-error.ts";
import { Unavailable, type WaitOut } from "../../team/outage.ts";
import { digest, remove } from "../disk.ts";
import { Git } from "../git.ts";
import { withLock } from "../lock.ts";
import { GitError, type GitOptions } from "../run-git.ts";
import { isDown, isHang } from "./git-outage.ts";
import type { NamedRepo, Source } from "./source.ts";

interface Address {
  /** Holds no credentials. */
  url: string;
  /** `user:password` */
  login?: string;
}

interface Access extends Address {
  /** Who to blame, and what to check, when git fails. */
  label: string;
  advice: string;
}

const FIRST_SILENCE_MS = 8000;
const MOST_SILENCE_MS = 120_000;

/** Git's prefixes, and the progress that a server reports. */
const NOISE = /^(fatal|error): |^remote: (\w+ objects:|Total \d).*$/gm;

/** The proxy's own status, as new and old versions of curl give it. Only a proxy answers 407. */
const PROXY_REFUSAL = /(?:tunnel failed, response|Received HTTP code|error:(?= 407)) (\d{3})\b/;

/** By command and mirror. */
const hangingSince = new Map<string, number>();

/** A repository elsewhere, and the mirror of it whose objects all threads borrow. */
export class Remote {
  readonly mirror: Git;
  private readonly access: Access;

  private constructor(access: Access, dataDir: string) {
    this.access = access;
    this.mirror = new Git(resolve(dataDir, "mirrors", `${digest(access.url)}.git`));
  }

  static named({ name, settings }: NamedRepo, dataDir: string): Remote {
    const key = `repos.${name}`;
    const access: Access = {
      ...addressOf(settings),
      label: labelOf(name),
      advice: settings.token
        ? `Check ${key}.url, and that ${key}.token is valid and may read and write its contents.`
        : `Check ${key}.url. A private repository needs ${key}.token.`,
    };
    return new Remote(access, dataDir);
  }

  static checkout(path: string, dataDir: string): Remote {
    const advice = "Check that it is a git checkout that you own.";
    return new Remote({ url: path, label: path, advice }, dataDir);
  }

  async defaultBranch(signal: AbortSignal | undefined): Promise<string | undefined> {
    const output = await this.read(["ls-remote", "--symref"], "HEAD", signal);
    return /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(output)?.[1];
  }

  /** The branch's newest commit, now in the mirror. Undefined when there is no such branch. */
  async fetchBranch(branch: string, signal: AbortSignal | undefined): Promise<string | undefined> {
    const ref = `refs/heads/${branch}`;
    const lines = (await this.read(["ls-remote"], ref, signal)).split("\n");
    const commit = lines.find((line) => line.endsWith(`\t${ref}`))?.split("\t")[0];
    if (commit === undefined) return undefined;
    return (await this.mirror.hasCommit(commit)) ? commit : this.fetch(ref, signal);
  }

  /** Brings a ref or a commit into the mirror, and gives the commit. */
  fetch(wanted: string, signal: AbortSignal | undefined): Promise<string> {
    return withLock(this.mirror.directory, signal, async () => {
      // A ref of its own keeps the commit for good, and no other process contends for it.
      const ref = `refs/fetched/${randomUUID()}`;
      const flags = ["--quiet", "--no-tags", "--keep", "--update-shallow", "--no-write-fetch-head"];
      const others = await this.partialPacks();
      try {
        // With progress, a server that takes long to pack does not look silent.
        await this.read(["fetch", "--progress", ...flags], `${wanted}:${ref}`, signal);
      } catch (error) {
        // Git leaves what it had received, and an hour of tries would fill the disk.
        for (const path of await this.partialPacks())
          if (!others.includes(path)) await remove(path);
        throw error;
      }
      return this.mirror.text(["rev-parse", `${ref}^{commit}`]);
    });
  }

  /** Never forced: a branch that has moved refuses it. */
  async push(from: Git, commit: string, branch: string, signal: AbortSignal): Promise<void> {
    await this.reach(from, ["push", "--quiet"], `${commit}:refs/heads/${branch}`, signal);
  }

  private async partialPacks(): Promise<string[]> {
    await this.mirror.create();
    const folder = join(this.mirror.directory, "objects", "pack");
    const names = await readdir(folder);
    return names.filter((name) => name.startsWith("tmp_")).map((name) => join(folder, name));
  }

  private async read(args: string[], ref: string, signal?: AbortSignal): Promise<string> {
    await this.mirror.create();
    return this.reach(this.mirror, args, ref, signal);
  }

  /** The longer a command has hung, the longer it may be silent, so a slow server gets through in the end. */
  private async reach(
    git: Git,
    args: string[],
    ref: string,
    signal?: AbortSignal,
  ): Promise<string> {
    const key = `${args[0]} ${this.mirror.directory}`;
    const since = hangingSince.get(key) ?? Date.now();
    const silenceMs = Math.min(
      Math.max(FIRST_SILENCE_MS, (Date.now() - since) / 4),
      MOST_SILENCE_MS,
    );
    const options = optionsFor(
      this.access,
      signal,
      isLocal(this.access.url) ? MOST_SILENCE_MS : silenceMs,
    );
    try {
      const output = await git.text([...args, "--", this.access.url, ref], options);
      hangingSince.delete(key);
      return output;
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      if (isHang(error.message)) hangingSince.set(key, since);
      throw this.explain(args[0] === "push" ? "push to" : "read", error.message);
    }
  }

  private explain(verb: string, complaint: string): Error {
    const { url, login, label, advice } = this.access;
    const isRefused = /could not read Username|Authentication failed/.test(complaint);
    let reason = isRefused
      ? "access was refused"
      : complaint.replace(NOISE, "").replace(/\s+/g, " ").trim();
    if (login) {
      const [user = "", password] = login.split(/:(.*)/);
      reason = reason.replaceAll(base64(login), "***").replaceAll(password || user, "***");
    }
    const proxy = /^https?:/.test(url) && URL.canParse(url) ? proxyFor(new URL(url)) : undefined;
    const failure = `Could not ${verb} ${label}${proxy ? ` through the proxy ${proxy.origin}` : ""}`;
    const barred = Number(PROXY_REFUSAL.exec(complaint)?.[1]);
    if (proxy && barred && !isDown(complaint)) {
      const { message } = new ProxyError(proxy, new URL(url), barred);
      return new Error(`Could not ${verb} ${label}: ${message}.`);
    }
    if (!isRefused && !isLocal(url) && isDown(complaint)) {
      const cause = reason.replace(/ ?(Could not read from remote|Please make sure).*/, "");
      return new Unavailable(`${failure}, as its server is down or out of reach (${cause}).`);
    }
    return new Error(`${failure}: ${reason.replace(/\.$/, "")}. ${advice}`);
  }
}

/** Does `work`, which must be safe to repeat, and waits out the outages of a named repository. */
export function reaching<T>(
  source: Source,
  waitOut: WaitOut | undefined,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  return source.kind === "repo" && waitOut ? waitOut(labelOf(source.name), work, signal) : work();
}

/** Git takes it for a path unless a colon comes before any slash. */
function isLocal(url: string): boolean {
  return url.startsWith("file:") || !/^[^/]+:/.test(url);
}

function labelOf(repo: string): string {
  return `the repository "${repo}"`;
}

/** Takes the credentials out of the address, which stands on git's command line for `ps` to see. */
export function addressOf({ url: given, token }: RepoSettings): Address {
  if (!/^https?:/i.test(given) || !URL.canParse(given)) return { url: given };
  const url = new URL(given);
  let login: string | undefined;
  if (token) login = `x-access-token:${token}`;
  else if (url.username) login = decodeURIComponent(`${url.username}:${url.password}`);
  url.username = "";
  url.password = "";
  return { url: url.href, login };
}

/** For a git command that reaches the address. It is stopped by a silence, however long it has run. */
export function optionsFor(
  { login }: Address,
  signal: AbortSignal | undefined,
  silenceMs = MOST_SILENCE_MS,
): GitOptions {
  // A pack arrives whole or not at all, which loose objects do not.
  const config: Record<string, string> = { "fetch.unpackLimit": "1" };
  if (login) {
    config["http.extraHeader"] = `Authorization: Basic ${base64(login)}`;
    // Git would send the header on to wherever a redirect leads.
    config["http.followRedirects"] = "false";
  }
  const seconds = Math.ceil(silenceMs / 1000);
  config["http.lowSpeedLimit"] = "1";
  config["http.lowSpeedTime"] = String(seconds);
  config["core.sshCommand"] = `ssh -o ServerAliveInterval=${seconds} -o ServerAliveCountMax=1`;
  return { signal, config, answerWithinMs: silenceMs };
}

function base64(text: string): string {
  return Buffer.from(text).toString("base64");
}
