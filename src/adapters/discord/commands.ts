import {
  type APIApplicationCommandBasicOption,
  type APIApplicationCommandInteractionDataOption,
  ApplicationCommandType,
  InteractionContextType,
  ApplicationCommandOptionType as OptionType,
  type RESTPutAPIApplicationCommandsJSONBody,
  Routes,
} from "discord.js";
import type { CommandField, CommandInfo } from "../../ports/chat.ts";
import { toChatError } from "./errors.ts";
import type { Session } from "./session.ts";

export const COMMAND_NAME = "troupe";

/** Mentions and buttons work without the command, so a failure is only logged. */
export async function registerCommands(session: Session): Promise<void> {
  const { rest, applicationId, logger, commands } = session;
  const body: RESTPutAPIApplicationCommandsJSONBody = [
    {
      type: ApplicationCommandType.ChatInput,
      name: COMMAND_NAME,
      description: "Steer the team",
      contexts: [InteractionContextType.Guild, InteractionContextType.BotDM],
      options: commands.map(({ name, description, fields }) => ({
        type: OptionType.Subcommand,
        name,
        description,
        options: fields?.map(toOption),
      })),
    },
  ];
  try {
    await rest.put(Routes.applicationCommands(applicationId), { body });
  } catch (error) {
    logger.warn(
      { reason: toChatError(error, { action: "register the command" }).message },
      "/troupe could not be registered. Mention the bot with a command instead, or restart to try again.",
    );
  }
}

/** The command as it would be typed after a mention. One string option may hold all of it. */
export function commandText(
  commands: CommandInfo[],
  options: APIApplicationCommandInteractionDataOption[] = [],
  fields: CommandField[] = [],
): string {
  const words = options.map((option) => {
    const isNamed = ({ name }: { name: string }): boolean => name === option.name;
    if (!("value" in option))
      return `${option.name} ${commandText([], option.options, commands.find(isNamed)?.fields)}`;
    const prefix = fields.find(isNamed)?.prefix ?? "";
    const value = String(option.value);
    return value.toLowerCase().startsWith(prefix) ? value : `${prefix}${value}`;
  });
  return words.join(" ").trim();
}

function toOption({
  name,
  description,
  required = false,
}: CommandField): APIApplicationCommandBasicOption {
  return { type: OptionType.String, name, description, required };
}
