/** Finds what a message shows besides its `content`. Texts are in Discord's markup. */
import {
  type APIAttachment,
  type APIEmbed,
  type APIMessage,
  type APIMessageSnapshotFields,
  type APIMessageTopLevelComponent,
  type APIPollMedia,
  ComponentType,
  MessageFlags,
} from "discord.js";
import type { Quoted } from "../../ports/chat.ts";

/** An attachment, or a picture in an embed or a component. */
export type Stored = Pick<APIAttachment, "id" | "url" | "filename" | "size" | "content_type">;

/** What a message holds besides text, gathered while it is read. */
interface Extras {
  files: Stored[];
  unread: string[];
}

interface Media {
  url?: string;
  proxy_url?: string;
  content_type?: string | null;
}

/** The fields that we read of every kind of component. */
interface Component {
  type: ComponentType;
  content?: string;
  label?: string;
  url?: string;
  placeholder?: string;
  description?: string | null;
  options?: { label: string }[];
  components?: Component[];
  accessory?: Component;
  items?: { media: Media; description?: string | null }[];
  media?: Media;
  file?: Media;
}

type Content = APIMessageSnapshotFields & Pick<APIMessage, "poll" | "activity">;

export function lines(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n");
}

export function shownBeside(message: APIMessage): Extras & { quoted: Quoted[] } {
  const extras: Extras = { files: [], unread: [] };
  const own = partsOf(message, extras);
  const forwards = (message.message_snapshots ?? []).map(({ message: forward }) => ({
    source: "a forwarded message",
    text: lines(forward.content, ...partsOf(forward, extras).map(({ text }) => text)),
  }));
  return { quoted: [...own, ...forwards].filter(({ text }) => text), ...extras };
}

function partsOf(message: Content, extras: Extras): Quoted[] {
  const { attachments = [], components = [], sticker_items = [], poll, flags = 0 } = message;
  const embeds = flags & MessageFlags.SuppressEmbeds ? [] : (message.embeds ?? []);
  if (flags & MessageFlags.IsVoiceMessage)
    extras.unread.push("a voice message: Discord gives no transcript of it");
  else extras.files.push(...attachments);
  if (message.activity) extras.unread.push("an invitation to an activity: it has no text");
  const choice = ({ emoji, text }: APIPollMedia): string =>
    [emoji?.name, text].filter(Boolean).join(" ");
  const answers = poll?.answers.map(({ answer_id, poll_media }) => {
    const votes = poll.results?.answer_counts.find(({ id }) => id === answer_id)?.count;
    return `- ${choice(poll_media)}${votes ? ` (votes: ${votes})` : ""}`;
  });
  const rest = lines(
    readComponents(components, extras),
    poll && lines(`Poll: ${choice(poll.question)}`, ...(answers ?? [])),
    ...sticker_items.map(({ name }) => `Sticker: ${name}`),
    ...attachments.map(({ filename, description }) => description && `${filename}: ${description}`),
  );
  return [
    { source: "the rest of this message", text: rest },
    ...embeds.map((embed) => ({
      source: embed.url ? `the preview of ${embed.url}` : "an embed",
      text: readEmbed(embed, extras),
    })),
  ];
}

function linked(url: string | undefined, label: string | undefined): string | undefined {
  return url && label ? `[${label}](${url})` : label;
}

function readEmbed(embed: APIEmbed, extras: Extras): string {
  const { type = "rich", author, fields = [], image, thumbnail } = embed;
  // A page's picture is there to decorate its link. A link to a picture has it as the thumbnail.
  const kind: string = type;
  const picture = kind === "image" ? (image ?? thumbnail) : kind === "rich" && image;
  if (picture) addFile(picture, extras);
  if (embed.video) extras.unread.push("a video: only its title and description are read");
  const { components } = embed as { components?: Component[] };
  return lines(
    embed.provider?.name,
    linked(author?.url, author?.name),
    linked(embed.url, embed.title),
    embed.description,
    ...fields.map(({ name, value }) => `${name}: ${value}`),
    readComponents(components, extras),
    embed.footer?.text,
    embed.timestamp,
  );
}

function readComponents(
  components: (Component | APIMessageTopLevelComponent)[] = [],
  extras: Extras,
): string {
  return lines(...components.map((each) => readComponent(each as Component, extras)));
}

function readComponent(component: Component, extras: Extras): string {
  const { type, label, accessory, options, items = [], components = [] } = component;
  if (!(type in ComponentType) || type === ComponentType.ContentInventoryEntry)
    extras.unread.push(`a component of the kind ${type}: I do not know that kind`);
  for (const media of [component.media, component.file, ...items.map((item) => item.media)]) {
    if (media) addFile(media, extras);
  }
  return lines(
    component.content,
    label && (type === ComponentType.Button ? `Button: ${linked(component.url, label)}` : label),
    component.placeholder,
    options && `Choices: ${options.map((option) => option.label).join(", ")}`,
    component.description,
    ...items.map((item) => item.description),
    readComponents(accessory ? [...components, accessory] : components, extras),
  );
}

/** Discord keeps a copy of a picture from elsewhere, and only its own hosts are ever fetched from. */
function addFile({ url = "", proxy_url, content_type }: Media, extras: Extras): void {
  const [path = ""] = url.split("?");
  const filename = path.split("/").at(-1) || "image";
  const isListed = extras.files.some(
    (file) => file.url.split("?")[0] === path || url === `attachment://${file.filename}`,
  );
  if (isListed) return;
  const mediaType = content_type ?? undefined;
  extras.files.push({
    id: path,
    url: proxy_url ?? url,
    filename,
    size: 0,
    content_type: mediaType,
  });
}
