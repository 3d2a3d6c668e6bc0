/** An attachment's bytes as text. */
export function decode(bytes: Uint8Array): string {
  const mark = Buffer.from(bytes.subarray(0, 2)).toString("hex");
  if (mark === "fffe") return new TextDecoder("utf-16le").decode(bytes);
  if (mark === "feff") return new TextDecoder("utf-16be").decode(bytes);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

/** With no padding, and plain line breaks. */
export function normalised(decoded: string): string {
  return decoded.toWellFormed().replace(/\0+/g, "").replace(/\r\n?/g, "\n");
}
