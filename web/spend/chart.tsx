import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { SpendView } from "../../src/console/views.ts";
import { plural } from "../text/format.ts";

/** A cap further above the highest day than this would flatten the bars. */
const CAP_IN_VIEW = 4;

function formatDay(day: string): string {
  const format = { month: "short", day: "numeric", timeZone: "UTC" } as const;
  return new Date(day).toLocaleDateString(undefined, format);
}

export function Chart({ spend: { days, caps, today } }: { spend: SpendView }): VNode {
  const last = days.length - 1;
  const [picked, setPicked] = useState(last);
  const most = Math.max(...days.map(({ chargedUsd }) => chargedUsd));
  const showsCap = most * CAP_IN_VIEW >= caps.day;
  const top = (showsCap ? Math.max(most, caps.day) : most) || 1;
  const line = showsCap ? caps.day : most;
  const highest = days.find(({ chargedUsd }) => chargedUsd === most);
  const { day = "", text = "", calls = 0 } = days[picked] ?? {};
  const reading = `${formatDay(day)}: ${text}, ${plural(calls, "call")}`;
  function point({ offsetX, currentTarget }: PointerEvent): void {
    const share = offsetX / (currentTarget as HTMLElement).clientWidth;
    setPicked(Math.max(0, Math.min(last, Math.floor(share * days.length))));
  }
  return (
    <section class="card chart" aria-label="Spend by day">
      <header>
        <h2>By day</h2>
        <span>{reading}</span>
      </header>
      <div class="bars">
        {most > 0 && (
          <small class="level" style={{ bottom: `${(line / top) * 100}%` }}>
            {showsCap ? `Daily cap, ${today.cap}` : `Highest day, ${highest?.text}`}
          </small>
        )}
        {days.map(({ day, chargedUsd }, index) => (
          <span key={day} class={index === picked ? "bar picked" : "bar"}>
            {chargedUsd > 0 && <span style={{ height: `${(chargedUsd / top) * 100}%` }} />}
          </span>
        ))}
        {/* It lies unseen over the bars, so that keys, fingers and screen readers can pick a day. */}
        <input
          type="range"
          aria-label="Day"
          aria-valuetext={reading}
          max={last}
          value={picked}
          onInput={(event) => setPicked(event.currentTarget.valueAsNumber)}
          onPointerMove={point}
        />
      </div>
      <footer>
        {[0, Math.floor(last / 2), last].map((index) => (
          <small key={index}>{formatDay(days[index]?.day ?? "")}</small>
        ))}
      </footer>
    </section>
  );
}
