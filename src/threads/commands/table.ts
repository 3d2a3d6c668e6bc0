import type { CommandInfo } from "../../ports/chat.ts";
import { budget } from "./budget.ts";
import type { Command } from "./command.ts";
import { help } from "./help.ts";
import { invite } from "./invite.ts";
import { forget, memory, remember } from "./memory.ts";
import { mute, unmute } from "./mute.ts";
import { log, status } from "./status.ts";
import { finish, resume, stop } from "./steering.ts";
import { defaults, save, teams } from "./teams.ts";
import { approve, changes, refuse } from "./verdicts.ts";

/** Parsing, permissions, buttons, help and the platforms' own lists all come from here. */
export const COMMANDS: Command[] = [
  finish,
  stop,
  resume,
  approve,
  refuse,
  changes,
  status,
  log,
  budget,
  invite,
  mute,
  unmute,
  teams,
  defaults,
  save,
  remember,
  memory,
  forget,
  help,
];

export const TYPED_COMMANDS = COMMANDS.filter((each) => each.about !== "run" || !each.buttonOnly);

/** As plain data, for the adapters. */
export const COMMAND_INFO: CommandInfo[] = TYPED_COMMANDS.map(
  ({ name, description, lead, fields }) => ({ name, description, lead, fields }),
);
