import type { VNode } from "preact";
import type { RoutineView } from "../../src/console/views.ts";
import { useLive } from "../data/live.ts";
import { useOverview } from "../data/overview.ts";
import { linkTo } from "../data/route.ts";
import { TopBar } from "../parts/sidebar.tsx";
import { Empty, Pending } from "../parts/states.tsx";
import { capitalised, formatTime, plural } from "../text/format.ts";
import { plainText } from "../text/markdown.tsx";

function LastRun({ last }: Pick<RoutineView, "last">): VNode {
  if (!last) return <span>It has not run yet.</span>;
  const text = `${formatTime(last.at)} · ${plainText(last.outcome)}`;
  return last.run ? (
    <a href={linkTo("runs", last.run.thread, last.run.id)}>{text}</a>
  ) : (
    <span>{text}</span>
  );
}

function Routine({ routine }: { routine: RoutineView }): VNode {
  const { name, platform, channel, pause, nextAt, skippedAt, perDay, runsToday, queued, spend } =
    routine;
  const { channels } = useOverview();
  const runs = perDay ? `${runsToday} of ${plural(perDay, "run")}` : plural(runsToday, "run");
  const facts = {
    When: capitalised(routine.when),
    Where:
      routine.inConsole && channels.includes(channel) ? (
        <a href={linkTo("chat", channel)}>#{channel}</a>
      ) : (
        `${capitalised(platform)} · ${channel}`
      ),
    Paused: pause && (
      <>
        {plainText(pause)} To turn it back on, write <code>@Troupe resume routine {name}</code> in
        its channel.
      </>
    ),
    Next: nextAt && formatTime(nextAt),
    Last: <LastRun last={routine.last} />,
    Skipped: skippedAt && `${formatTime(skippedAt)}, as the last run was still at work`,
    Today: [runs, queued > 0 && `${queued} queued`, spend.today].filter(Boolean).join(" · "),
    "30 days": spend.month,
  };
  return (
    <section class="card routine" aria-label={name}>
      <header>
        <h2>{name}</h2>
        {pause && <span class="tag pull-closed">paused</span>}
        <span class="tag">{routine.creator ? `by ${routine.creator}` : "from the settings"}</span>
      </header>
      <p>{routine.task}</p>
      <dl>
        {Object.entries(facts).map(
          ([label, fact]) =>
            fact && (
              <div key={label}>
                <dt>{label}</dt>
                <dd>{fact}</dd>
              </div>
            ),
        )}
      </dl>
    </section>
  );
}

export function Routines(): VNode {
  const { data, error } = useLive<RoutineView[]>("/api/routines");
  return (
    <section class="pane">
      <TopBar title="Routines">
        <h1>Routines</h1>
      </TopBar>
      <div class="scroll">
        <div class="page routines">
          {data?.map((routine) => <Routine key={routine.id} routine={routine} />) ?? (
            <Pending error={error} />
          )}
          {data?.length === 0 && (
            <Empty icon="clock" title="No routines yet">
              <p>
                A routine is standing work in a channel. To make one, write{" "}
                <code>@Troupe routine: every weekday at 9:00, summarise yesterday</code> there.
              </p>
            </Empty>
          )}
        </div>
      </div>
    </section>
  );
}
