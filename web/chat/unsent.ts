import { type Signal, signal } from "@preact/signals";
import { storedSignal } from "../data/signal.ts";
import { type StoredFiles, storedFiles } from "../data/stored-files.ts";

/** What has been written in one place and not sent. It outlives the screen and the page. */
export interface Unsent {
  /** Empty until something is typed. */
  text: Signal<string>;
  files: StoredFiles;
  /** The last try that got no answer. The server may have stored it all the same. */
  lastTry: Signal<string>;
  isSending: Signal<boolean>;
  failure: Signal<string>;
}

const known = new Map<string, Unsent>();

export function unsentAt(key: string): Unsent {
  const unsent = known.get(key) ?? {
    text: storedSignal(`unsent.${key}`),
    files: storedFiles(`unsent.${key}`),
    lastTry: storedSignal(`tried.${key}`),
    isSending: signal(false),
    failure: signal(""),
  };
  known.set(key, unsent);
  return unsent;
}

const edits = new Map<string, Signal<string>>();

/** An edit of a message that has been typed and not saved. */
export function editOf({ id }: { id: string }): Signal<string> {
  const edit = edits.get(id) ?? storedSignal(`edit.${id}`);
  edits.set(id, edit);
  return edit;
}
