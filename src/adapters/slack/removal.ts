import type { WebClient } from "@slack/web-api";
import { ChatError, type Persona, type ThreadAddress } from "../../ports/chat.ts";
import { compose } from "./content.ts";
import { attempt, refusalOf } from "./errors.ts";
import { isTs, tsOf } from "./ids.ts";
import { metadataFor, REMOVED_MARK } from "./marks.ts";
import { readOne } from "./pages.ts";
import { isAccountUnusable, type Sender, type Senders } from "./senders.ts";
import { waitForShare } from "./uploads.ts";

/** Slack takes no empty message. */
const BLANK = "_(removed)_";
const ALREADY_GONE = ["message_not_found", "file_not_found", "file_deleted"];
const NOT_DELETABLE = ["cant_delete_message", "compliance_exports_prevent_deletion"];

interface Target {
  address: ThreadAddress;
  ts: string;
  /** The app's client, because a role's own bot may lack the scopes to read. */
  reader: WebClient;
}

/** Relies on nothing that this process remembers, as another may have written the message. */
export async function removeMessage(
  senders: Senders,
  address: ThreadAddress,
  id: string,
  persona: Persona | undefined,
): Promise<void> {
  const { channel } = address;
  const reader = senders.app.client;
  const ts = tsOf(id) ?? (await waitForShare(reader, id.slice(channel.length + 1), channel));
  if (!ts) throw new ChatError("gone", `Could not remove ${id}: Slack shows no such message.`);
  const target = { address, ts, reader };
  const account = senders.accountOf(persona, channel);
  if (account) {
    try {
      return await removeAs(account, target);
    } catch (error) {
      // The app may have stood in for the role's own bot.
      if (!isAccountUnusable(error) && refusalOf(error) !== "cant_update_message") throw error;
    }
  }
  await removeAs(senders.app, target);
}

/** Slack may refuse to delete a persona's post, and to edit it too. Then it stays, and this rejects. */
async function removeAs(sender: Sender, target: Target): Promise<void> {
  const { client } = sender;
  const message = { channel: target.address.channel, ts: target.ts };
  try {
    await erase(sender, () =>
      client.chat.delete(message).catch(async (error: unknown) => {
        if (refusalOf(error) !== "streaming_state_conflict") throw error;
        // A store may still list a reply that an earlier release left open as a stream.
        await client.chat.stopStream(message).catch(() => {});
        await client.chat.delete(message);
      }),
    );
  } catch (error) {
    if (!NOT_DELETABLE.includes(refusalOf(error) ?? "")) throw error;
    const content = { ...compose({ text: BLANK }), metadata: metadataFor(REMOVED_MARK) };
    await erase(sender, () => client.chat.update({ ...message, ...content }));
    for (const file of await filesOf(target)) {
      await erase(sender, () => client.files.delete({ file }));
    }
  }
}

/** An edit leaves a message's files in place. */
async function filesOf({ address, ts, reader }: Target): Promise<string[]> {
  const inThread = isTs(address.thread) ? await readOne(reader, address, ts) : undefined;
  const message = inThread ?? (await readOne(reader, { channel: address.channel }, ts));
  return (message?.files ?? []).flatMap(({ id }) => id ?? []);
}

async function erase({ credential }: Sender, call: () => Promise<unknown>): Promise<void> {
  try {
    await attempt({ action: "remove a Slack message", writes: true, credential }, call);
  } catch (error) {
    if (!ALREADY_GONE.includes(refusalOf(error) ?? "")) throw error;
  }
}
