import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { RunView } from "../../src/console/views.ts";
import { hueOf } from "../parts/cast.tsx";
import { Files } from "../parts/files.tsx";
import { Markdown } from "../text/markdown.tsx";
import { Controls } from "./controls.tsx";

const TITLES: Record<RunView["status"], string> = {
  running: "At work",
  waiting: "Waiting for a person",
  paused: "Why it stopped",
  finished: "Result",
};

/** What a reader came for: the result, or why there is none yet and what they can do about it. */
export function Result({ run }: { run: RunView }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  const { status, reason, lead, active, pullRequest } = run;
  const showsReason = reason && (status !== "finished" || lead.length === 0);
  return (
    <section class={`card result is-${run.hasFailed ? "failed" : status}`} aria-label="Result">
      <header>
        <h2 ref={heading} tabIndex={-1}>
          {TITLES[status]}
        </h2>
        {run.actions.length > 0 && <Controls run={run} onOrder={() => heading.current?.focus()} />}
        {pullRequest && (
          <a class="button" href={pullRequest.url} target="_blank" rel="noopener noreferrer">
            Pull request{" "}
            {pullRequest.state && (
              <span class={`tag pull-${pullRequest.state}`}>{pullRequest.state}</span>
            )}
          </a>
        )}
      </header>
      {showsReason && <Markdown text={reason} />}
      {status === "running" && !reason && (
        <p>
          {active.join(", ")} {active.length > 1 ? "are" : "is"} working.
        </p>
      )}
      {lead.map(({ from, text }) => (
        <div key={`${from} ${text}`} class={`said ${hueOf(run.lanes, from)}`}>
          {from && <strong class="said-by">{from}</strong>}
          <Markdown text={text} />
        </div>
      ))}
      <Files files={run.deliverables} />
      {run.whyNoActions && <p class="muted">{run.whyNoActions}</p>}
    </section>
  );
}
