import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { formatDuration } from "../text/format.ts";

const TICK_MS = 1000;

/** Counts by itself, since a call that hangs sends no event. */
export function Elapsed({ since }: { since: number }): VNode {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), TICK_MS);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(0, Math.floor((now - since) / 1000));
  return <span role="timer">{seconds < 60 ? `${seconds} s` : formatDuration(now - since)}</span>;
}
