import type { VNode } from "preact";
import type { RunSummary } from "../../src/console/views.ts";
import { capitalised } from "../text/format.ts";

export type Cast = RunSummary["cast"];

export const SUPERVISOR = { name: "Supervisor", profile: "", emoji: "🧭" };
const HUES = 8;

/** The class that gives a role its colour. The supervisor and people have none of their own. */
export function hueOf(cast: Cast, name: string | undefined): string {
  const place = cast.findIndex((role) => role.name === name);
  return place < 0 ? "hue-none" : `hue-${place % HUES}`;
}

interface AvatarProps {
  name: string;
  emoji?: string | undefined;
  hue?: string;
}

export function Avatar({ name, emoji, hue = "hue-none" }: AvatarProps): VNode {
  return (
    <span class={`avatar ${hue}`} aria-hidden="true">
      {emoji ?? [...name][0]?.toUpperCase()}
    </span>
  );
}

export function Faces({ cast }: { cast: Cast }): VNode {
  const names = cast.map(({ name }) => name).join(", ");
  return (
    <span class="faces" title={names}>
      {cast.slice(0, 5).map(({ name, emoji }) => (
        <Avatar key={name} name={name} emoji={emoji} hue={hueOf(cast, name)} />
      ))}
    </span>
  );
}

export function Status({ run }: { run: RunSummary }): VNode {
  if (run.waitsFor)
    return (
      <span class="status waiting" title={`Waiting for ${run.waitsFor}`}>
        Outage
      </span>
    );
  const status = run.hasFailed ? "failed" : run.status;
  return (
    <span class={`status ${status}`}>
      {capitalised(run.isInterrupted ? "interrupted" : status)}
    </span>
  );
}
