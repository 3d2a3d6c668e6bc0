import type { CommandInfo } from "../../ports/chat.ts";
import type { Command } from "./command.ts";
import * as table from "./table.ts";

/** `help` and the platforms list these first, in this order. The other commands follow by name. */
const LISTED_FIRST = [
  "finish",
  "stop",
  "resume",
  "approve",
  "status",
  "log",
  "budget",
  "invite",
  "mute",
  "unmute",
  "teams",
  "default",
  "save",
  "remember",
  "memory",
  "routine",
  "routines",
  "forget",
];

function positionOf({ name }: Command): number {
  return LISTED_FIRST.includes(name) ? LISTED_FIRST.indexOf(name) : LISTED_FIRST.length;
}

/** Parsing, permissions, buttons, help and the platforms' own lists all come from here. */
export const COMMANDS: Command[] = Object.values(table).sort(
  (a, b) => positionOf(a) - positionOf(b),
);

export const TYPED_COMMANDS = COMMANDS.filter((each) => each.about !== "run" || !each.buttonOnly);

/** As plain data, for the adapters. */
export const COMMAND_INFO: CommandInfo[] = TYPED_COMMANDS.map(
  ({ name, description, lead, fields }) => ({ name, description, lead, fields }),
);
