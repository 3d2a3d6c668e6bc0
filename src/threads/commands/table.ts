/** Every command. To add one, write a file that exports a `Command`, and export it here. */

export { budget } from "./budget.ts";
export { follow, unfollow } from "./follow.ts";
export { help } from "./help.ts";
export { invite } from "./invite.ts";
export { forget, memory, remember } from "./memory.ts";
export { mute, unmute } from "./mute.ts";
export { routine, routines } from "./routines.ts";
export { save } from "./save.ts";
export { log, status } from "./status.ts";
export { finish, resume, stop } from "./steering.ts";
export { defaults, teams } from "./teams.ts";
export { approve, changes, refuse } from "./verdicts.ts";
