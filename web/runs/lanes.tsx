import type { VNode } from "preact";
import type { RunView, Step } from "../../src/console/views.ts";
import { Avatar, type Cast, hueOf, SUPERVISOR } from "../parts/cast.tsx";

const LONGEST_GAP_S = 60;
const PIXELS_PER_POINT = 5;
const PEOPLE = { name: "People", profile: "", emoji: "💬" };

export function speakerOf(cast: Cast, { lane }: Step): Cast[number] {
  if (lane === undefined) return PEOPLE;
  return cast.find(({ name }) => name === lane) ?? SUPERVISOR;
}

/** Where each event stands, from 0 to 1. Long waits are shortened, or an hour's would hide the rest. */
function placesOf(steps: Step[]): Map<number, number> {
  const points = steps.flatMap((step) => (step.end ? [step, step.end] : [step]));
  points.sort((a, b) => a.seq - b.seq);
  let total = 0;
  const reached = points.map(({ seq, at }, index) => {
    const seconds = Math.max(0, at - (points[index - 1]?.at ?? at)) / 1000;
    if (index > 0) total += 1 + 2 * Math.sqrt(Math.min(LONGEST_GAP_S, seconds));
    return { seq, distance: total };
  });
  const room = total + (steps.some(({ state }) => state === "running") ? 4 : 0.01);
  return new Map(reached.map(({ seq, distance }) => [seq, distance / room]));
}

export function Lanes({ run, onPick }: { run: RunView; onPick(seq: number): void }): VNode {
  const places = placesOf(run.steps);
  const earlier = run.lanes.slice(run.cast.length);
  const mark = (step: Step): VNode => {
    const start = places.get(step.seq) ?? 0;
    const end = step.state === "running" ? 1 : (places.get(step.end?.seq ?? step.seq) ?? start);
    const label = [step.title, step.summary].filter(Boolean).join(": ");
    return (
      <i
        key={step.seq}
        data-seq={step.seq}
        class={`mark is-${step.kind} ${step.state ?? ""}`}
        style={{ left: `${start * 100}%`, width: `${(end - start) * 100}%` }}
        title={label}
      />
    );
  };
  /** A mark is too small for a finger, so a press anywhere in a lane picks the nearest. */
  function pick({ clientX, currentTarget, target }: MouseEvent): void {
    const marks = [...(currentTarget as HTMLElement).querySelectorAll("i")].map((element) => {
      const { left, right } = element.getBoundingClientRect();
      const distance = element === target ? -1 : Math.max(0, left - clientX, clientX - right);
      return { seq: Number(element.dataset.seq), distance };
    });
    const [nearest] = marks.sort((a, b) => a.distance - b.distance);
    if (nearest) onPick(nearest.seq);
  }
  return (
    <>
      <div class="lanes">
        <div style={{ minWidth: `${60 + places.size * PIXELS_PER_POINT}px` }}>
          {[PEOPLE, SUPERVISOR, ...earlier, ...run.lanes.slice(0, run.cast.length)].map(
            (speaker) => (
              <div key={speaker.name} class={`lane ${hueOf(run.lanes, speaker.name)}`}>
                <span class="lane-name" title={speaker.name}>
                  <Avatar {...speaker} hue={hueOf(run.lanes, speaker.name)} />
                  <span>{speaker.name}</span>
                </span>
                {/* Keyboard users reach the same steps through the list below. */}
                <button
                  type="button"
                  class="lane-track"
                  tabIndex={-1}
                  aria-hidden="true"
                  onClick={pick}
                >
                  {run.steps.filter((step) => speakerOf(run.lanes, step) === speaker).map(mark)}
                </button>
              </div>
            ),
          )}
        </div>
      </div>
      <p class="legend hue-none">
        <span>
          <i class="mark is-call" /> Model call
        </span>
        <span>
          <i class="mark is-tool" /> Tool call
        </span>
        <span>
          <i class="mark is-message" /> Message
        </span>
        <span>
          <i class="mark is-route" /> Decision
        </span>
        <span>Long waits are shortened</span>
      </p>
    </>
  );
}
