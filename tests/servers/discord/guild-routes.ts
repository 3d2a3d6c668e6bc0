import type { Gateway } from "./gateway.ts";
import type { Call, Routes } from "./http.ts";
import {
  activeThreadsJson,
  channelsJson,
  guildJson,
  memberJson,
  ownershipJson,
  userJson,
} from "./payloads.ts";
import { type Guild, Refusal, type World } from "./world.ts";

const MESSAGE_CONTENT_LIMITED = 1 << 19;

/** What a bot can read about itself and its servers. None of it needs a privileged intent. */
export function guildRoutes(world: World, gateway: Gateway): Routes {
  function joined(call: Call<unknown>): Guild {
    const caller = call.caller();
    const guild = world.guilds.get(call.params[0]);
    if (!guild || !world.isIn(caller, guild)) throw new Refusal(404, 10004, "Unknown Guild");
    return guild;
  }

  return {
    "GET /gateway/bot": (call) => {
      call.caller();
      if (Date.now() >= world.sessionStarts.resetAt) {
        world.sessionStarts = { remaining: 1000, resetAt: Date.now() + 86_400_000 };
      }
      const { remaining, resetAt } = world.sessionStarts;
      const limit = { total: 1000, remaining, reset_after: resetAt - Date.now() };
      return { url: gateway.url, shards: 1, session_start_limit: { ...limit, max_concurrency: 1 } };
    },

    "GET /users/@me": (call) => userJson(call.caller()),

    "GET /applications/@me": (call) => {
      const { id, name } = call.caller();
      const flags = world.messageContent ? MESSAGE_CONTENT_LIMITED : 0;
      return { id, name, flags, ...ownershipJson(world) };
    },

    "GET /users/@me/guilds": ({ caller, query }) =>
      world
        .guildsOf(caller())
        .filter(({ id }) => BigInt(id) > BigInt(query.get("after") ?? 0))
        .slice(0, Number(query.get("limit") ?? 200))
        .map(({ id, name, botPermissions }) => ({ id, name, permissions: String(botPermissions) })),

    "GET /guilds/{guild_id}": (call) => guildJson(world, joined(call)),

    "GET /guilds/{guild_id}/channels": (call) => channelsJson(world, joined(call)),

    "GET /guilds/{guild_id}/members/{user_id}": (call) => {
      const guild = joined(call);
      if (world.memberLookupsFail) throw new Refusal(503, 0, "Service Unavailable");
      const account = world.accounts.get(call.params[1]);
      if (!account) throw new Refusal(404, 10013, "Unknown User");
      if (!world.isIn(account, guild)) throw new Refusal(404, 10007, "Unknown Member");
      return { ...memberJson(account, guild), user: userJson(account) };
    },

    "GET /guilds/{guild_id}/threads/active": (call) => ({
      threads: activeThreadsJson(world, joined(call)),
      members: [],
    }),
  };
}
