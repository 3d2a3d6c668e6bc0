import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { focusComposer, keyOf, lastActedIn, type Place, showLatest } from "./attention.ts";

const NEAR_END = 80;

interface FeedProps {
  place: Place;
  label: string;
  /** Set while there are earlier messages to load. */
  onEarlier?: (() => void) | undefined;
  /** The message that a link has led to. */
  linked?: string | undefined;
  children: ComponentChildren;
}

/** Follows its end as it grows, unless the reader has scrolled up. */
export function Feed({ place, label, onEarlier, linked, children }: FeedProps): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  const lastTop = useRef(0);
  /** The height from the view's top to the end, to keep while earlier messages are put in. */
  const below = useRef<number | undefined>(undefined);
  const acted = lastActedIn.value;
  const [isBehind, setBehind] = useState(false);

  function toEnd(): void {
    frame.current?.scrollTo({ top: frame.current.scrollHeight });
  }

  useLayoutEffect(() => {
    if (!acted || keyOf(acted) !== keyOf(place)) return;
    follows.current = true;
    toEnd();
  }, [acted]);

  useLayoutEffect(() => {
    const message = linked && frame.current?.querySelector(".is-open");
    if (!message) return;
    follows.current = false;
    message.scrollIntoView({ block: "start" });
  }, [linked]);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      const box = frame.current;
      if (box && below.current !== undefined) box.scrollTop = box.scrollHeight - below.current;
      else if (follows.current) toEnd();
      below.current = undefined;
    });
    for (const box of [frame.current, frame.current?.firstElementChild]) {
      if (box) observer.observe(box);
    }
    return () => observer.disconnect();
  }, []);

  function onScroll({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void {
    // Growth also leaves the end out of sight, so only a move upwards counts as leaving it.
    if (scrollHeight - scrollTop - clientHeight < NEAR_END) follows.current = true;
    else if (scrollTop < lastTop.current) follows.current = false;
    lastTop.current = scrollTop;
    setBehind(!follows.current);
  }

  function showEarlier(): void {
    if (frame.current) below.current = frame.current.scrollHeight - frame.current.scrollTop;
    // The button is about to be far above, or gone.
    frame.current?.querySelector<HTMLElement>("article a")?.focus({ preventScroll: true });
    onEarlier?.();
  }

  function jump(): void {
    showLatest(place);
    focusComposer(place);
  }

  return (
    <div class="feed-frame">
      <div class="feed" ref={frame} onScroll={(event) => onScroll(event.currentTarget)}>
        <div class="feed-content" role="log" aria-label={label}>
          {onEarlier && (
            <button type="button" class="button more" onClick={showEarlier}>
              Show earlier messages
            </button>
          )}
          {children}
        </div>
      </div>
      {isBehind && (
        <button type="button" class="button to-end" onClick={jump}>
          Jump to the latest
        </button>
      )}
    </div>
  );
}
