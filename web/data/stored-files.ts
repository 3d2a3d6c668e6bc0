import { type Signal, signal } from "@preact/signals";
import { unsaved } from "./signal.ts";

const FILES = "files";

let database: Promise<IDBDatabase> | undefined;

function openDatabase(): Promise<IDBDatabase> {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("troupe");
    opening.onupgradeneeded = () => opening.result.createObjectStore(FILES);
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(opening.error);
  });
}

async function transact<T>(work: (store: IDBObjectStore) => IDBRequest<T>): Promise<T> {
  database ??= openDatabase();
  const transaction = (await database).transaction(FILES, "readwrite");
  const request = work(transaction.objectStore(FILES));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

export interface StoredFiles {
  list: Signal<File[]>;
  /** Resolves once the list has what an earlier visit left. */
  loaded: Promise<void>;
  change(how: (files: File[]) => File[]): Promise<void>;
}

/** Like `storedSignal`, for files, which only IndexedDB can hold. */
export function storedFiles(name: string): StoredFiles {
  const list = signal<File[]>([]);
  const tabs = new BroadcastChannel(`troupe.${name}`);
  async function load(): Promise<void> {
    list.value = (await transact((store) => store.get(name)).catch(() => undefined)) ?? [];
  }
  tabs.onmessage = load;
  const loaded = load();

  async function change(how: (files: File[]) => File[]): Promise<void> {
    await loaded;
    const files = how(list.value);
    unsaved.delete(list.value);
    list.value = files;
    if (files.length > 0) unsaved.add(files);
    try {
      await transact<unknown>(
        (store) => (files.length > 0 ? store.put(files, name) : store.delete(name)) as IDBRequest,
      );
      unsaved.delete(files);
      tabs.postMessage("changed");
    } catch {
      // They stay in `unsaved`, and can still be sent.
    }
  }
  return { list, loaded, change };
}
