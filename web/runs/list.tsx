import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunList, RunSummary } from "../../src/console/views.ts";
import { useLive } from "../data/live.ts";
import { linkTo, query } from "../data/route.ts";
import { Faces, Status } from "../parts/cast.tsx";
import { TopBar } from "../parts/sidebar.tsx";
import { Empty, Pending } from "../parts/states.tsx";
import { capitalised, formatTime, plural } from "../text/format.ts";
import { plainText } from "../text/markdown.tsx";
import { Filters, filterOf } from "./filters.tsx";

const PAGE = 50;
const GROUPS: Record<RunSummary["status"], string> = {
  waiting: "Needs someone",
  paused: "Needs someone",
  running: "At work",
  finished: "Finished",
};

export function originOf({ thread, team, repo, platform, starter }: RunSummary): string {
  const where = repo ? ` on ${repo}` : "";
  return `#${thread} · Team ${team}${where} · ${capitalised(platform)} · ${starter}`;
}

function Row({ run }: { run: RunSummary }): VNode {
  const { pullRequest } = run;
  const reason = plainText(run.reason);
  return (
    <a class="run-row" href={linkTo("runs", run.thread, run.id)}>
      <Status run={run} />
      <span class="run-title">
        <strong>{run.title}</strong>
        <small>{originOf(run)}</small>
        {reason && (
          <small class="reason" title={reason}>
            {reason}
          </small>
        )}
      </span>
      <span class="run-marks">
        {pullRequest && (
          <span class={`tag pull-${pullRequest.state}`}>Pull request {pullRequest.state}</span>
        )}
        <Faces cast={run.cast} />
      </span>
      <span class="run-figures">
        <span>{run.spend}</span>
        <small>
          {plural(run.turns, "turn")} · {formatTime(run.startedAt)}
        </small>
      </span>
    </a>
  );
}

function Groups({ runs }: { runs: RunSummary[] }): VNode {
  const groups = Map.groupBy(runs, ({ status }) => GROUPS[status]);
  return (
    <>
      {[...groups].map(([name, members]) => (
        <section key={name} class="run-group" aria-label={name}>
          <h2>{name}</h2>
          <ul class="card run-list">
            {members.map((run) => (
              <li key={`${run.thread}/${run.id}`}>
                <Row run={run} />
              </li>
            ))}
          </ul>
        </section>
      ))}
    </>
  );
}

function NoRuns({ isFiltered }: { isFiltered: boolean }): VNode {
  if (isFiltered)
    return (
      <Empty icon="search" title="No run matches">
        <p role="status">Try fewer words, or clear the filters.</p>
      </Empty>
    );
  return (
    <Empty icon="runs" title="No runs yet">
      <p>Runs from this console, Slack, Discord and the terminal show here as they happen.</p>
      <a class="button primary" href={linkTo()}>
        Give a team a task
      </a>
    </Empty>
  );
}

export function Runs(): VNode {
  const filter = filterOf(query.value).toString();
  const [shown, setShown] = useState({ filter, limit: PAGE });
  const limit = shown.filter === filter ? shown.limit : PAGE;
  const { data, error } = useLive<RunList>(`/api/runs?limit=${limit}&${filter}`);
  // The last answer is for another filter than the one that was refused.
  const list = error?.status === 400 ? undefined : data;
  return (
    <section class="pane">
      <TopBar title="Runs">
        <h1>Runs</h1>
      </TopBar>
      <div class="scroll">
        <div class="page">
          <Filters teams={data?.teams ?? []} isSet={filter !== ""} />
          {list ? <Groups runs={list.runs} /> : <Pending error={error} />}
          {list?.runs.length === 0 && <NoRuns isFiltered={filter !== ""} />}
          {list?.hasMore && (
            <button
              type="button"
              class="button more"
              onClick={() => setShown({ filter, limit: limit + PAGE })}
            >
              Show more runs
            </button>
          )}
        </div>
      </div>
    </section>
  );
}
