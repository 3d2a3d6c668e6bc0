import { setTimeout as sleep } from "node:timers/promises";
import {
  type APIChatInputApplicationCommandInteraction,
  type APIInteraction,
  type APIMessageComponentInteraction,
  InteractionResponseType,
  InteractionType,
  MessageFlags,
  Routes,
} from "discord.js";
import type { IncomingClick, IncomingCommand, PrivateReply } from "../../ports/chat.ts";
import { splitMarkdown } from "../markdown/split.ts";
import { COMMAND_NAME, commandText } from "./commands.ts";
import { attempt, Code, hasCode, toChatError } from "./errors.ts";
import { originOf, readText, toPerson } from "./incoming.ts";
import { buttonRows, MAX_LENGTH, NOBODY } from "./payload.ts";
import type { Place } from "./places.ts";
import { render } from "./render.ts";
import type { Session } from "./session.ts";

export type Interaction =
  APIChatInputApplicationCommandInteraction | APIMessageComponentInteraction;

/** `taken` by another process. A `late` one is still carried out, but can get no answer. */
type Claim = "ours" | "taken" | "late";

const ANSWER_WITHIN_MS = 3000;
const ANSWERING = { action: "answer a command or a click" };

export function isOurs(interaction: APIInteraction): interaction is Interaction {
  if (interaction.type === InteractionType.MessageComponent) return true;
  const isCommand = interaction.type === InteractionType.ApplicationCommand;
  return isCommand && interaction.data.name === COMMAND_NAME;
}

export async function readInteraction(
  session: Session,
  place: Place,
  interaction: Interaction,
): Promise<IncomingClick | IncomingCommand> {
  const { id, member } = interaction;
  const user = member?.user ?? interaction.user;
  if (!user) throw new Error("Discord sent an interaction from nobody.");
  const common = {
    id,
    channel: place.channel,
    author: toPerson({ ...user, member }),
    origin: originOf(place, member),
    direct: place.kind === "direct",
  };
  if (interaction.type === InteractionType.MessageComponent) {
    return { kind: "click", ...common, value: interaction.data.custom_id };
  }
  const { options, resolved } = interaction.data;
  const text = commandText(session.commands, options);
  return {
    kind: "command",
    ...common,
    ...(place.kind === "channel" ? {} : { thread: place.id }),
    ...(await readText(session, place, text, Object.values(resolved?.users ?? {}))),
  };
}

/** Never rejects. In doubt this process takes it: storing it twice is harmless, and dropping it is not. */
export function claim(session: Session, interaction: Interaction): Promise<Claim> {
  const unanswered = sleep<Claim>(ANSWER_WITHIN_MS, "ours", { ref: false });
  return Promise.race([acknowledge(session, interaction), unanswered]);
}

/** Defers the answer. A command shows its sender that the bot is thinking; a click shows nothing. */
async function acknowledge({ rest, logger }: Session, interaction: Interaction): Promise<Claim> {
  const body =
    interaction.type === InteractionType.MessageComponent
      ? { type: InteractionResponseType.DeferredMessageUpdate }
      : {
          type: InteractionResponseType.DeferredChannelMessageWithSource,
          data: { flags: MessageFlags.Ephemeral },
        };
  const route = Routes.interactionCallback(interaction.id, interaction.token);
  try {
    await rest.post(route, { body, auth: false });
    return "ours";
  } catch (error) {
    if (hasCode(error, Code.alreadyAnswered)) return "taken";
    logger.warn({}, toChatError(error, ANSWERING).message);
    return hasCode(error, Code.unknownInteraction) ? "late" : "ours";
  }
}

export async function answer(
  { rest }: Session,
  interaction: Interaction,
  reply: PrivateReply | undefined,
): Promise<void> {
  const { application_id: applicationId, token } = interaction;
  const texts = splitMarkdown(render(reply?.text ?? ""), MAX_LENGTH);
  if (texts.length === 0 && reply?.buttons?.length) texts.push("");
  const bodies = texts.map((content, index) => ({
    content,
    components: buttonRows(index === texts.length - 1 ? reply?.buttons : []),
    allowed_mentions: NOBODY,
    flags: MessageFlags.Ephemeral | MessageFlags.SuppressEmbeds,
  }));

  await attempt(ANSWERING, async () => {
    // After a click the "original" is the clicked message, which must stay as it is.
    if (interaction.type === InteractionType.ApplicationCommand) {
      const thinking = Routes.webhookMessage(applicationId, token, "@original");
      const first = bodies.shift();
      const body = first && { ...first, flags: MessageFlags.SuppressEmbeds };
      if (body) await rest.patch(thinking, { body, auth: false });
      else await rest.delete(thinking, { auth: false });
    }
    for (const body of bodies) {
      await rest.post(Routes.webhook(applicationId, token), { body, auth: false });
    }
  });
}
