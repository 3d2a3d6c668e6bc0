import { signal } from "@preact/signals";
import { unlockWith } from "./api.ts";

/** The parts of the address after `#/`. */
export const route = signal<string[]>([]);

export function linkTo(...parts: (string | number)[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

export function goTo(...parts: (string | number)[]): void {
  location.hash = linkTo(...parts);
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
  route.value = location.hash.split("/").slice(1).filter(Boolean).map(decoded);
}

export function followAddress(): void {
  readAddress();
  addEventListener("hashchange", readAddress);
}
