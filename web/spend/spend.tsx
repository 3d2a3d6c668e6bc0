import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { SpendPeriod, SpendShare, SpendView } from "../../src/console/views.ts";
import { useLive } from "../data/live.ts";
import { changeQuery, query } from "../data/route.ts";
import { TopBar } from "../parts/sidebar.tsx";
import { Pending } from "../parts/states.tsx";
import { capitalised, plural } from "../text/format.ts";
import { Chart } from "./chart.tsx";

const LISTED = 6;
const NEAR_CAP = 0.8;

function percent(share: number): string {
  return share > 0 && share < 0.005 ? "Under 1%" : `${Math.round(share * 100)}%`;
}

function Bar({ share }: { share: number }): VNode {
  return (
    <span class="share">
      <span style={{ width: `${Math.max(0, Math.min(1, share)) * 100}%` }} />
    </span>
  );
}

function Totals({ spend: { today, last30Days } }: { spend: SpendView }): VNode {
  return (
    <div class="totals">
      <section class={`card ${today.ofCap >= NEAR_CAP ? "near-cap" : ""}`} aria-label="Today">
        <h2>Today</h2>
        <strong>{today.text}</strong>
        <Bar share={today.ofCap} />
        <small>
          {percent(today.ofCap)} of the {today.cap} daily cap
        </small>
      </section>
      <section class="card" aria-label="Last 30 days">
        <h2>Last 30 days</h2>
        <strong>{last30Days.text}</strong>
        <small>{plural(last30Days.calls, "model call")}</small>
      </section>
      <section class="card" aria-label="Saved by caching">
        <h2>Saved by caching, in 30 days</h2>
        <strong>{percent(Math.max(0, last30Days.savedShare))}</strong>
        <small>{last30Days.caching}</small>
      </section>
    </div>
  );
}

function Shares({ by, shares }: { by: string; shares: SpendShare[] }): VNode {
  const [isWhole, setWhole] = useState(false);
  const total = shares.reduce((sum, { chargedUsd }) => sum + chargedUsd, 0);
  return (
    <section class="card" aria-label={`By ${by}`}>
      <h2>By {by}</h2>
      <ul class="costs">
        {(isWhole ? shares : shares.slice(0, LISTED)).map((share) => {
          const { name, id = name, platform, text, chargedUsd, calls, ofCap } = share;
          const facts = [
            platform && capitalised(platform),
            calls > 0 && plural(calls, "call"),
            ofCap !== undefined && `${percent(ofCap)} of their cap`,
          ];
          return (
            <li key={`${platform} ${id}`} class={ofCap && ofCap >= NEAR_CAP ? "near-cap" : ""}>
              <strong>{by === "platform" ? capitalised(name) : name}</strong>
              <span>{text}</span>
              <Bar share={total && chargedUsd / total} />
              <small>{facts.filter(Boolean).join(" · ")}</small>
            </li>
          );
        })}
      </ul>
      {shares.length > LISTED && (
        <button type="button" class="button more" onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show fewer" : `Show all ${shares.length}`}
        </button>
      )}
    </section>
  );
}

function Breakdown({ period }: { period: SpendPeriod }): VNode {
  const isEmpty = period.by.platform.length === 0;
  return (
    <>
      {isEmpty && <p class="card muted">Nothing has been spent in this time.</p>}
      <div class="breakdown">
        {!isEmpty &&
          Object.entries(period.by).map(([by, shares]) => (
            <Shares key={by} by={by} shares={shares} />
          ))}
      </div>
      {[period.calls > 0 && period.caching, ...period.notes].map(
        (note) => note && <small key={note}>{note}</small>,
      )}
    </>
  );
}

export function Spend(): VNode {
  const { data: spend, error } = useLive<SpendView>("/api/spend");
  const isMonth = query.value.get("days") === "30";
  return (
    <section class="pane">
      <TopBar title="Spend">
        <h1>Spend</h1>
      </TopBar>
      {!spend && <Pending error={error} />}
      {spend && (
        <div class="scroll">
          <div class="page spend">
            <Totals spend={spend} />
            <Chart spend={spend} />
            <header>
              <h2>Where it went</h2>
              <div class="switch">
                <button
                  type="button"
                  aria-pressed={!isMonth}
                  onClick={() => changeQuery("days", "")}
                >
                  Today
                </button>
                <button
                  type="button"
                  aria-pressed={isMonth}
                  onClick={() => changeQuery("days", "30")}
                >
                  Last 30 days
                </button>
              </div>
            </header>
            <Breakdown period={isMonth ? spend.last30Days : spend.today} />
            <small>{spend.aboutCaps}</small>
          </div>
        </div>
      )}
    </section>
  );
}
