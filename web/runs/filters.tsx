import type { VNode } from "preact";
import { changeQuery, linkTo, query } from "../data/route.ts";
import { Icon } from "../parts/icon.tsx";

const LONGEST_SEARCH = 200;
const STATUSES: Record<string, string> = {
  "waiting,paused": "Needs someone",
  running: "Running",
  waiting: "Waiting",
  paused: "Paused or failed",
  finished: "Finished",
};

/** The address has days in the reader's own zone, as the list shows times, and the API takes moments. */
export function filterOf(address: URLSearchParams): URLSearchParams {
  const midnight = (name: string, daysLater: number): string | null => {
    const day = address.get(name);
    if (!day) return null;
    const date = new Date(`${day}T00:00`);
    return String(date.setDate(date.getDate() + daysLater));
  };
  const filter = {
    search: address.get("search")?.trim(),
    status: address.get("status"),
    team: address.get("team"),
    from: midnight("from", 0),
    to: midnight("to", 1),
  };
  return new URLSearchParams(
    Object.entries(filter).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
}

function ClearFilters(): VNode {
  return (
    <a
      class="button"
      href={linkTo("runs")}
      onClick={() => document.getElementById("search")?.focus()}
    >
      Clear filters
    </a>
  );
}

export function Filters({ teams, isSet }: { teams: string[]; isSet: boolean }): VNode {
  const field = (name: string) => ({
    id: name,
    value: query.value.get(name) ?? "",
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) =>
      changeQuery(name, currentTarget.value),
  });
  // A link may name a team that has no run, and the list must still show what it is filtered by.
  const offered = new Set([...teams, query.value.get("team") ?? ""].filter(Boolean));
  return (
    <search class="filters">
      <span class="search">
        <Icon name="search" />
        <input
          type="search"
          aria-label="Search runs"
          placeholder="Search by task, person, repository or id"
          autocomplete="off"
          maxLength={LONGEST_SEARCH}
          {...field("search")}
        />
      </span>
      <select aria-label="Status" {...field("status")}>
        <option value="">Any status</option>
        {Object.entries(STATUSES).map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      <select aria-label="Team" {...field("team")}>
        <option value="">Any team</option>
        {[...offered].map((team) => (
          <option key={team} value={team}>
            {team}
          </option>
        ))}
      </select>
      <label>
        From <input type="date" max="9999-12-31" {...field("from")} />
      </label>
      <label>
        To <input type="date" max="9999-12-31" {...field("to")} />
      </label>
      {isSet && <ClearFilters />}
    </search>
  );
}
