import { effect, type Signal, signal } from "@preact/signals";

/** Kept in the browser's storage, or for this visit only where that is forbidden. */
export function storedSignal(name: string): Signal<string> {
  const key = `troupe.${name}`;
  const stored = signal("");
  try {
    stored.value = localStorage.getItem(key) ?? "";
    effect(() => localStorage.setItem(key, stored.value));
  } catch {}
  return stored;
}
