import { fold } from "../../team/log/fold.ts";
import { currentRun } from "../../team/log/state.ts";
import type { Asker } from "../access/lookups.ts";
import type { Host } from "../host.ts";
import { afterColon } from "../parsing/after-colon.ts";
import { describeRoutines } from "../triggers/routines/describe.ts";
import { resumeRoutine } from "../triggers/routines/manage.ts";
import { confirmRoutine, proposalFor, proposeRoutine } from "../triggers/routines/propose.ts";
import type { ChannelCommand, Given } from "./command.ts";

const ON_A_ROUTINE = /^[\s*_`]*(resume|approve)\s+(routine(?:\s+\S+?)?)[\s*_`.!]*$/i;

/** The name in `routine NAME`, which is empty when there is none. */
export function routineIn(words: string): string | undefined {
  const match = /^routine(?:[\s=]+["'`*_“”„‘’«]*(\S+))?$/i.exec(words);
  return match ? (match[1] ?? "") : undefined;
}

export const routine: ChannelCommand = {
  name: "routine",
  needsChannel: true,
  about: "channel",
  description: "Set up standing work, on a schedule or for an app's posts",
  usage: ["routine: WHEN, TASK"],
  lead: "routine:",
  fields: [
    {
      name: "text",
      description: "Such as: every weekday at 9:00, summarise yesterday",
      required: true,
    },
  ],
  parseVerbatim: (text) => afterColon("routine", text),
  answer: ({ host, argument, mentions, asker, thread }) =>
    proposeRoutine(host, argument, mentions, asker, thread),
};

export const routines: ChannelCommand = {
  name: "routines",
  needsChannel: true,
  about: "channel",
  description: "List this channel's routines, or turn a paused one back on",
  usage: ["routines", "resume routine NAME"],
  near: { phrases: /^(?:list|show)(?: the| all)? routines$/i, isHarmless: (argument) => !argument },
  parseVerbatim(text) {
    const [, verb, which] = ON_A_ROUTINE.exec(text) ?? [];
    return verb && `${verb.toLowerCase()} ${routineIn(which ?? "")}`;
  },
  async answer({ host, argument, asker, thread }) {
    const [verb, which = ""] = argument.split(" ");
    if (verb === "resume") return { text: await resumeRoutine(host, which, asker) };
    if (verb !== "approve") return describeRoutines(host, asker.visitor.channel);
    await confirmRoutine(
      host,
      which || ((await proposalFor(host, asker, thread, false)) ?? ""),
      asker,
    );
    return { text: "" };
  },
};

/** `approve` is for a proposed routine, unless the thread has a run that waits for it. */
export async function asMeant(
  host: Host,
  given: Given,
  asker: Asker,
  thread: string | undefined,
): Promise<Given> {
  if (given.name !== "approve" || !(await proposalFor(host, asker, thread, false))) return given;
  const { store, chat } = host;
  const known =
    thread && (await store.threadAt(chat.platform, { channel: asker.visitor.channel, thread }));
  const run = known ? currentRun(fold(await store.events(known.id))) : undefined;
  if (run?.questions.size || run?.publication === "offered") return given;
  const id = await proposalFor(host, asker, thread, run !== undefined);
  return id ? { ...routines, argument: `approve ${id}`, mentions: [] } : given;
}
