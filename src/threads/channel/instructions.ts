import { escapeMarkdown } from "../../delivery/render/escape.ts";
import type { IncomingEdit, ThreadAddress } from "../../ports/chat.ts";
import type { Instruction } from "../../ports/store.ts";
import type { Person } from "../../team/message.ts";
import { oneLine, plural } from "../../team/text/text.ts";
import type { Asker } from "../access/lookups.ts";
import { patientCheck } from "../access/lookups.ts";
import { recallPlace, rememberPlace } from "../access/places.ts";
import { isAdmitted, maySetDefaults } from "../access/policy.ts";
import { isPrivateThread } from "../access/private-threads.ts";
import type { Host } from "../host.ts";
import { afterColon } from "../parsing/after-colon.ts";
import { withNames, withoutBot } from "../parsing/mentions.ts";
import { quoted, Refusal } from "../refusal.ts";

/** Every request of every run carries them all. */
const LONGEST_INSTRUCTION = 500;
const MOST_INSTRUCTIONS = 20;
const LONGEST_NAME = 40;

const HOW_TO_ADD = "`remember: write tests with pytest`";

/** The channel's instructions, apart from those of its other private threads, which `hidden` names. */
export async function instructionsFor(
  host: Host,
  { channel, thread: here }: ThreadAddress,
): Promise<{ instructions: Instruction[]; hidden: string[] }> {
  const instructions: Instruction[] = [];
  const hidden: string[] = [];
  for (const each of await host.store.instructions.list(host.chat.platform, channel)) {
    const { source, thread = channel } = each;
    const isHidden = thread !== here && (await isPrivateThread(host, { channel, thread }, source));
    if (isHidden) hidden.push(thread);
    else instructions.push(each);
  }
  return { instructions, hidden };
}

/** The instruction that a `remember:` command gives, with its mentions as names. */
export function instructionIn(text: string, mentions: Person[]): string | undefined {
  const typed = afterColon("remember", text);
  return typed && withNames(typed, { mentions });
}

function lengthOf(text: string): number {
  return [...text].length;
}

/** `thread` is where it was written. A slash command has none, unless that is a private one. */
export async function addInstruction(
  host: Host,
  typed: string,
  asker: Asker,
  thread: string | undefined,
): Promise<string> {
  const text = host.redact(typed);
  if (!text) throw new Refusal(`Say what I should remember, as in ${HOW_TO_ADD}.`);
  if (lengthOf(text) > LONGEST_INSTRUCTION) {
    throw new Refusal(
      `That has ${lengthOf(text).toLocaleString("en-US")} characters and an instruction may have ` +
        `${LONGEST_INSTRUCTION}, so I have not kept it. Shorten it, or split it into several.`,
    );
  }
  const { id: source, author, visitor } = asker;
  await rememberPlace(host, visitor);
  const { channel } = visitor;
  const address = { channel, thread: thread ?? channel };
  const isPrivate = await isPrivateThread(host, address, source);
  const { hidden } = await instructionsFor(host, address);
  const instruction = { source, channel, thread, author, text };
  const kept = await host.store.instructions.add(
    host.chat.platform,
    instruction,
    MOST_INSTRUCTIONS,
    hidden,
  );
  if (kept === "full") {
    throw new Refusal(
      `This channel has ${MOST_INSTRUCTIONS} standing instructions, which is the limit, so I have ` +
        "not kept that. `memory` lists them, and `forget 1` removes the first.",
    );
  }
  if (kept === "gone") return "That instruction has been removed since.";
  const place = isPrivate ? "this private thread, and no other," : "this channel";
  return kept.isNew
    ? `Remembered, as instruction ${kept.number}. Every team in ${place} is told from its next run on.`
    : `I remember that already: it is instruction ${kept.number}.`;
}

/** `quotes` lets the deletion of an instruction's message erase the list too. */
export async function describeMemory(
  host: Host,
  address: ThreadAddress,
): Promise<{ text: string; quotes?: string[] }> {
  const { instructions } = await instructionsFor(host, address);
  if (instructions.length === 0) {
    return { text: `This channel has no standing instructions. Add one, as in ${HOW_TO_ADD}.` };
  }
  const lines = instructions.map(({ text, author }, index) => {
    const shown = escapeMarkdown(host.redact(text).replace(/\s*\n\s*/g, " "));
    return `${index + 1}. ${shown} (${escapeMarkdown(oneLine(author.name, LONGEST_NAME))})`;
  });
  return {
    text: `Standing instructions in this channel:\n${lines.join("\n")}\n\n\`forget N\` removes one.`,
    quotes: instructions.map(({ source }) => source),
  };
}

export async function removeInstruction(
  host: Host,
  typed: string,
  asker: Asker,
  address: ThreadAddress,
): Promise<string> {
  const { instructions } = host.store;
  const { platform } = host.chat;
  const { hidden } = await instructionsFor(host, address);
  const number = /^\d+$/.test(typed) ? Number(typed) : 0;
  const isForgotten = await instructions.forget(
    platform,
    address.channel,
    number,
    asker.id,
    hidden,
  );
  const { length } = (await instructionsFor(host, address)).instructions;
  if (isForgotten) {
    const moved = number <= length ? ", and the later ones have moved up" : "";
    return `Forgot instruction ${number}. This channel now has ${plural(length, "instruction")}${moved}.`;
  }
  if (length === 0) throw new Refusal("This channel has no standing instructions to forget.");
  const fault = typed ? `There is no instruction ${quoted(typed)}.` : "Which one?";
  const choices = length === 1 ? "the number 1" : `one number from 1 to ${length}`;
  throw new Refusal(`${fault} Give ${choices}, as in \`forget 1\`. \`memory\` lists them.`);
}

/** An edit rewords the instruction that its message made. One that could not have made it erases it. */
export async function followEdit(
  host: Host,
  edit: IncomingEdit,
  signal: AbortSignal,
): Promise<void> {
  const { store, chat, redact } = host;
  const made = await store.instructions.madeBy(chat.platform, edit.messageId);
  if (!made) return;
  const text = redact(instructionIn(withoutBot(edit.text), edit.mentions) ?? "");
  const fits = text !== "" && lengthOf(text) <= LONGEST_INSTRUCTION;
  const isKept = text === made.text || (fits && (await mayStillChange(host, made, signal)));
  await store.instructions.revise(chat.platform, made.source, isKept ? text : undefined, edit.at);
}

async function mayStillChange(
  host: Host,
  made: Instruction,
  signal: AbortSignal,
): Promise<boolean> {
  const { channel, author } = made;
  const place = await recallPlace(host, channel);
  const check = patientCheck(host, { user: author.id, channel, direct: false, ...place }, signal);
  return (await check(isAdmitted)) && check(maySetDefaults);
}
