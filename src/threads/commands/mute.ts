import type { RunCommand } from "./command.ts";

export const mute: RunCommand = {
  name: "mute",
  needsChannel: true,
  about: "run",
  description: "Let only replies to me or to a role wake the team in this thread",
  near: { isHarmless: () => true },
  isSpent: ({ came }) => came("muted"),
  prepare: () => () => [{ type: "muted", muted: true }],
};

export const unmute: RunCommand = {
  name: "unmute",
  needsChannel: true,
  about: "run",
  description: "Let every reply wake the team again",
  near: { isHarmless: () => true },
  isSpent: ({ came }) => came("muted"),
  prepare: () => () => [{ type: "muted", muted: false }],
};
