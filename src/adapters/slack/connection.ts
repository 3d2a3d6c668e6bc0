import {
  App,
  type AppOptions,
  HTTPReceiver,
  type ReceiverEvent,
  SocketModeReceiver,
} from "@slack/bolt";
import { getGlobalDispatcher } from "undici";
import { currentProxy } from "../../http/proxy.ts";
import { ChatError } from "../../ports/chat.ts";
import type { Logger } from "../../ports/logger.ts";
import { libraryLogger, type SlackApi } from "./api.ts";
import type { Gaps } from "./gaps.ts";
import { type Intake, ShuttingDown } from "./intake.ts";
import type { SlackSettings } from "./settings.ts";
import { SocketModeConnection } from "./socket.ts";

export interface Connection {
  start(): Promise<void>;
  stop(): Promise<void>;
  isUp(): boolean;
}

/** Bolt acknowledges an event before any listener runs, so listeners cannot store it first. */
class StoringApp extends App {
  readonly #intake: Intake;

  constructor(options: AppOptions, intake: Intake) {
    super({ ...options, authorize: async () => ({}) });
    this.#intake = intake;
  }

  override processEvent(event: ReceiverEvent): Promise<void> {
    return this.#intake.accept(event);
  }
}

/** Socket Mode when there is an app token, and signed HTTP otherwise. */
export function createConnection(
  settings: SlackSettings,
  parts: { api: SlackApi; intake: Intake; gaps: Gaps; logger: Logger },
): Connection {
  const { appToken, signingSecret, port } = settings;
  const { api, intake, gaps, logger } = parts;
  const quiet = libraryLogger((line) => logger.debug({ platform: "slack" }, line));
  const attach = (receiver: AppOptions["receiver"]): App =>
    new StoringApp({ receiver, logger: quiet, clientOptions: api.options() }, intake);
  const reportUnstored = (error: Error): void =>
    logger[error instanceof ShuttingDown ? "debug" : "error"](
      { platform: "slack" },
      `An event could not be stored, and was left unacknowledged: ${error?.message}`,
    );

  if (appToken) {
    const createClient = (): SocketModeReceiver["client"] => {
      const receiver = new SocketModeReceiver({
        appToken,
        logger: quiet,
        autoReconnectEnabled: false,
        // Without a proxy the library's own dispatcher is used, which closes a dead socket sooner.
        dispatcher: currentProxy() && getGlobalDispatcher(),
        installerOptions: { clientOptions: api.options() },
        async processEventErrorHandler({ error }) {
          reportUnstored(error);
          return false;
        },
      });
      attach(receiver);
      return receiver.client;
    };
    return new SocketModeConnection(createClient, gaps, logger);
  }

  if (!signingSecret) {
    throw new ChatError(
      "setup",
      "Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP mode, beside SLACK_BOT_TOKEN.",
    );
  }
  const receiver = new HTTPReceiver({
    signingSecret,
    port,
    logger: libraryLogger((line) => {
      const advice = line.includes("verify")
        ? " If Slack sent it, check SLACK_SIGNING_SECRET."
        : "";
      logger.warn({ platform: "slack" }, line + advice);
    }),
    async processEventErrorHandler({ error, response }) {
      reportUnstored(error);
      if (!response.headersSent) response.writeHead(500).end();
      return true;
    },
  });
  return listen(attach(receiver), port);
}

function listen(app: App, port: number): Connection {
  let server: Awaited<ReturnType<App["start"]>> | undefined;
  return {
    async start() {
      try {
        server = await app.start();
      } catch (error) {
        const { code } = error as NodeJS.ErrnoException;
        const message = `Could not listen for Slack on port ${port} (${code}). Set SLACK_PORT to a free port.`;
        throw new ChatError("setup", message, { cause: error });
      }
    },
    async stop() {
      if (!server?.listening) return;
      const stopped = app.stop();
      server.closeAllConnections();
      await stopped;
    },
    isUp: () => server?.listening === true,
  };
}
