import { describeStatus } from "../../delivery/render/status.ts";
import { formatTranscript } from "../../delivery/render/transcript.ts";
import { storeFile } from "../../team/workbench.ts";
import { notice } from "../runs/context.ts";
import type { RunCommand } from "./command.ts";

const TRANSCRIPT = "transcript.md";

export const status: RunCommand = {
  name: "status",
  about: "run",
  description: "Show who is working, why, and the spend by role",
  describe: describeStatus,
  near: {
    phrases:
      /^(?:(?:whats|what is|show(?: me)?) (?:the |your )?(?:current )?status|status (?:update|report)|progress)$/i,
    when: (run, { by }) => by !== "phrase" || run?.status !== "finished",
    isHarmless: () => true,
  },
  prepare:
    ({ run }) =>
    () => [notice(describeStatus(run))],
};

export const log: RunCommand = {
  name: "log",
  about: "run",
  description: "Attach the transcript, with tool calls",
  near: {
    phrases: /^(?:logs|transcript|(?:show|send)(?: me)? (?:the )?(?:log|transcript))$/i,
    when: (run, { by }) => by !== "phrase" || run !== undefined,
    isHarmless: () => true,
  },
  isSpent: ({ later }) =>
    later.some((event) => event.type === "notice" && event.files?.[0]?.name === TRANSCRIPT),
  async prepare({ host, held, state }) {
    if (host.chat.typed)
      return () => [notice(`\`troupe runs show ${held.thread.id}\` prints the transcript.`)];
    const bytes = Buffer.from(formatTranscript(await host.store.events(held.thread.id)));
    const file = await storeFile(held.blobs, {
      name: TRANSCRIPT,
      bytes,
      mediaType: "text/markdown",
    });
    const quotes = state.messages.filter(({ person }) => person).map(({ id }) => id);
    const text = "The transcript so far, with every choice of speaker and every tool call:";
    return () => [notice(text, { files: [file], quotes })];
  },
};
