/** A Slack on loopback, for the real Bolt to talk to. */
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Place, RealPlatformServer, Said, User } from "../platform.ts";
import { Delivery, freePort, HttpTransport, SocketTransport } from "./delivery.ts";
import { People, rawOf } from "./people.ts";
import { type ApiCall, type Interceptor, Web } from "./web.ts";
import { type Channel, type Payload, show, TEAM, type Traits, Workspace } from "./workspace.ts";

export interface SlackServer extends RealPlatformServer {
  addUser(name: string, traits?: Traits): User;
  /** Says who is in a channel, and whether it is closed to others. */
  setMembers(place: Place, members: User[], kind?: Channel["kind"]): void;
  /** Makes a file's message appear this long after its upload was answered. */
  delayShares(ms: number): void;
  /** What Slack lets the app do to a post that it made under another name. Nobody has tried it. */
  readonly personaPosts: Workspace["personaPosts"];
  /** A person's post that an app made with their user token, so it has both `user` and `bot_id`. */
  sayThroughApp(place: Place, user: User, text: string): Promise<Said>;
  /** One of Slack's system notices, which the app gets as a direct message from `USLACK`. */
  notice(text: string): Promise<Said>;
  /** Moves a message back in time, before it has replies. */
  backdate(message: Said, ms: number): Said;
  /** Socket Mode: closes at once the connections that got a `disconnect` frame. */
  hangUpWarned(): void;
  /** Socket Mode: sends this on every connection, exactly as given. */
  sendFrame(frame: string): void;
  /** Socket Mode: how many connections are open now. */
  openConnections(): number;
  /** Every Web API request so far. */
  readonly calls: ApiCall[];
  /** The app's own scopes. They start as the manifest's, and may be changed. */
  readonly scopes: Set<string>;
  /** Leaves `x-oauth-scopes` out of every answer. */
  hideScopes(): void;
  /** Puts a function in front of a Web API method, or of `upload` for a file's bytes, or takes it away. */
  intercept(method: string, interceptor?: Interceptor): void;
  /** Delivers an event exactly as given. */
  emit(event: Payload): Promise<void>;
  slashCommand(name: string, place: Place, user: User, text: string): Promise<void>;
  /** The bot user behind a token. */
  account(token: string): User;
  /** Takes the app, or the account with that token, out of a channel. */
  removeBot(place: Place, token?: string): void;
  archive(place: Place): void;
  /** Socket Mode: sends a `disconnect` frame or, with no reason, cuts the line. */
  disconnect(reason?: "warning" | "refresh_requested" | "link_disabled"): void;
  /** Socket Mode: how many connections have ever been opened. */
  connections(): number;
  /** Puts this origin in every address that it hands out, for a proxy to map. */
  publishAt(origin: string): void;
  /** How many events still wait for an acknowledgement. */
  unacknowledged(): number;
}

export async function startSlack(
  options: { mode?: "socket" | "http"; grid?: boolean } = {},
): Promise<SlackServer> {
  const workspace = new Workspace();
  if (options.grid) workspace.enterprise = "E0LOCAL";
  const web = new Web(workspace);
  const server = createServer((request, response) => void web.handle(request, response));
  // Closing an idle connection just as a client reuses it would be a fault that no test asked for.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  workspace.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const socket = options.mode === "http" ? undefined : new SocketTransport(server);
  const target = { port: socket ? 0 : await freePort(), secret: "local-signing-secret" };
  const delivery = new Delivery(socket ?? new HttpTransport(target));
  const people = new People(workspace, web, delivery);
  workspace.emit = (event) => people.emit(event);
  const otherBot = workspace.addBot("Other bot", []);

  const channelAt = ({ channel }: Place) => {
    const found = workspace.channels.get(channel);
    if (!found) throw new Error(`There is no channel ${channel}.`);
    return found;
  };
  const account = (token: string) => {
    const bot = workspace.bots.get(token);
    if (!bot) throw new Error("No bot has that token.");
    return bot.user;
  };
  const directMessage = (user: User) => {
    const channel = `D${user.id.slice(1)}`;
    if (!workspace.channels.has(channel)) workspace.addChannel(channel);
    return { channel };
  };

  return {
    name: "slack",
    env: {
      SLACK_BOT_TOKEN: workspace.app.token,
      SLACK_API_URL: `${workspace.url}/api/`,
      ...(socket
        ? { SLACK_APP_TOKEN: workspace.appToken }
        : { SLACK_SIGNING_SECRET: target.secret, SLACK_PORT: String(target.port) }),
    },
    violations: workspace.violations,
    publishAt(origin) {
      workspace.url = origin;
    },
    mention: (user = workspace.app.user) => `<@${user.id}>`,
    addUser: (name, traits) => workspace.addUser(name, traits),
    addGroup(name) {
      const id = workspace.nextId("S");
      workspace.groups.set(id, name);
      return id;
    },
    serverId: TEAM,
    addChannel: ({ personas } = {}) => ({
      channel: workspace.addChannel(workspace.nextId("C"), personas).id,
    }),
    addAccount: (name) => workspace.addBot(name, ["chat:write", "files:write"]).token,
    directMessage,
    startThread: ({ channel }, user, text) => people.say({ channel }, user, text),
    say: (place, user, text, extras) => people.say(place, user, text, extras),
    sayAsOtherBot: (place, text) =>
      people.say(place, otherBot.user, text, { botId: otherBot.botId }),
    addApp(name, { webhook = false } = {}) {
      const { user, botId } = workspace.addBot(name, []);
      const app_id = workspace.nextId("A");
      const app = webhook
        ? { app_id, subtype: "bot_message", username: name, user: undefined, team: undefined }
        : { app_id, bot_profile: { id: botId, app_id, name, team_id: TEAM } };
      return {
        name,
        ids: [botId, app_id, ...(webhook ? [] : [user.id])],
        post: (place, { text = "", files, ...content }) =>
          people.say(place, user, text, { botId, app, files, raw: rawOf(content) }),
      };
    },
    sayWith: (place, user, { text = "", files, ...content }) =>
      people.say(place, user, text, { files, raw: rawOf(content) }),
    update: (message, content) => people.update(message, content),
    edit: (message, text) => people.edit(message, text),
    delete: (message) => people.delete(message),
    react({ id }, by, emoji, { remove = false } = {}) {
      const user = by === "app" ? workspace.app.user : by === "otherBot" ? otherBot.user : by;
      return people.react(id, user, emoji, remove);
    },
    command: (place, user, text) => people.command(place, user, text),
    click: (message, label, user) => people.click(message, label, user),
    // A thread's root is listed in its channel, and not again in the thread.
    messages: ({ channel, thread }) =>
      workspace
        .list(channel, thread)
        .filter(({ ts, tombstone }) => ts !== thread && !tombstone)
        .map(show),
    privateReplies: (user) =>
      workspace.ephemerals.filter(({ to }) => to === user.id).map(({ message }) => show(message)),
    inject: (fault) => void web.trouble.faults.push(fault),
    onWrite(decide) {
      web.trouble.decide = decide;
    },
    onEvent(delays) {
      people.delays = delays;
    },
    dropSockets: () => socket?.disconnect(),
    enforceLimits() {
      web.trouble.limited = true;
    },
    writes: web.trouble.writes,
    async shut(place, how) {
      if (how === "deleteThread") return people.deleteThread(place);
      if (how === "lock") channelAt(place).archived = true;
      else channelAt(place).absent.add(workspace.app.user.id);
      await people.notify(how === "lock" ? "channel_archive" : "channel_left", place.channel);
    },
    async reopen(place) {
      channelAt(place).archived = false;
      channelAt(place).absent.delete(workspace.app.user.id);
    },
    async close() {
      delivery.close();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },

    setMembers: (place, members, kind) => void Object.assign(channelAt(place), { members, kind }),
    delayShares(ms) {
      workspace.shareDelayMs = ms;
    },
    personaPosts: workspace.personaPosts,
    sayThroughApp: (place, user, text) => people.say(place, user, text, { botId: "B0USERTOKEN" }),
    notice: (text) => people.say(directMessage(workspace.system), workspace.system, text),
    backdate: (message, ms) => people.backdate(message, ms),
    hangUpWarned: () => socket?.hangUpWarned(),
    sendFrame(frame) {
      for (const line of socket?.open() ?? []) line.send(frame);
    },
    openConnections: () => socket?.open().length ?? 0,
    calls: web.calls,
    scopes: workspace.app.scopes,
    hideScopes() {
      web.scopesHeader = false;
    },
    intercept(method, interceptor) {
      if (interceptor) web.interceptors.set(method, interceptor);
      else web.interceptors.delete(method);
    },
    emit: (event) => people.emit(event),
    slashCommand: (name, place, user, text) => people.command(place, user, text, name),
    account,
    removeBot(place, token = workspace.app.token) {
      channelAt(place).absent.add(account(token).id);
    },
    archive(place) {
      channelAt(place).archived = true;
    },
    disconnect: (reason) => socket?.disconnect(reason),
    connections: () => socket?.opened ?? 0,
    unacknowledged: () => delivery.pending,
  };
}
