import { randomUUID } from "node:crypto";
import { readdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { RepoSettings } from "../../config/settings.ts";
import { proxyFor } from "../../http/proxy.ts";
import { ProxyError } from "../../http/proxy-error.ts";
import { Unavailable, type WaitOut } from "../../team/outage.ts";
import { describeError } from "../../team/util/errors.ts";
import { digest, entryAt, keepNewest, remove } from "../files/disk.ts";
import { withLock } from "../files/lock.ts";
import { Git } from "../git/git.ts";
import { GitError, type GitOptions } from "../git/run-git.ts";
import { isDown, isHang } from "./git-outage.ts";
import type { NamedRepo, Source } from "./source.ts";

export interface Address {
  /** Holds no credentials. */
  url: string;
  /** `user:password` */
  login?: string;
  /** Not even the machine's own credentials, in `.netrc`, may be used. */
  isAnonymous?: boolean;
}

interface Access extends Address {
  /** Who to blame, and what to check, when git fails. */
  label: string;
  advice: string;
}

export interface Fetched {
  commit: string;
  /** Where its objects are, if not in the mirror. */
  shallow?: Git | undefined;
}

/** With progress, a server that takes long to pack does not look silent. */
const FETCH = ["fetch", "--progress", "--quiet", "--keep", "--no-write-fetch-head"];
const TIPS_KEPT = 3;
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
  readonly #access: Access;

  private constructor(access: Access, dataDir: string) {
    this.#access = access;
    // What was fetched with a token must not be found by a fetch that has none.
    const key = digest(access.isAnonymous ? ["anonymous", access.url] : access.url);
    this.mirror = new Git(resolve(dataDir, "mirrors", `${key}.git`));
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

  static anonymous(url: string, dataDir: string): Remote {
    const advice = "If it is private, add it under `repos` and open it to this channel.";
    return new Remote({ url, isAnonymous: true, label: `${url} without a token`, advice }, dataDir);
  }

  get address(): Address {
    return this.#access;
  }

  /** A branch, or else the default one, and its newest commit. Either is undefined if there is none. */
  async tipOf(
    named: string | undefined,
    signal: AbortSignal | undefined,
  ): Promise<{ branch: string | undefined; commit: string | undefined }> {
    const ref = named === undefined ? "HEAD" : `refs/heads/${named}`;
    const output = await this.#read(["ls-remote", "--symref"], ref, signal);
    const line = output
      .split("\n")
      .find((each) => /^\w+\t/.test(each) && each.endsWith(`\t${ref}`));
    const branch = named ?? /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(output)?.[1];
    return { branch, commit: line?.split("\t")[0] };
  }

  /** The branch's newest commit, now in the mirror. Undefined when there is no such branch. */
  async fetchBranch(branch: string, signal: AbortSignal | undefined): Promise<string | undefined> {
    const { commit } = await this.tipOf(branch, signal);
    if (commit === undefined) return undefined;
    return (await this.mirror.hasCommit(commit))
      ? commit
      : this.fetch(`refs/heads/${branch}`, signal);
  }

  /**
   * The quickest way to the files of `wanted`, which was last seen at the commit `expected`. While the
   * mirror is empty, that is the commit alone, in a repository of its own: the mirror stays whole.
   */
  async fetchFiles(wanted: string, expected: string, signal: AbortSignal): Promise<Fetched> {
    await this.mirror.create();
    if (await this.mirror.hasCommit(expected)) return { commit: expected };
    const isEmpty = !(await this.mirror.text(["for-each-ref", "--count=1"]));
    try {
      if (isEmpty) return await this.#fetchShallow(wanted, expected, signal);
    } catch (error) {
      if (!/does not support shallow/.test(describeError(error))) throw error;
    }
    return { commit: await this.fetch(wanted, signal) };
  }

  /** The repository that `fetchFiles` made for the commit, while the mirror lacks it. */
  async findShallow(commit: string): Promise<Git | undefined> {
    const shallow = this.#shallowAt(commit);
    return (await entryAt(shallow.directory)) && (await shallow.hasCommit(commit))
      ? shallow
      : undefined;
  }

  /** Makes sure that the mirror has the commit, with all that leads up to it. */
  async fetchHistory(
    { commit, branch }: { commit: string; branch?: string },
    signal: AbortSignal,
  ): Promise<void> {
    await this.mirror.create();
    if (await this.mirror.hasCommit(commit)) return;
    // The branch first, as not every server hands out a commit by its id.
    if (branch) await this.fetchBranch(branch, signal);
    if (!(await this.mirror.hasCommit(commit))) await this.fetch(commit, signal);
  }

  /** Brings a ref or a commit into the mirror, with the tags of what it holds, and gives the commit. */
  fetch(wanted: string, signal: AbortSignal | undefined): Promise<string> {
    return withLock(this.mirror.directory, signal, async () => {
      // A ref of its own keeps the commit for good, and no other process contends for it.
      const ref = `refs/fetched/${randomUUID()}`;
      const others = await this.#partialPacks();
      try {
        await this.#read([...FETCH, "--update-shallow"], `${wanted}:${ref}`, signal);
      } catch (error) {
        // Git leaves what it had received, and an hour of tries would fill the disk.
        for (const path of await this.#partialPacks())
          if (!others.includes(path)) await remove(path);
        // A tag that clashes with an older one, or that another process is writing, spoils nothing.
        if (signal?.aborted || !(await this.mirror.hasCommit(ref))) throw error;
      }
      return this.mirror.text(["rev-parse", `${ref}^{commit}`]);
    });
  }

  /** For what must stay out of the mirror. No ref keeps it. */
  async fetchInto(git: Git, wanted: string, signal: AbortSignal): Promise<void> {
    await this.#runAgainstRemote(git, [...FETCH, "--no-tags", "--no-auto-gc"], wanted, signal);
  }

  /** Never forced: a branch that has moved refuses it. */
  async push(from: Git, commit: string, branch: string, signal: AbortSignal): Promise<void> {
    await this.#runAgainstRemote(
      from,
      ["push", "--quiet"],
      `${commit}:refs/heads/${branch}`,
      signal,
    );
  }

  #shallowAt(commit: string): Git {
    return new Git(join(this.mirror.directory, "tips", commit));
  }

  #fetchShallow(wanted: string, expected: string, signal: AbortSignal): Promise<Fetched> {
    const shallow = this.#shallowAt(expected);
    return withLock(shallow.directory, signal, async () => {
      await shallow.create(async (draft) => {
        await this.#runAgainstRemote(
          draft,
          [...FETCH, "--no-tags", "--depth=1"],
          `${wanted}:refs/tip`,
          signal,
        );
        await keepNewest(dirname(shallow.directory), TIPS_KEPT);
      });
      return { commit: await shallow.text(["rev-parse", "refs/tip^{commit}"]), shallow };
    });
  }

  async #partialPacks(): Promise<string[]> {
    await this.mirror.create();
    const folder = join(this.mirror.directory, "objects", "pack");
    const names = await readdir(folder);
    return names.filter((name) => name.startsWith("tmp_")).map((name) => join(folder, name));
  }

  async #read(args: string[], ref: string, signal?: AbortSignal): Promise<string> {
    await this.mirror.create();
    return this.#runAgainstRemote(this.mirror, args, ref, signal);
  }

  /** The longer a command has hung, the longer it may be silent, so a slow server gets through in the end. */
  async #runAgainstRemote(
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
      this.#access,
      signal,
      isLocal(this.#access.url) ? MOST_SILENCE_MS : silenceMs,
    );
    try {
      const output = await git.text([...args, "--", this.#access.url, ref], options);
      hangingSince.delete(key);
      return output;
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      if (isHang(error.message)) hangingSince.set(key, since);
      throw this.#explain(args[0] === "push" ? "push to" : "read", error.message);
    }
  }

  #explain(verb: string, complaint: string): Error {
    const { url, login, label, advice } = this.#access;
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

/** The address without credentials, and an SSH one as HTTPS. Undefined for a path on this machine. */
export function webAddressOf(url: string): URL | undefined {
  if (isLocal(url)) return undefined;
  const web = /^(https?|git):\/\//i.test(url)
    ? withoutCredentials(url)
    : url.replace(
        /^(?:[\w+]+:\/\/(?:[^/]*@)?([^/:]+)(?::\d+)?\/|(?:[^/:]*@)?([^/:]+):\/?)/,
        "https://$1$2/",
      );
  return URL.canParse(web) ? new URL(web) : undefined;
}

/** An address that is safe to show. The user's name in an SSH address is no secret. */
export function withoutCredentials(url: string): string {
  if (/^https?:/i.test(url)) return url.replace(/\/\/[^/]*@/, "//").replace(/\?.*/, "");
  return url.replace(/(\/\/[^/:@]*):[^/]*@/, "$1@");
}

/** For a git command that reaches the address. It is stopped by a silence, however long it has run. */
export function optionsFor(
  { login, isAnonymous }: Address,
  signal: AbortSignal | undefined,
  silenceMs = MOST_SILENCE_MS,
): GitOptions {
  // A pack arrives whole or not at all, which loose objects do not.
  const config: Record<string, string> = { "fetch.unpackLimit": "1" };
  if (login) {
    config["http.extraHeader"] = `Authorization: ${authorizationOf(login)}`;
    // Git would send the header on to wherever a redirect leads.
    config["http.followRedirects"] = "false";
  }
  const seconds = Math.ceil(silenceMs / 1000);
  config["http.lowSpeedLimit"] = "1";
  config["http.lowSpeedTime"] = String(seconds);
  config["core.sshCommand"] = `ssh -o ServerAliveInterval=${seconds} -o ServerAliveCountMax=1`;
  return {
    signal,
    config,
    answerWithinMs: silenceMs,
    env: isAnonymous ? { HOME: "/dev/null" } : {},
  };
}

export function authorizationOf(login: string): string {
  return `Basic ${base64(login)}`;
}

function base64(text: string): string {
  return Buffer.from(text).toString("base64");
}
