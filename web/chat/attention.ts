/** Where the focus and the scroll position go after a person has acted. */
import { signal } from "@preact/signals";

export interface Place {
  channel: string;
  thread?: string | undefined;
}

export function keyOf({ channel, thread = "" }: Place): string {
  return `${channel}/${thread}`;
}

/** A new object each time, so that its feed goes to the end, where the answer will show. */
export const lastActedIn = signal<Place | undefined>(undefined);

export function showLatest(place: Place): void {
  lastActedIn.value = { ...place };
}

export function composerId(place: Place): string {
  return `composer-${keyOf(place)}`;
}

/** On a touch screen the keyboard would cover what there is to read, so there it takes `mustType`. */
export function focusComposer(place: Place, { mustType = false } = {}): void {
  if (mustType || !matchMedia("(pointer: coarse)").matches)
    document.getElementById(composerId(place))?.focus();
}
