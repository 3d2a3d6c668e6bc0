import type { Message, StoredFile } from "./message.ts";
import type { Image, Model, ModelMessage } from "./model.ts";
import { paragraphs } from "./text/text.ts";
import type { BlobStore } from "./workbench.ts";

export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** The least that the providers accept, once encoded. */
const MAX_IMAGE_BYTES = 3_750_000;

export const UNSEEN_IMAGE = "[An image is attached here, which you cannot see.]";
const ERASED_IMAGE = "[An image was here, and has been deleted.]";

/** An image without its bytes, as the log holds it. `withImagesLoaded` adds them. */
export function referenceTo({ key, mediaType = "" }: Pick<StoredFile, "key" | "mediaType">): Image {
  return { mediaType, base64: "", key };
}

export function isSentAsItIs({ mediaType = "", size, text, unread }: StoredFile): boolean {
  return IMAGE_TYPES.includes(mediaType) && size <= MAX_IMAGE_BYTES && !text && !unread;
}

/** What a person attached. A colleague's files are in the workspace, for a role that wants to look. */
export function attachedImages({ person, files = [] }: Message): Image[] {
  if (!person) return [];
  return files.flatMap((file) => file.scaled ?? (isSentAsItIs(file) ? file : [])).map(referenceTo);
}

export function imagesIn(turn: ModelMessage): Image[] {
  return (turn.role !== "assistant" && turn.images) || [];
}

/** The turn with a note in place of its images. */
export function withoutImages(turn: ModelMessage, note: string): ModelMessage {
  if (turn.role === "assistant" || !turn.images?.length) return turn;
  const { images: _images, ...rest } = turn;
  return { ...rest, text: paragraphs(turn.text, note) };
}

export async function withImagesLoaded(
  turn: ModelMessage,
  model: Model,
  blobs: BlobStore,
): Promise<ModelMessage> {
  if (turn.role === "assistant" || !turn.images?.length) return turn;
  if (!model.vision) return withoutImages(turn, UNSEEN_IMAGE);
  const images: Image[] = [];
  for (const image of turn.images) {
    const bytes = await blobs.get(image.key ?? "");
    if (bytes) images.push({ ...image, base64: Buffer.from(bytes).toString("base64") });
  }
  if (images.length === turn.images.length) return { ...turn, images };
  return { ...withoutImages(turn, ERASED_IMAGE), ...(images.length > 0 && { images }) };
}
