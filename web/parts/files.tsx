import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { FileView } from "../../src/console/views.ts";
import { request } from "../data/api.ts";
import { Code } from "../text/code.tsx";
import { formatSize } from "../text/format.ts";
import { Markdown } from "../text/markdown.tsx";
import { Dialog } from "./dialog.tsx";
import { Icon, IconButton } from "./icon.tsx";
import { showFailure } from "./states.tsx";

const PICTURE = /\.(png|jpe?g|gif|webp)$/i;
const LARGEST_PREVIEW = 500_000;
const DOWNLOAD_MS = 60_000;

/** The server sets the content type: a plain image type, or one that browsers only download. */
async function fetchFile(path: string): Promise<Blob> {
  return (await request(path)).blob();
}

async function download({ name, path }: FileView): Promise<void> {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await fetchFile(path));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_MS);
}

async function readText({ size, path }: FileView): Promise<string | undefined> {
  if (size > LARGEST_PREVIEW) return undefined;
  return (await (await request(`${path}?as=text`)).json()).text;
}

function usePicture({ name, path }: FileView): string | undefined {
  const [address, setAddress] = useState<string>();
  useEffect(() => {
    if (!PICTURE.test(name)) return undefined;
    const made = fetchFile(path).then(
      (blob) => (blob.type.startsWith("image/") ? URL.createObjectURL(blob) : undefined),
      // It is still offered as a file, and opening that says what is wrong.
      () => undefined,
    );
    void made.then(setAddress);
    return () => void made.then((each) => each && URL.revokeObjectURL(each));
  }, [name, path]);
  return address;
}

function Attachment({ file }: { file: FileView }): VNode {
  const picture = usePicture(file);
  const [preview, setPreview] = useState<VNode>();
  async function open(): Promise<void> {
    if (picture) return setPreview(<img src={picture} alt={file.name} />);
    const text = await readText(file);
    if (text === undefined) return download(file);
    const isProse = /\.md$/i.test(file.name);
    setPreview(isProse ? <Markdown text={text} /> : <Code text={text} label={file.name} />);
  }
  return (
    <li class="file">
      <button type="button" class="file-open" onClick={() => open().catch(showFailure)}>
        {picture && <img src={picture} alt="" />}
        <span class="file-line">
          <Icon name="file" />
          <span class="file-name">{file.name}</span>
          <span class="muted">{formatSize(file.size)}</span>
        </span>
      </button>
      <IconButton
        icon="download"
        label={`Download ${file.name}`}
        onClick={() => download(file).catch(showFailure)}
      />
      {preview && (
        <Dialog wide title={file.name} onClose={() => setPreview(undefined)}>
          {preview}
        </Dialog>
      )}
    </li>
  );
}

export function Files({ files }: { files: FileView[] }): VNode | null {
  if (files.length === 0) return null;
  return (
    <ul class="files">
      {files.map((file) => (
        <Attachment key={file.path} file={file} />
      ))}
    </ul>
  );
}
