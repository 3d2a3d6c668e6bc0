import { signal } from "@preact/signals";
import { unlockWith } from "./api.ts";

/** The parts of the address after `#/`. */
export const route = signal<string[]>([]);

/** What follows its `?`. */
export const query = signal(new URLSearchParams());

export function linkTo(...parts: (string | number)[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

export function goTo(...parts: (string | number)[]): void {
  location.hash = linkTo(...parts);
}

/** An empty value is left out. It adds nothing to the history, which typing would fill. */
export function changeQuery(name: string, value: string): void {
  const next = new URLSearchParams(query.value);
  if (value) next.set(name, value);
  else next.delete(name);
  query.value = next;
  history.replaceState(null, "", linkTo(...route.value) + (next.size > 0 ? `?${next}` : ""));
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function readAddress(): void {
  if (location.hash.startsWith("#token=")) {
    unlockWith(location.hash);
    history.replaceState(null, "", linkTo());
  }
  const [path = "", ...rest] = location.hash.split("?");
  query.value = new URLSearchParams(rest.join("?"));
  route.value = path.split("/").slice(1).filter(Boolean).map(decoded);
}

export function followAddress(): void {
  readAddress();
  addEventListener("hashchange", readAddress);
}
