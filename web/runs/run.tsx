import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { RunView } from "../../src/console/views.ts";
import { useLive } from "../data/live.ts";
import { useOverview } from "../data/overview.ts";
import { linkTo } from "../data/route.ts";
import { hueOf, Status } from "../parts/cast.tsx";
import { Elapsed } from "../parts/elapsed.tsx";
import { Files } from "../parts/files.tsx";
import { Icon } from "../parts/icon.tsx";
import { TopBar } from "../parts/sidebar.tsx";
import { Pending } from "../parts/states.tsx";
import { formatDuration, formatTime, plural } from "../text/format.ts";
import { DeleteRun } from "./delete-run.tsx";
import { Graph } from "./graph.tsx";
import { Lanes } from "./lanes.tsx";
import { originOf } from "./list.tsx";
import { Result } from "./result.tsx";
import { Steps } from "./steps.tsx";

const RATINGS = { good: "Good", bad: "Bad", unknown: "Not rated" };

function testsOf({ check, outcome }: RunView): string {
  if (outcome.tests) return outcome.tests === "passed" ? "Passed" : "Failed";
  if (!check) return "Not run";
  return check.isCurrent ? "Unverified" : "Out of date";
}

function Outcome({ outcome }: Pick<RunView, "outcome">): VNode {
  const { rating, thumbsUp, thumbsDown, corrections } = outcome;
  return (
    <section class="card" aria-label="Outcome">
      <h2>Outcome</h2>
      <p>
        <strong>{RATINGS[rating]}</strong> · 👍 {thumbsUp} · 👎 {thumbsDown} ·{" "}
        {plural(corrections, "correction")}
      </p>
    </section>
  );
}

function Heading({ run }: { run: RunView }): VNode {
  const { status, startedAt, updatedAt } = run;
  const figures: [string, ComponentChildren][] = [
    [`Cost, of ${run.cap}`, run.spend],
    ["Turns", run.turns],
    ["Model calls", run.calls],
    [
      "Time",
      status === "running" ? (
        <Elapsed key="time" since={startedAt} />
      ) : (
        formatDuration(updatedAt - startedAt)
      ),
    ],
    ["Tests", testsOf(run)],
  ];
  return (
    <header class="run-heading">
      <div>
        <h1>{run.title}</h1>
        <p class="muted">
          {originOf(run)} · {formatTime(run.startedAt)}
        </p>
        {run.siblings.length > 1 && (
          <nav class="siblings" aria-label="This thread's runs">
            {run.siblings.map((id, index) => (
              <a
                key={id}
                href={linkTo("runs", run.thread, id)}
                aria-current={id === run.id && "page"}
              >
                Run {index + 1}
              </a>
            ))}
          </nav>
        )}
      </div>
      <dl>
        {figures.map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </header>
  );
}

function Costs({ run }: { run: RunView }): VNode {
  if (run.costs.length === 0) return <p class="muted">Nothing has been spent.</p>;
  return (
    <ul class="costs">
      {run.costs.map(({ role, spend, share, calls, tokens }) => (
        <li key={role} class={hueOf(run.lanes, role)}>
          <strong>{role}</strong>
          <span>{spend}</span>
          <span class="share">
            <span style={{ width: `${share * 100}%` }} />
          </span>
          <small>
            {plural(calls, "call")} · {plural(tokens, "token")}
          </small>
        </li>
      ))}
    </ul>
  );
}

function Body({ run }: { run: RunView }): VNode {
  const [open, setOpen] = useState<ReadonlySet<number>>(new Set());
  function toggle(seq: number): void {
    const next = new Set(open);
    if (!next.delete(seq)) next.add(seq);
    setOpen(next);
  }
  function reveal(seq: number): void {
    setOpen((before) => new Set(before).add(seq));
    const step = document.getElementById(`step-${seq}`);
    step?.querySelector("button")?.focus({ preventScroll: true });
    step?.scrollIntoView({ block: "center" });
  }
  // Opening a step does not change the timeline.
  const lanes = useMemo(() => <Lanes run={run} onPick={reveal} />, [run]);
  return (
    <div class="page run">
      <Heading run={run} />
      <Result run={run} />
      <div class="run-main">
        <section class="card" aria-label="Timeline">
          <h2>Timeline</h2>
          {lanes}
        </section>
        <section class="card">
          <h2>Steps</h2>
          <Steps run={run} open={open} onToggle={toggle} />
        </section>
      </div>
      <div class="run-side">
        <Outcome outcome={run.outcome} />
        <section class="card">
          <h2>Who watches what</h2>
          <Graph team={run.graph} active={run.active} />
        </section>
        <section class="card" aria-label="Cost by role">
          <h2>Cost by role</h2>
          <Costs run={run} />
        </section>
        <section class="card" aria-label="Files">
          <h2>Files</h2>
          {run.files.length === 0 && <p class="muted">None have been posted or handed over.</p>}
          <Files files={run.files} />
          <ul class="changed" aria-label="Changed paths">
            {run.changed.map((path) => (
              <li key={path}>{path}</li>
            ))}
          </ul>
        </section>
      </div>
    </div>
  );
}

export function Run({ thread, id }: { thread: string; id: string }): VNode {
  const path = [thread, id].map(encodeURIComponent).join("/");
  const { data: run, error } = useLive<RunView>(`/api/runs/${path}`);
  const { channels, direct } = useOverview();
  const isHere = run?.inConsole && [...channels, direct].includes(run.address.channel);
  return (
    <section class="pane">
      <TopBar title={run?.title ?? "Run"}>
        <a class="crumb" href={linkTo("runs")}>
          Runs
        </a>
        <Icon name="chevron" />
        <h2>{run?.title ?? "Run"}</h2>
        {run && <Status run={run} />}
        {run && isHere && (
          <a class="button" href={linkTo("chat", run.address.channel, run.address.thread)}>
            <Icon name="message" /> Thread
          </a>
        )}
        {run && <DeleteRun run={run} />}
      </TopBar>
      {!run && <Pending error={error} />}
      {run && (
        <div class="scroll">
          <Body run={run} />
        </div>
      )}
    </section>
  );
}
