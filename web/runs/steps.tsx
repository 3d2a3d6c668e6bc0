import type { VNode } from "preact";
import type { RunView, Step } from "../../src/console/views.ts";
import { Avatar, hueOf } from "../parts/cast.tsx";
import { Elapsed } from "../parts/elapsed.tsx";
import { Icon, type IconName } from "../parts/icon.tsx";
import { formatDuration } from "../text/format.ts";
import { speakerOf } from "./lanes.tsx";
import { Detail } from "./step-detail.tsx";

const ICONS: Record<Step["kind"], IconName> = {
  route: "route",
  call: "model",
  tool: "tool",
  message: "message",
  question: "question",
  note: "note",
};
const STATES = { running: "running", failed: "failed", lost: "cut short" };

interface StepsProps {
  run: RunView;
  open: ReadonlySet<number>;
  onToggle(seq: number): void;
}

function Line({ step }: { step: Step }): VNode {
  const { kind, title, summary, state, end, at, spend, byModel } = step;
  const figures = [end && formatDuration(end.at - at), spend].filter(Boolean);
  return (
    <>
      <Icon name={ICONS[kind]} />
      <span class="step-text">
        <strong>{title}</strong> <span>{summary}</span>
      </span>
      {kind === "route" && <span class="tag">{byModel ? "by the model" : "by rule"}</span>}
      {state && (
        <span class={`tag ${state}`}>
          {STATES[state]} {state === "running" && <Elapsed since={at} />}
        </span>
      )}
      {figures.length > 0 && <small>{figures.join(" · ")}</small>}
    </>
  );
}

/** Steps that follow each other in one lane stand under one name. */
function groupsOf(steps: Step[]): [Step, ...Step[]][] {
  const groups: [Step, ...Step[]][] = [];
  for (const step of steps) {
    const last = groups.at(-1);
    if (last && last[0].lane === step.lane) last.push(step);
    else groups.push([step]);
  }
  return groups;
}

export function Steps({ run, open, onToggle }: StepsProps): VNode {
  const row = (step: Step): VNode => {
    const { seq, kind } = step;
    const hasDetail = kind !== "route" && kind !== "note";
    return (
      <li key={seq} id={`step-${seq}`} class={`step is-${kind}`}>
        {hasDetail ? (
          <button
            type="button"
            class="step-line"
            aria-expanded={open.has(seq)}
            onClick={() => onToggle(seq)}
          >
            <Line step={step} />
            <Icon name="chevron" />
          </button>
        ) : (
          <div class="step-line">
            <Line step={step} />
          </div>
        )}
        {hasDetail && open.has(seq) && <Detail thread={run.thread} seq={seq} />}
      </li>
    );
  };
  return (
    <ol class="step-groups" aria-label="Steps">
      {groupsOf(run.steps).map((steps) => {
        const speaker = speakerOf(run.lanes, steps[0]);
        const hue = hueOf(run.lanes, speaker.name);
        return (
          <li key={steps[0].seq} class={hue}>
            <span class="lane-name">
              <Avatar {...speaker} hue={hue} />
              <span>{speaker.name}</span>
            </span>
            <ol>{steps.map(row)}</ol>
          </li>
        );
      })}
    </ol>
  );
}
