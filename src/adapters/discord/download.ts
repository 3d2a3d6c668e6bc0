import { type APIMessage, type REST, Routes } from "discord.js";
import { z } from "zod";
import { ChatError, type RemoteFile } from "../../ports/chat.ts";
import { readAtMost, tooLarge } from "../shared/read-file.ts";
import { attempt } from "./errors.ts";
import { type Stored, shownBeside } from "./shown.ts";

const CDN_ORIGINS = [
  "https://cdn.discordapp.com",
  "https://media.discordapp.net",
  "https://images-ext-1.discordapp.net",
  "https://images-ext-2.discordapp.net",
];
const EXPIRED = [403, 404, 410];

/** An attachment's address expires, so its message is remembered too, to ask for a new one. */
const Source = z.object({
  url: z.string(),
  channel: z.string(),
  message: z.string(),
  id: z.string(),
});

export function remoteFile(message: APIMessage, attachment: Stored): RemoteFile {
  const { id, url, filename, size, content_type: mediaType } = attachment;
  const source: z.infer<typeof Source> = {
    url,
    channel: message.channel_id,
    message: message.id,
    id,
  };
  return {
    name: filename,
    size,
    ...(mediaType ? { mediaType } : {}),
    source: JSON.stringify(source),
  };
}

export function download(
  rest: REST,
  file: RemoteFile,
  maxBytes: number,
  signal: AbortSignal,
): Promise<Uint8Array> {
  const get = (url: string): Promise<Response> => {
    const origins = [...CDN_ORIGINS, new URL(rest.options.api).origin];
    if (!URL.canParse(url) || !origins.includes(new URL(url).origin)) throw notOnDiscord(file);
    // A redirect could lead to any host.
    return fetch(url, { signal, redirect: "manual" });
  };

  return attempt({ action: `download ${file.name}` }, async () => {
    if (file.size > maxBytes) throw tooLarge(file, maxBytes);
    const source = readSource(file);
    let response = await get(source.url);
    if (EXPIRED.includes(response.status)) {
      await response.body?.cancel();
      const route = Routes.channelMessage(source.channel, source.message);
      const message = (await rest.get(route, { signal })) as APIMessage;
      const fresh = shownBeside(message).files.find(({ id }) => id === source.id);
      if (!fresh) throw new ChatError("gone", `${file.name} has been removed from its message.`);
      response = await get(fresh.url);
    }
    if (!response.ok) {
      await response.body?.cancel();
      const fault = response.status >= 500 || response.status === 429 ? "busy" : "gone";
      throw new ChatError(
        fault,
        `Discord answered ${response.status} for ${file.name}. Attach it again.`,
      );
    }
    return readAtMost(response, file, maxBytes);
  });
}

function readSource(file: RemoteFile): z.infer<typeof Source> {
  try {
    return Source.parse(JSON.parse(file.source));
  } catch {
    throw notOnDiscord(file);
  }
}

function notOnDiscord(file: RemoteFile): ChatError {
  return new ChatError(
    "rejected",
    `${file.name} is not on Discord's own hosts, so it was not fetched.`,
  );
}
