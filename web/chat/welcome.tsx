import type { VNode } from "preact";
import type { Overview } from "../../src/console/views.ts";
import { useOverview } from "../data/overview.ts";
import { TourButton } from "../parts/banner.tsx";
import { Faces } from "../parts/cast.tsx";
import { MENTION } from "./actions.ts";
import { focusComposer, keyOf } from "./attention.ts";
import { unsentAt } from "./unsent.ts";

const EXAMPLES = new Map([
  ["dev", "Write a Python function that adds two integers"],
  ["company", "Build a command-line to-do list with due dates"],
  ["research", "Compare SQLite and Postgres for a small web service"],
  ["fix", "Find out why the tests fail, and fix it"],
]);

/** Puts the team in the channel's composer, with its example unless a task has been typed there. */
export function offerTask(channel: string, team: string, { repos, direct }: Overview): void {
  const { text } = unsentAt(keyOf({ channel }));
  const typed = text.value.replace(/^(@troupe\s*)?(team=\S+\s*)?/i, "");
  const isExample = [...EXAMPLES.values()].includes(typed.replace(/^repo=\S+ /, ""));
  const repo = team === "fix" && repos[0] ? `repo=${repos[0]} ` : "";
  const task = typed && !isExample ? typed : repo + (EXAMPLES.get(team) ?? "");
  text.value = `${channel === direct ? "" : MENTION}team=${team} ${task}`;
  focusComposer({ channel }, { mustType: true });
}

function TourOffer({ task }: { task: string }): VNode {
  return (
    <div class="welcome">
      <h2>Watch a team at work</h2>
      <p>
        With no model set up, the dev team can still play one task from a script, and run its tests
        for real: “{task}”.
      </p>
      <TourButton />
    </div>
  );
}

export function Welcome({ channel }: { channel: string }): VNode {
  const overview = useOverview();
  if (overview.model.kind === "scripted") return <TourOffer task={overview.tour} />;
  const teams = overview.teams.filter(({ name }) => name !== "fix" || overview.repos.length > 0);
  return (
    <div class="welcome">
      <h2>What should the team take on?</h2>
      <p>
        Give it a task, and its roles work on it in a thread. Reply at any time to steer them, and
        open the timeline to see every step.
      </p>
      <ul class="examples">
        {teams.map(({ name, description, roles }) => (
          <li key={name}>
            <button type="button" onClick={() => offerTask(channel, name, overview)}>
              <span class="example-team">
                <Faces cast={roles} /> {name}
              </span>
              <strong>{EXAMPLES.get(name) ?? `Give the ${name} team a task`}</strong>
              <span class="muted">{description}</span>
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}
