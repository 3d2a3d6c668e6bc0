import { readDocument } from "../media/documents.ts";
import { documentKind } from "../media/kinds.ts";
import type { ChatPort } from "../ports/chat.ts";
import type { FileContent } from "../team/message.ts";
import { overriding } from "../team/util/overriding.ts";
import type { Workbench, WorkbenchRequest } from "../team/workbench.ts";
import { toolboxWithPlaceholders, WOULD_SHOW_A_SECRET } from "./models-and-tools.ts";
import { Placeholders } from "./placeholders.ts";
import { countHidden, createSecretCheck } from "./redact.ts";

type Redact = (text: string) => string;

interface FilePorts {
  chats: ChatPort[];
  settings: { secrets: string[] };
  redact: Redact;
  openWorkbench(request: WorkbenchRequest): Workbench;
}

/** Hides secrets in the files that people attach, and withholds the team's files that show one. */
export function withoutSecretsInFiles<Ports extends FilePorts>(ports: Ports): Ports {
  const { redact, settings } = ports;
  const showsSecret = createSecretCheck(settings.secrets);
  async function holdsSecret(bytes: Uint8Array): Promise<boolean> {
    if (showsSecret(bytes)) return true;
    const document = await readDocument(bytes);
    return !!document && "text" in document && showsSecret(Buffer.from(document.text));
  }
  const guardChat = (chat: ChatPort): ChatPort =>
    overriding(chat, {
      async download(...request) {
        const bytes = await chat.download(...request);
        // A change could break a document, so `keepAttachment` redacts it once it has been read.
        return documentKind(bytes) ? bytes : redactBytes(bytes, redact);
      },
    });
  function openWorkbench(request: WorkbenchRequest): Workbench {
    const workbench = ports.openWorkbench({
      ...request,
      showsSecret,
      countHidden: (text) => countHidden(text, settings.secrets),
    });
    const placeholders = new Placeholders(request.id, request.blobs, settings.secrets);
    return overriding(toolboxWithPlaceholders(workbench, placeholders, holdsSecret), {
      async readFile(path, signal) {
        const file = await workbench.readFile(path, signal);
        return file && (await holdsSecret(file.bytes)) ? noteInPlaceOf(file) : file;
      },
    });
  }
  return { ...ports, chats: ports.chats.map(guardChat), openWorkbench };
}

function noteInPlaceOf({ name }: FileContent): FileContent {
  const text = `${name} is withheld, because ${WOULD_SHOW_A_SECRET}.\n`;
  return { name: `${name}.withheld.txt`, mediaType: "text/plain", bytes: Buffer.from(text) };
}

export function redactFile(file: FileContent, redact: Redact): FileContent {
  return { ...file, name: redact(file.name), bytes: redactBytes(file.bytes, redact) };
}

/** Gives the very same bytes when they hold no secret. */
function redactBytes(bytes: Uint8Array, redact: Redact): Uint8Array {
  const original = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  // Latin-1 keeps every byte as it is, whatever the file's real encoding.
  let buffer = redactAs("latin1", original, redact);
  if (buffer.includes(0)) {
    // UTF-16 need not begin with a mark, so it is read in both byte orders.
    const even = buffer.length - (buffer.length % 2);
    const swapped = Buffer.from(redactAs("utf16le", buffer.subarray(0, even), redact)).swap16();
    buffer = Buffer.concat([redactAs("utf16le", swapped, redact).swap16(), buffer.subarray(even)]);
  }
  return buffer.equals(original) ? bytes : buffer;
}

function redactAs(encoding: BufferEncoding, buffer: Buffer, redact: Redact): Buffer {
  const text = buffer.toString(encoding);
  const redacted = redact(text);
  return redacted === text ? buffer : Buffer.from(redacted, encoding);
}
