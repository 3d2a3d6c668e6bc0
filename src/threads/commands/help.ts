import type { HintPlace } from "../../delivery/render/how-to.ts";
import type { ChannelCommand, Command } from "./command.ts";

const ABOUT_TASKS = `**Mention me with a task, and a team works on it in the thread.**
Options may lead the task: \`team=NAME\`, \`repo=NAME\`, \`budget=2\`, \`review=@person\`, and for the fix team \`candidates=3\`.

Reply in the thread at any time, and the team reads it. Start with a role's name (\`Bob, why five tests?\`) \
to have that role speak next, or mention me with \`aside …\` to say something that no role sees. \
After the run, mention me with a question or a change.`;

const IN_A_TERMINAL =
  "The team reads each line that you type. Start with a role's name to have that role speak next. **Commands:**";

const ABOUT_THUMBS =
  "React with 👍 or 👎 to an agent's message or the closing one, and I prefer what worked.";

export const help: ChannelCommand = {
  name: "help",
  about: "channel",
  description: "Explain how to work with Troupe",
  near: { phrases: /^(?:help me|commands|usage)$/i, isHarmless: () => true },
  answer: ({ commands, host }) => ({ text: helpText(commands, host.chat) }),
};

export function helpText(commands: Command[], { typed }: HintPlace): string {
  const offered = commands.filter(({ needsChannel }) => !(typed && needsChannel));
  const lines = offered.map(({ name, usage = [name], description }) => {
    const forms = usage.map((form) => `\`${form}\``).join(", ");
    return `- ${forms}: ${description.replace(/^./, (first) => first.toLowerCase())}`;
  });
  if (typed) return [IN_A_TERMINAL, ...lines].join("\n");
  const heading = "**Commands**, after a mention of me or after `/troupe`:";
  return [ABOUT_TASKS, [heading, ...lines].join("\n"), ABOUT_THUMBS].join("\n\n");
}
