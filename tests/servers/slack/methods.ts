/** The Web API's methods, with the refusals of the real ones. */
import { notifiedBy } from "./blocks.ts";
import {
  type Call,
  channelOf,
  contentOf,
  metadataOf,
  parseJson,
  Refusal,
  requireScope,
  senderOf,
  writableChannel,
} from "./refusals.ts";
import { type Message, type Payload, TEAM } from "./workspace.ts";

function postMessage(call: Call): Payload {
  const { workspace, args } = call;
  requireScope(call.bot, "chat:write");
  const channel = writableChannel(call, args.channel);
  const content = contentOf(args);
  const metadata = metadataOf(call);
  const linksNames = args.parse === "full" || ["true", "1"].includes(args.link_names ?? "");
  const message = workspace.add({
    ...content,
    ...senderOf(call, channel),
    channel: channel.id,
    threadTs: args.thread_ts,
    metadata,
    notified: notifiedBy(content, linksNames),
  });
  void workspace.emit(workspace.posted(message));
  return { channel: channel.id, ts: message.ts, message: workspace.wire(message) };
}

function update(call: Call): Payload {
  const { workspace, bot, args } = call;
  requireScope(bot, "chat:write");
  const channel = writableChannel(call, args.channel);
  const message = workspace.find(channel.id, args.ts);
  if (!message) throw new Refusal("message_not_found");
  const isLocked = message.username && !workspace.personaPosts.editable;
  if (message.botId !== bot.botId || isLocked) throw new Refusal("cant_update_message");
  const bytes = Buffer.byteLength(args.text ?? "");
  if (bytes > 4000) throw new Refusal("msg_too_long", { malformed: `${bytes} bytes` });
  const content = contentOf(args);
  const before = workspace.wire(message);
  Object.assign(message, content, {
    metadata: metadataOf(call) ?? message.metadata,
    edits: message.edits + 1,
    editedAt: workspace.nextTs(),
  });
  // An edit turns a persona back into the app.
  if (message.username) {
    Object.assign(message, {
      via: "app",
      wasPersona: true,
      username: undefined,
      avatar: undefined,
    });
  }
  void workspace.emit(workspace.changed(message, before));
  return { channel: channel.id, ts: message.ts, text: message.text };
}

function addReaction(call: Call): Payload {
  const { workspace, bot, args } = call;
  requireScope(bot, "reactions:write");
  const message = workspace.find(writableChannel(call, args.channel).id, args.timestamp);
  if (!message) throw new Refusal("message_not_found");
  if (args.name !== "eyes") throw new Refusal("invalid_name");
  if (message.reactions) throw new Refusal("already_reacted");
  message.reactions = ["👀"];
  return {};
}

function remove(call: Call): Payload {
  const { workspace, bot, args } = call;
  requireScope(bot, "chat:write");
  const channel = writableChannel(call, args.channel);
  const message = workspace.find(channel.id, args.ts);
  if (!message || message.tombstone) throw new Refusal("message_not_found");
  const isLocked = (message.username || message.wasPersona) && !workspace.personaPosts.deletable;
  if (message.botId !== bot.botId || isLocked) throw new Refusal("cant_delete_message");
  for (const event of workspace.remove(message)) void workspace.emit(event);
  return { channel: channel.id, ts: message.ts };
}

function postEphemeral(call: Call): Payload {
  const { workspace, bot, args } = call;
  requireScope(bot, "chat:write");
  const channel = writableChannel(call, args.channel).id;
  if (!args.user || !workspace.users.has(args.user)) throw new Refusal("user_not_in_channel");
  const place = { channel, threadTs: args.thread_ts };
  const message = workspace.compose({ ...contentOf(args), ...place, user: bot.user, via: "app" });
  workspace.ephemerals.push({ to: args.user, message });
  return { message_ts: message.ts };
}

function completeUpload(call: Call): Payload {
  const { workspace, args } = call;
  requireScope(call.bot, "files:write");
  const listed: { id: string }[] = parseJson(args.files ?? "", "invalid_arguments");
  const files = listed.map(({ id }) => {
    const file = workspace.files.get(id);
    if (file?.state === "uploaded") return file;
    throw new Refusal("file_not_found", { malformed: `${id} is ${file?.state ?? "unknown"}` });
  });
  if (files.length > 10) throw new Refusal("invalid_arguments", { malformed: "over 10 files" });
  const channel = args.channel_id ? writableChannel(call, args.channel_id) : undefined;
  const comment = args.initial_comment ? { text: args.initial_comment } : { blocks: args.blocks };
  const content = contentOf(comment, true);
  // As reported in slackapi/python-slack-sdk#1756. `chat.postMessage` takes the same block.
  if (content.blocks?.some(({ type }) => type === "markdown"))
    throw new Refusal("internal_error", { malformed: "a markdown block in a share of files" });
  for (const file of files) file.state = "completed";
  if (channel) {
    const place = { channel: channel.id, threadTs: args.thread_ts };
    const shared = { ...content, ...place, files, notified: notifiedBy(content) };
    const draft = { ...shared, ...senderOf(call, channel) };
    const share = () => void workspace.emit(workspace.posted(workspace.add(draft)));
    if (workspace.shareDelayMs > 0) setTimeout(share, workspace.shareDelayMs).unref();
    else share();
  }
  return { files: files.map(({ id, name }) => ({ id, title: name })) };
}

function readableChannel(call: Call): string {
  const { id } = channelOf(call, call.args.channel);
  requireScope(call.bot, id.startsWith("D") ? "im:history" : "channels:history");
  return id;
}

function micros(ts: string): bigint {
  const [seconds, fraction = ""] = ts.split(".");
  return BigInt(`${seconds}${fraction.padEnd(6, "0").slice(0, 6)}`);
}

/** Slack may give fewer than `limit`: short pages make callers follow the cursor. */
function page({ workspace, args }: Call, all: Message[]): Payload {
  const { oldest, latest } = args;
  for (const bound of [oldest, latest]) {
    if (bound && !/^\d+(\.\d+)?$/.test(bound))
      throw new Refusal("invalid_ts", { malformed: bound });
  }
  const inclusive = ["true", "1"].includes(args.inclusive ?? "");
  const isBound = (ts: string) => inclusive && (ts === oldest || ts === latest);
  const isBetween = (ts: string) =>
    (!oldest || micros(ts) > micros(oldest)) && (!latest || micros(ts) < micros(latest));
  const within = all.filter(({ ts }) => ts === args.ts || isBound(ts) || isBetween(ts));
  const start = Number(args.cursor ?? 0);
  const end = start + Math.min(Number(args.limit ?? 100), 15);
  const withMetadata = ["true", "1"].includes(args.include_all_metadata ?? "");
  return {
    messages: within.slice(start, end).map((message) => workspace.wire(message, withMetadata)),
    has_more: end < within.length,
    response_metadata: { next_cursor: end < within.length ? String(end) : "" },
  };
}

export const methods: Record<string, (call: Call) => Payload> = {
  "chat.postMessage": postMessage,
  "chat.update": update,
  "chat.delete": remove,
  "reactions.add": addReaction,
  "chat.postEphemeral": postEphemeral,
  "files.completeUploadExternal": completeUpload,
  "auth.test": ({ workspace, bot }) => ({
    team_id: TEAM,
    enterprise_id: workspace.enterprise,
    team: "Local",
    url: "https://local.slack.com/",
    user: bot.user.name,
    user_id: bot.user.id,
    bot_id: bot.botId,
  }),
  "conversations.history": (call) =>
    page(call, call.workspace.list(readableChannel(call)).toReversed()),
  "conversations.replies": (call) => {
    const channel = readableChannel(call);
    if (!call.workspace.find(channel, call.args.ts)) throw new Refusal("thread_not_found");
    return page(call, call.workspace.list(channel, call.args.ts));
  },
  "conversations.info": (call) => {
    requireScope(call.bot, "channels:read");
    const { id, name, shared, archived, kind } = channelOf(call, call.args.channel);
    if (id.startsWith("D")) requireScope(call.bot, "im:read");
    const is_mpim = kind === "group message";
    if (is_mpim) requireScope(call.bot, "mpim:read");
    const traits = { is_ext_shared: shared, is_archived: archived, is_private: !!kind, is_mpim };
    return { channel: { id, name, ...traits } };
  },
  "conversations.members": (call) => {
    requireScope(call.bot, "channels:read");
    const usual = [...call.workspace.users.values()].filter(
      ({ id, guest, team }) => !guest && team === TEAM && id !== "USLACK",
    );
    const { members = usual } = channelOf(call, call.args.channel);
    return { members: members.map(({ id }) => id) };
  },
  "users.list": ({ workspace, bot }) => {
    requireScope(bot, "users:read");
    const members = [...workspace.users.values()].map((user) => ({
      id: user.id,
      team_id: user.team,
      is_bot: user.bot,
      is_restricted: user.guest,
    }));
    return { members };
  },
  "users.info": ({ workspace, bot, args }) => {
    requireScope(bot, "users:read");
    const user = workspace.users.get(args.user ?? "");
    if (!user) throw new Refusal("user_not_found");
    const profile = { display_name: user.name, real_name: user.name };
    const enterprise_id = workspace.enterpriseOf(user);
    return {
      user: {
        id: user.id,
        team_id: user.team,
        name: user.name.toLowerCase(),
        is_bot: user.bot,
        is_admin: user.admin,
        is_restricted: user.guest,
        tz: user.zone,
        enterprise_user: enterprise_id && { id: user.id, enterprise_id },
        profile,
      },
    };
  },
  "usergroups.users.list": ({ workspace, bot, args }) => {
    requireScope(bot, "usergroups:read");
    const id = args.usergroup ?? "";
    if (!workspace.groups.has(id)) throw new Refusal("no_such_subteam");
    const members = [...workspace.users.values()].filter(({ groups }) => groups.includes(id));
    return { users: members.map((member) => member.id) };
  },
  "files.delete": ({ workspace, bot, args }) => {
    requireScope(bot, "files:write");
    const file = workspace.files.get(args.file ?? "");
    if (!file) throw new Refusal("file_not_found");
    const share = workspace.messages.find((message) => message.files.includes(file));
    if (share && share.botId !== bot.botId) throw new Refusal("cant_delete_file");
    workspace.files.delete(file.id);
    if (share) share.files = share.files.filter((other) => other !== file);
    return {};
  },
  "files.getUploadURLExternal": ({ workspace, bot, args }) => {
    requireScope(bot, "files:write");
    const length = Number(args.length);
    if (!args.filename || !(length > 0)) {
      throw new Refusal("invalid_arguments", { malformed: "needs a filename and a length" });
    }
    const id = workspace.nextId("F");
    const bytes = new Uint8Array();
    workspace.files.set(id, { id, name: args.filename, length, bytes, state: "reserved" });
    return { file_id: id, upload_url: `${workspace.url}/upload/${id}` };
  },
  "files.info": ({ workspace, bot, args }) => {
    requireScope(bot, "files:read");
    const file = workspace.files.get(args.file ?? "");
    if (file?.state !== "completed") throw new Refusal("file_not_found");
    const share = workspace.messages.find((message) => message.files.includes(file));
    const shares = share ? { public: { [share.channel]: [{ ts: share.ts }] } } : {};
    return { file: { ...workspace.wireFile(file), shares } };
  },
};
