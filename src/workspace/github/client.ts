import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import { z } from "zod";
import type { RepoSettings } from "../../config/settings.ts";
import { proxyFault } from "../../http/proxy-error.ts";
import { Unavailable } from "../../team/outage.ts";
import { scaled } from "../../team/util/timing.ts";
import { type HostedRepo, hostedRepo } from "./target.ts";

/** As GitHub's page for a fine-grained token names it. */
export type Permission =
  `${"Actions" | "Checks" | "Commit statuses" | "Contents" | "Issues" | "Metadata" | "Pull requests"}: ${"read" | "write"}`;

/** GitHub said no, and time will not change that. The message says what to do. */
export class GitHubRefusal extends Error {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

/** For `catch`: undefined when GitHub refused with one of these statuses. */
export function ifRefused(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof GitHubRefusal && statuses.includes(error.status)) return undefined;
    throw error;
  };
}

interface Page {
  text: string;
  etag: string | null;
  link: string | null;
}

const TIMEOUT_MS = 60_000;
const PAGE_SIZE = 100;
const MAX_PAGES = 100;
/** What GitHub asks for when it names no time. */
const DEFAULT_WAIT_MS = 60_000;
const FORBIDDEN_MS = 15 * 60_000;

/** Limits and ETags belong to a token, so all of a process's clients with that token share this. */
class Account {
  readonly queue = new PQueue({ concurrency: 1 });
  readonly pages = new LRUCache<string, Page>({
    maxSize: 32_000_000,
    sizeCalculation: ({ text }) => text.length + 500,
  });
  /** Until when each repository's permission is taken to be missing. */
  readonly forbidden = new Map<string, number>();
  limitedUntil = 0;
  pollIntervalMs = 0;
}

const accounts = new LRUCache<string, Account>({ max: 200, memoMethod: () => new Account() });

const refusalSchema = z.object({
  message: z.string(),
  errors: z
    .array(
      z
        .string()
        .or(z.object({ message: z.string(), field: z.string(), code: z.string() }).partial()),
    )
    .catch([]),
});

/**
 * GitHub's REST API for one repository. Paths are those under `/repos/OWNER/NAME`. It never repeats
 * a request. It throws `Unavailable` for what time may cure, and `GitHubRefusal` for the rest.
 */
export class GitHubClient {
  readonly repo: HostedRepo;
  /** The repository's place in the settings, for errors. */
  readonly setting: string;
  /** Of each page that this client has read, by its path. */
  readonly etags = new Map<string, string | null>();
  readonly #token: string | undefined;
  readonly #signal: AbortSignal;
  readonly #account: Account;

  /** Undefined for a repository with no API to ask. */
  static for(
    { name, settings }: { name: string; settings: RepoSettings },
    signal: AbortSignal,
  ): GitHubClient | undefined {
    const repo = hostedRepo(settings);
    return repo && new GitHubClient(repo, settings.token, `repos.${name}`, signal);
  }

  private constructor(
    repo: HostedRepo,
    token: string | undefined,
    setting: string,
    signal: AbortSignal,
  ) {
    this.repo = repo;
    this.setting = setting;
    this.#token = token;
    this.#signal = signal;
    this.#account = accounts.memo(`${repo.apiUrl} ${token}`);
  }

  /** The least time between polls that GitHub last asked for, or 0. */
  get pollIntervalMs(): number {
    return this.#account.pollIntervalMs;
  }

  /** Conditional: what has not changed costs none of the hourly limit, and is still given whole. */
  async get<T>(schema: z.ZodType<T>, path: string, needs: Permission): Promise<T> {
    return this.#parse(schema, (await this.#page(path, needs)).text);
  }

  /** Takes `etags` as it was once stored, and so is free after a restart or in another process too. */
  async hasChanged(etags: Record<string, string | null>): Promise<boolean> {
    for (const [path, etag] of Object.entries(etags)) {
      if (!etag) return true;
      const init = { headers: { "if-none-match": etag } };
      const status = await this.#send(path, "Metadata: read", init, async (answer) => {
        const page = await pageOf(answer);
        // The reading that follows would pay for it again.
        if (answer.ok) this.#account.pages.set(this.#url(path), page);
        return answer.status;
      }).catch(ifRefused(403, 404));
      if (status !== 304) return true;
    }
    return false;
  }

  /** All the pages of a list. `key` names the list, where the answer is an object around it. */
  async list<T>(item: z.ZodType<T>, path: string, needs: Permission, key?: string): Promise<T[]> {
    const schema = z.preprocess(
      (answer: Record<string, unknown> | undefined) => (key ? answer?.[key] : answer),
      z.array(item),
    );
    const all: T[] = [];
    for (let number = 1; number <= MAX_PAGES; number++) {
      const query = `${path.includes("?") ? "&" : "?"}per_page=${PAGE_SIZE}&page=${number}`;
      const { text, link } = await this.#page(path + query, needs);
      const items = this.#parse(schema, text);
      all.push(...items);
      // A full page keeps its ETag when a page is added after it.
      if (items.length < PAGE_SIZE && !link?.includes('rel="next"')) return all;
    }
    throw new Error(
      `GitHub's list at ${path} has over ${MAX_PAGES} pages, which is too many to read.`,
    );
  }

  /** As `list`, but undefined without the permission. A refusal is not free, so it is remembered. */
  async listIfPermitted<T>(item: z.ZodType<T>, path: string, needs: Permission, key?: string) {
    const { forbidden } = this.#account;
    const name = `${this.repo.owner}/${this.repo.name} ${needs}`;
    if (Date.now() < (forbidden.get(name) ?? 0)) return undefined;
    const items = await this.list(item, path, needs, key).catch(ifRefused(403));
    if (!items) forbidden.set(name, Date.now() + scaled(FORBIDDEN_MS));
    return items;
  }

  /** After `Unavailable` the write may have taken effect, so look before writing again. */
  async write<T>(
    schema: z.ZodType<T>,
    method: "POST" | "PATCH",
    path: string,
    needs: Permission,
    body: object,
  ): Promise<T> {
    const init = { method, body: JSON.stringify(body) };
    return this.#parse(schema, await this.#send(path, needs, init, (answer) => answer.text()));
  }

  /** The last `bytes` of a file. It lies on another origin, to which `fetch` passes no token. */
  download(path: string, needs: Permission, bytes: number): Promise<string> {
    return this.#send(path, needs, {}, async ({ body }) => {
      const chunks: Uint8Array[] = [];
      let size = 0;
      for await (const chunk of body ?? []) {
        chunks.push(chunk);
        size += chunk.length;
        while (size - (chunks[0]?.length ?? 0) > bytes) size -= chunks.shift()?.length ?? 0;
      }
      return new TextDecoder().decode(Buffer.concat(chunks).subarray(-bytes));
    });
  }

  #page(path: string, needs: Permission): Promise<Page> {
    const { pages } = this.#account;
    const key = this.#url(path);
    const known = pages.get(key);
    const headers = known?.etag ? { "if-none-match": known.etag } : undefined;
    return this.#send(path, needs, { headers }, async (answer) => {
      const read = await pageOf(answer);
      const page =
        known && answer.status === 304 ? { ...known, link: read.link ?? known.link } : read;
      if (page.etag) pages.set(key, page);
      this.etags.set(path, page.etag);
      return page;
    });
  }

  #url(path: string): string {
    const { apiUrl, owner, name } = this.repo;
    return `${apiUrl}/repos/${owner}/${name}${path && `/${path}`}`;
  }

  #send<T>(
    path: string,
    needs: Permission,
    init: { method?: string; body?: string; headers?: Record<string, string> },
    read: (answer: Response) => Promise<T>,
  ): Promise<T> {
    const account = this.#account;
    const unanswered = (error: unknown): never => {
      this.#signal.throwIfAborted();
      const unsent = proxyFault(error);
      if (unsent) throw new Unavailable(`GitHub was not reached: ${unsent}.`);
      throw new Unavailable(`GitHub did not answer. If it is up, check ${this.setting}.apiUrl.`);
    };
    const send = async () => {
      const wait = account.limitedUntil - Date.now();
      if (wait > 0) throw new Unavailable("GitHub is limiting calls.", wait);
      const answer = await fetch(this.#url(path), {
        ...init,
        headers: {
          accept: "application/vnd.github+json",
          "user-agent": "Troupe",
          ...(this.#token && { authorization: `Bearer ${this.#token}` }),
          ...(init.body && { "content-type": "application/json" }),
          ...init.headers,
        },
        signal: AbortSignal.any([this.#signal, AbortSignal.timeout(TIMEOUT_MS)]),
      }).catch(unanswered);
      const interval = Number(answer.headers.get("x-poll-interval"));
      if (interval > 0) account.pollIntervalMs = interval * 1000;
      if (answer.ok || answer.status === 304) return read(answer).catch(unanswered);
      throw this.#explain(answer, await answer.json().catch(() => undefined), path, needs);
    };
    return account.queue.add(send, { signal: this.#signal });
  }

  #parse<T>(schema: z.ZodType<T>, text: string): T {
    try {
      return schema.parse(JSON.parse(text));
    } catch (cause) {
      const message = `The answer was not that of GitHub's API. Check ${this.setting}.apiUrl.`;
      throw new Error(message, { cause });
    }
  }

  #explain({ status, headers }: Response, answer: unknown, path: string, needs: Permission): Error {
    const { message = "no reason given", errors = [] } = refusalSchema.safeParse(answer).data ?? {};
    const details = errors.map((error) =>
      typeof error === "string" ? error : (error.message ?? `${error.field} is ${error.code}`),
    );
    const said = [message, ...details].join(": ").replace(/\.$/, "");
    const reason = `${status}, ${this.#token ? said.replaceAll(this.#token, "***") : said}`;
    const asked = waitAskedIn(headers);
    const isLimited = status === 429 || (status === 403 && (asked > 0 || /rate limit/i.test(said)));
    if (isLimited || status >= 500) {
      const wait = asked || (isLimited ? scaled(DEFAULT_WAIT_MS) : 0);
      this.#account.limitedUntil = Date.now() + wait;
      return new Unavailable(`GitHub is down or limiting calls (${reason}).`, wait);
    }
    const what = path.replace(/\?.*/, "") || "the repository";
    const refusal = `GitHub refused the request for ${what} (${reason}). ${this.#advise(status, needs)}`;
    return new GitHubRefusal(refusal.trim(), status);
  }

  #advise(status: number, needs: Permission): string {
    const { setting } = this;
    if (status === 422) return "";
    if (!this.#token) return `If the repository is private, set ${setting}.token.`;
    if (status === 401) return `Replace ${setting}.token, which is wrong or has expired.`;
    if (status === 403) return `Give ${setting}.token the permission "${needs}".`;
    return `Check that it exists, that ${setting}.url and ${setting}.apiUrl are right, and that ${setting}.token has "${needs}" there.`;
  }
}

async function pageOf(answer: Response): Promise<Page> {
  const { headers } = answer;
  return { text: await answer.text(), etag: headers.get("etag"), link: headers.get("link") };
}

/** GitHub gives seconds to wait, or the time at which a spent allowance is renewed. */
function waitAskedIn(headers: Headers): number {
  const isSpent = headers.get("x-ratelimit-remaining") === "0";
  const renewal = isSpent ? Number(headers.get("x-ratelimit-reset")) * 1000 - Date.now() : 0;
  return Math.max(0, Number(headers.get("retry-after")) * 1000 || renewal || 0);
}
