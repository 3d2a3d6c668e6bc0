import type { RefObject, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { IconButton } from "../parts/icon.tsx";

/** Gives the files to attach, and lets the browser paste the text unless that only names them. */
export function filesPasted(event: ClipboardEvent): File[] {
  const text = event.clipboardData?.getData("text/plain").trim() ?? "";
  const files = [...(event.clipboardData?.files ?? [])];
  const isNames = text
    .split(/[\r\n]+/)
    .every((line) => files.some(({ name }) => line.endsWith(name)));
  // A spreadsheet or a word processor adds a picture of the text that was copied.
  if (text && !isNames) return files.filter(({ type }) => !type.startsWith("image/"));
  if (files.length > 0) event.preventDefault();
  return files;
}

/** Anywhere in the element's pane, since the browser would open a file that misses its target. */
export function useDrop(
  inside: RefObject<HTMLElement | null>,
  attach: (files: File[]) => void,
): void {
  useEffect(() => {
    const pane = inside.current?.closest<HTMLElement>(".pane");
    const done = new AbortController();
    function take(event: DragEvent): void {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "drop") attach([...event.dataTransfer.files]);
    }
    pane?.addEventListener("dragover", take, { signal: done.signal });
    pane?.addEventListener("drop", take, { signal: done.signal });
    return () => done.abort();
  }, []);
}

export function Chosen({ files, onRemove }: { files: File[]; onRemove(file: File): void }): VNode {
  return (
    <ul class="chosen-files" aria-label="Attached files">
      {files.map((file) => (
        <li>
          <span>{file.name}</span>
          <IconButton icon="close" label={`Remove ${file.name}`} onClick={() => onRemove(file)} />
        </li>
      ))}
    </ul>
  );
}
