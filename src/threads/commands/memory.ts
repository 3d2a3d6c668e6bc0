import {
  addInstruction,
  describeMemory,
  instructionIn,
  removeInstruction,
} from "../channel/instructions.ts";
import { forgetRoutine } from "../triggers/routines/manage.ts";
import type { ChannelCommand } from "./command.ts";
import { routineIn } from "./routines.ts";
import { dropTeam } from "./save.ts";

const NOT_AN_ADMIN =
  "Only an admin can change this channel's standing instructions. Put it in your task instead.";

export const remember: ChannelCommand = {
  name: "remember",
  about: "channel",
  description: "Add a standing instruction for this channel's teams",
  usage: ["remember: TEXT"],
  lead: "remember:",
  fields: [{ name: "text", description: "What they should always keep to", required: true }],
  parseVerbatim: instructionIn,
  adminOnly: () => NOT_AN_ADMIN,
  answer: async ({ host, argument, asker, thread }) => ({
    text: await addInstruction(host, argument, asker, thread),
  }),
};

export const memory: ChannelCommand = {
  name: "memory",
  about: "channel",
  description: "List this channel's standing instructions",
  near: { isHarmless: () => true },
  answer: ({ host, asker: { visitor }, thread = visitor.channel }) =>
    describeMemory(host, { channel: visitor.channel, thread }),
};

export const forget: ChannelCommand = {
  name: "forget",
  about: "channel",
  description: "Remove a standing instruction, a saved team or a routine",
  usage: ["forget 2", "forget team NAME", "forget routine NAME"],
  fields: [
    {
      name: "which",
      description: "Its number in /troupe memory, team NAME, or routine NAME",
      required: true,
    },
  ],
  // `forget the cache` is for the team to read. A wrong number is kept, so that it can be named.
  parse(rest) {
    const team = teamIn(rest);
    if (team) return `team ${team}`;
    if (routineIn(rest) !== undefined) return `routine ${routineIn(rest)}`.trim();
    const number = rest.replace(/^(?:(?:instruction|number|no\.?) ?)?#? ?(?=[-\d])/i, "");
    return /^[-#\d.,\s]*$/.test(number) ? number : undefined;
  },
  adminOnly(argument) {
    if (routineIn(argument) !== undefined) return undefined;
    return teamIn(argument) ? "Only an admin can drop a team of this channel." : NOT_AN_ADMIN;
  },
  async answer({ host, argument, asker, thread = asker.visitor.channel }) {
    const routine = routineIn(argument);
    if (routine !== undefined) return { text: await forgetRoutine(host, routine, asker) };
    const team = teamIn(argument);
    if (team) return { text: await dropTeam(host, team, asker, thread) };
    const address = { channel: asker.visitor.channel, thread };
    return { text: await removeInstruction(host, argument, asker, address) };
  },
};

function teamIn(words: string): string | undefined {
  return /^team[ =]["'`*_“”„‘’«]*(\S+)$/i.exec(words)?.[1];
}
