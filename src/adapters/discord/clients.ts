import { type RateLimitData, REST, type RESTOptions } from "discord.js";

const LONGEST_SILENT_WAIT_MS = 3000;
/** Requests a second, of the 50 that a bot may make, so that most are always left for posts. */
const EDITS_PER_SECOND = 20;

/** One bot's REST clients. The library queues requests in each, so none waits behind another kind. */
export interface Clients {
  /** For reading, and for the rest. It waits out a short rate limit. */
  rest: REST;
  /** For real messages. Like `edits`, it never waits for a rate limit: the caller decides who goes next. */
  posts: REST;
  /** For cards and the steps of a live reply. */
  edits: REST;
}

export function createClients(token: string, apiUrl: string | undefined): Clients {
  const create = (options: Partial<RESTOptions>): REST =>
    new REST({
      ...(apiUrl ? { api: apiUrl.replace(/(\/v\d+)?\/*$/, "") } : {}),
      // The library would repeat a write that may have landed.
      retries: 0,
      rejectOnRateLimit: () => true,
      // It keeps a queue for each thread and each interaction, by default for an hour.
      handlerSweepInterval: 60_000,
      // The library's own undici knows no proxy, and cannot upload once Bolt has loaded another version.
      makeRequest: fetchWhole as unknown as RESTOptions["makeRequest"],
      ...options,
    }).setToken(bareToken(token));
  return {
    rest: create({ rejectOnRateLimit: isNotWorthWaitingFor }),
    posts: create({}),
    edits: create({ globalRequestsPerSecond: EDITS_PER_SECOND }),
  };
}

/** The library stops its clock when this resolves, so the body is read first. */
async function fetchWhole(address: string, init: RequestInit): Promise<Response> {
  const response = await fetch(address, init);
  return response.body ? new Response(await response.arrayBuffer(), response) : response;
}

export function bareToken(token: string): string {
  return token.trim().replace(/^Bot\s+/i, "");
}

/** After a 429 that names no time, the library would ask again at once, for ever. */
function isNotWorthWaitingFor({ retryAfter, timeToReset }: RateLimitData): boolean {
  return retryAfter === 0 || Math.max(retryAfter, timeToReset) > LONGEST_SILENT_WAIT_MS;
}
