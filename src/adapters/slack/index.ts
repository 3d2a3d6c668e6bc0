import { WebClient } from "@slack/web-api";
import { ChatError, type ChatPort } from "../../ports/chat.ts";
import type { Logger } from "../../ports/logger.ts";
import type { Account, PlatformServices } from "../../ports/platform.ts";
import { AnswerCache } from "../shared/answer-cache.ts";
import { SlackApi } from "./api.ts";
import { SlackArchive } from "./archive.ts";
import { SlackChannelReader } from "./channel-reader.ts";
import { type Connection, createConnection } from "./connection.ts";
import { splitForSlack } from "./content.ts";
import { findCopies, findSent } from "./copies.ts";
import { SlackDirectory } from "./directory.ts";
import { download } from "./download.ts";
import { attempt } from "./errors.ts";
import { Gaps } from "./gaps.ts";
import { type Identity, identify } from "./identity.ts";
import { tsOf } from "./ids.ts";
import { Translator } from "./incoming.ts";
import { Intake } from "./intake.ts";
import { limitsOf } from "./limits.ts";
import { linkTo } from "./links.ts";
import { Lookups } from "./lookups.ts";
import { PersonaPermission } from "./personas.ts";
import { replyPrivately } from "./private-reply.ts";
import { removeMessage } from "./removal.ts";
import { CUSTOMIZE_SCOPE, howToGrant, REACT_SCOPE, SCOPES } from "./scopes.ts";
import { Senders } from "./senders.ts";
import type { SlackSettings } from "./settings.ts";
import { Writer } from "./writer.ts";

/** What Slack advises for a message that keeps changing. */
const EDIT_INTERVAL_MS = 3000;
/** An event must be acknowledged within three seconds, look-ups included. */
const LOOKUP_TIMEOUT_MS = 2000;

export function createSlackChat(
  settings: SlackSettings,
  options: PlatformServices & { accounts: Account[] },
): ChatPort {
  const { logger, accounts, htmlToText } = options;
  const { botToken } = settings;
  const api = new SlackApi(settings.apiUrl, logger);
  const client = api.client(botToken);
  const quickClient = new WebClient(botToken, api.options(LOOKUP_TIMEOUT_MS));
  const lookups = new Lookups(quickClient, logger);
  const permission = new PersonaPermission(logger);
  const senders = new Senders(api, botToken, logger);
  const writer = new Writer(senders, permission, logger);
  const signedIn = new AnswerCache<Identity>({ max: 1 });
  let listening: { intake: Intake; connection: Connection } | undefined;
  let closed = false;

  function signIn(): Promise<Identity> {
    return signedIn.get("app", async () => {
      const identity = await identify(api, settings, accounts);
      permission.sawScopes(identity.scopes);
      warnOfMissingScopes(identity.scopes, logger);
      return identity;
    });
  }

  const translator = async (): Promise<Translator> => new Translator(await signIn(), lookups);
  const archive = new SlackArchive(client, translator);

  return {
    platform: "slack",
    editIntervalMs: EDIT_INTERVAL_MS,
    directory: new SlackDirectory(quickClient, signIn, logger),
    archive,
    reader: new SlackChannelReader(client, signIn, translator),
    findsByKey: true,

    async connect(receive) {
      closed = false;
      const gaps = new Gaps(receive, logger);
      const intake = new Intake({ translator: await translator(), receive, gaps, client, logger });
      if (closed) return;
      listening = { intake, connection: createConnection(settings, { api, intake, gaps, logger }) };
      await listening.connection.start();
    },

    async connectToWrite() {
      await signIn();
    },

    isConnected: () => listening?.connection.isUp() ?? false,

    async close() {
      closed = true;
      const closing = listening;
      listening = undefined;
      await closing?.intake.close();
      await closing?.connection.stop();
    },

    limits(write, { channel }, post) {
      const { key } = senders.accountOf(post.persona, channel) ?? senders.app;
      return limitsOf(key, write, channel, post);
    },

    remove: (address, messageId, persona) => removeMessage(senders, address, messageId, persona),
    // A thread comes into being with its first reply.
    async openThread() {},
    threadOn: async (_channel, id) => tsOf(id) ?? id,
    split: splitForSlack,
    send: (address, part) => writer.send(address, part),
    edit: (address, messageId, post) => writer.edit(address, messageId, post),
    findSent: (address, part, after) => findSent(client, address, part, after),
    findCopies: (address, part, after) => findCopies(client, address, part, after),
    history: (address, before, limit) => archive.history(address, before, limit),
    linkTo: async (address, id) => linkTo(await signIn(), address, id),
    async react({ channel }, id) {
      if ((await signIn()).scopes?.includes(REACT_SCOPE) === false) {
        throw new ChatError("setup", `Could not react in Slack. ${howToGrant(REACT_SCOPE)}`);
      }
      await attempt({ action: "react in Slack" }, () =>
        client.reactions.add({ channel, timestamp: tsOf(id) ?? id, name: "eyes" }),
      );
    },
    whisper({ channel, thread }, user, text, topLevel) {
      const asker = { channel, user, thread: topLevel ? undefined : thread };
      return attempt({ action: "show a private note in Slack", writes: true }, () =>
        replyPrivately(client, asker, { text }),
      );
    },
    download: (file, maxBytes, signal) =>
      download({ api, token: botToken, htmlToText }, { file, maxBytes, signal }),
  };
}

function warnOfMissingScopes(granted: string[] | undefined, logger: Logger): void {
  if (!granted) return;
  for (const [scope, purpose] of Object.entries(SCOPES)) {
    // The personas' scope has a warning of its own.
    if (granted.includes(scope) || scope === CUSTOMIZE_SCOPE) continue;
    logger.warn(
      { platform: "slack", scope },
      `The Slack app lacks a scope that is needed for ${purpose}. ${howToGrant(scope)}`,
    );
  }
}
