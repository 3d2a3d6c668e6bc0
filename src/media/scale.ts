import sharp from "sharp";
import { MAX_IMAGE_BYTES, MAX_IMAGE_SIDE, Unreadable } from "./protocol.ts";

const MAX_MEGAPIXELS = 250;

/** Upright, and as a PNG where that is small enough, since it keeps small print sharp. */
export async function scale(bytes: Uint8Array): Promise<Uint8Array> {
  const image = sharp(bytes, { autoOrient: true, failOn: "error", limitInputPixels: false });
  const { width, height, compression } = await image.metadata().catch(() => {
    throw new Unreadable("it is damaged, or in a format that is not read. Send it as JPEG or PNG.");
  });
  if (compression === "hevc") throw new Unreadable("it is in HEIC format. Send it as JPEG or PNG.");
  if (width * height > MAX_MEGAPIXELS * 1e6) {
    throw new Unreadable(`it has more than ${MAX_MEGAPIXELS} million pixels.`);
  }
  for (let side = MAX_IMAGE_SIDE; ; side = Math.round(side * 0.75)) {
    image.resize(side, side, { fit: "inside", withoutEnlargement: true });
    const png = await image.png().toBuffer();
    if (png.length <= MAX_IMAGE_BYTES) return png;
    const jpeg = await sharp(png).flatten({ background: "white" }).jpeg({ quality: 85 }).toBuffer();
    if (jpeg.length <= MAX_IMAGE_BYTES) return jpeg;
  }
}
