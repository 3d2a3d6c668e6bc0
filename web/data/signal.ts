import { type Signal, signal } from "@preact/signals";

/** What the browser has not stored, or not yet. The page asks before it is closed on any of it. */
export const unsaved = new Set<unknown>();

addEventListener("beforeunload", (event) => {
  if (unsaved.size > 0) event.preventDefault();
});

/** Shared by the browser's tabs through its storage, or for this visit only where that is forbidden or full. */
export function storedSignal(name: string): Signal<string> {
  const key = `troupe.${name}`;
  const stored = signal("");
  try {
    stored.value = localStorage.getItem(key) ?? "";
  } catch {}
  let written = stored.peek();
  stored.subscribe((value) => {
    unsaved.delete(key);
    if (value === written) return;
    try {
      if (value) localStorage.setItem(key, value);
      else localStorage.removeItem(key);
      written = value;
    } catch {
      if (value) unsaved.add(key);
    }
  });
  addEventListener("storage", (event) => {
    if (event.key !== key) return;
    written = event.newValue ?? "";
    stored.value = written;
  });
  return stored;
}
