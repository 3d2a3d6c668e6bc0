import { type MessageBody, readContent, withFaults } from "./content.ts";
import type { Gateway } from "./gateway.ts";
import type { Call, Routes } from "./http.ts";
import { channelJson, messageJson } from "./payloads.ts";
import {
  type Account,
  type Channel,
  ChannelType,
  type Message,
  MessageType,
  malformed,
  Refusal,
  timeOf,
  type World,
} from "./world.ts";

/** Discord says "a few minutes". */
const NONCE_MS = 3 * 60_000;

export const wrongChannelType = () =>
  new Refusal(400, 50024, "Cannot execute action on this channel type");

export function openThreadOn(world: World, gateway: Gateway, source: Message, name: string) {
  const { id, channel: parent, author } = source;
  const thread = world.addChannel({ id, type: ChannelType.thread, name, parent });
  const type = MessageType.threadStarter;
  const starter = world.addMessage({ channel: thread, author, type, repliesTo: source });
  gateway.channelEvent("THREAD_CREATE", thread);
  gateway.messageEvent("MESSAGE_UPDATE", source);
  gateway.messageEvent("MESSAGE_CREATE", starter);
  return thread;
}

export function unarchive(gateway: Gateway, channel: Channel): void {
  if (channel.locked) throw new Refusal(403, 160005, "Thread is locked");
  if (!channel.archived) return;
  Object.assign(channel, { archived: false, archivedAt: Date.now() });
  gateway.channelEvent("THREAD_UPDATE", channel);
}

export function publish(
  world: World,
  gateway: Gateway,
  fields: Parameters<World["addMessage"]>[0],
) {
  unarchive(gateway, world.channel(fields.channel.id));
  const message = world.addMessage(fields);
  gateway.messageEvent("MESSAGE_CREATE", message);
  return messageJson(world, message);
}

export function rewrite(world: World, gateway: Gateway, message: Message, call: Call<MessageBody>) {
  if (message.channel.archived) throw new Refusal(400, 50083, "Thread is archived");
  if (message.channel.locked) throw new Refusal(403, 160005, "Thread is locked");
  const fields = readContent(world, call.body, call.files, message);
  return withFaults(world, call, () => {
    const editedAt = new Date().toISOString();
    Object.assign(world.message(message.id), fields, { edits: message.edits + 1, editedAt });
    gateway.messageEvent("MESSAGE_UPDATE", message);
    return messageJson(world, message);
  });
}

/** The one thing that can be done in an archived thread. */
export function erase(world: World, gateway: Gateway, message: Message): void {
  world.removeMessage(message);
  gateway.deletionEvent(message);
}

export function channelRoutes(world: World, gateway: Gateway): Routes {
  function visible(call: Call<unknown>): [Account, Channel] {
    const caller = call.caller();
    const channel = world.channel(call.params[0]);
    world.require(caller, channel);
    return [caller, channel];
  }

  function replyFields(author: Account, channel: Channel, body: MessageBody, notified: string[]) {
    const { message_reference: reference, allowed_mentions: allowed } = body;
    if (!reference) return {};
    if (!world.may(author, channel, "ReadMessageHistory")) {
      throw new Refusal(400, 160002, "Cannot reply without permission to read message history");
    }
    const repliesTo = world.messagesIn(channel).find(({ id }) => id === reference.message_id);
    if (!repliesTo && reference.fail_if_not_exists === false) return {};
    if (!repliesTo) throw malformed("message_reference names an unknown message");
    const pinged = !allowed || allowed.replied_user ? [repliesTo.author.id] : [];
    return { repliesTo, type: MessageType.reply, notified: [...notified, ...pinged] };
  }

  function archivedIn(call: Call<unknown>) {
    const [caller, channel] = visible(call);
    world.require(caller, channel, "ReadMessageHistory");
    if (channel.parent || !channel.guild || channel.type === ChannelType.voice) {
      throw wrongChannelType();
    }
    const before = Date.parse(call.query.get("before") ?? "9999");
    const limit = Number(call.query.get("limit") ?? 50);
    const all = world
      .threadsOf(channel)
      .filter((one) => one.archived && Number(one.archivedAt) < before)
      .toSorted((one, other) => Number(other.archivedAt) - Number(one.archivedAt));
    const threads = all.slice(0, limit).map((thread) => channelJson(world, thread));
    return { threads, members: [], has_more: all.length > limit };
  }

  return {
    "GET /channels/{channel_id}/threads/archived/public": archivedIn,

    "GET /channels/{channel_id}": (call) => channelJson(world, visible(call)[1]),

    "PATCH /channels/{channel_id}": (call: Call<{ archived?: boolean }>) => {
      const [, channel] = visible(call);
      if (!channel.parent || call.body.archived !== false) {
        throw new Refusal(403, 50013, "Missing Permissions");
      }
      unarchive(gateway, channel);
      return channelJson(world, channel);
    },

    "GET /channels/{channel_id}/messages": (call) => {
      const [caller, channel] = visible(call);
      const [before, after] = [call.query.get("before"), call.query.get("after")];
      const limit = Number(call.query.get("limit") ?? 50);
      if (!(limit >= 1 && limit <= 100)) throw malformed("limit is from 1 to 100");
      if (before && after) throw malformed("before and after exclude each other");
      if (!world.may(caller, channel, "ReadMessageHistory")) return [];
      const all = world.messagesIn(channel);
      const page = after
        ? all.filter(({ id }) => BigInt(id) > BigInt(after)).slice(0, limit)
        : all.filter(({ id }) => !before || BigInt(id) < BigInt(before)).slice(-limit);
      return page.reverse().map((message) => messageJson(world, message));
    },

    "GET /channels/{channel_id}/messages/{message_id}": (call) => {
      const [caller, channel] = visible(call);
      world.require(caller, channel, "ReadMessageHistory");
      return messageJson(world, world.message(call.params[1], channel));
    },

    "POST /channels/{channel_id}/messages": (call: Call<MessageBody>) => {
      const [author, channel] = visible(call);
      const { body, files } = call;
      const { nonce } = body;
      if (channel.type === ChannelType.forum) {
        throw new Refusal(400, 50008, "Cannot send messages in a non-text channel");
      }
      world.require(author, channel, channel.parent ? "SendMessagesInThreads" : "SendMessages");
      if (files.length > 0) world.require(author, channel, "AttachFiles");
      if (nonce && nonce.length > 25) throw malformed("nonce is over 25 characters");
      const fields = readContent(world, body, files);
      const reply = replyFields(author, channel, body, fields.notified);
      return withFaults(world, { body, files }, () => {
        const isSame = (one: Message) =>
          one.nonce === nonce && one.author === author && timeOf(one.id) > Date.now() - NONCE_MS;
        const earlier = body.enforce_nonce && nonce && world.messagesIn(channel).find(isSame);
        if (earlier) return messageJson(world, earlier);
        return publish(world, gateway, { ...fields, ...reply, channel, author, nonce });
      });
    },

    "PATCH /channels/{channel_id}/messages/{message_id}": (call: Call<MessageBody>) => {
      const [caller, channel] = visible(call);
      const message = world.message(call.params[1], channel);
      if (message.author !== caller) {
        throw new Refusal(403, 50005, "Cannot edit a message authored by another user");
      }
      return rewrite(world, gateway, message, call);
    },

    "DELETE /channels/{channel_id}/messages/{message_id}": (call) => {
      const [caller, channel] = visible(call);
      const message = world.message(call.params[1], channel);
      if (message.author !== caller) world.require(caller, channel, "ManageMessages");
      erase(world, gateway, message);
    },

    "PUT /channels/{channel_id}/messages/{message_id}/reactions/{emoji_name}/@me": (call) => {
      const [caller, channel] = visible(call);
      world.require(caller, channel, "AddReactions");
      world.require(caller, channel, "ReadMessageHistory");
      if (channel.archived) throw new Refusal(400, 50083, "Thread is archived");
      const message = world.message(call.params[1], channel);
      message.reactions = [...new Set([...(message.reactions ?? []), call.params[2]])];
    },

    "POST /channels/{channel_id}/messages/{message_id}/threads": (call: Call<{ name: string }>) => {
      const [caller, channel] = visible(call);
      const { name } = call.body;
      if (channel.type !== ChannelType.text) throw wrongChannelType();
      if (!name?.trim() || name.length > 100) throw malformed("name has 1 to 100 characters");
      world.require(caller, channel, "CreatePublicThreads");
      const source = world.message(call.params[1], channel);
      if (world.channels.has(source.id)) {
        throw new Refusal(400, 160004, "A thread has already been created for this message");
      }
      return channelJson(world, openThreadOn(world, gateway, source, name));
    },
  };
}
