import type { VNode } from "preact";
import { offerTask } from "../chat/welcome.tsx";
import { useOverview } from "../data/overview.ts";
import { goTo } from "../data/route.ts";
import { TopBar } from "../parts/sidebar.tsx";
import { Graph } from "./graph.tsx";

export function Teams(): VNode {
  const overview = useOverview();
  function start(team: string): void {
    const [channel = ""] = overview.channels;
    offerTask(channel, team, overview);
    goTo("chat", channel);
  }
  return (
    <section class="pane">
      <TopBar title="Teams">
        <h1>Teams</h1>
      </TopBar>
      <div class="scroll">
        <div class="page team-grid">
          {overview.teams.map((team) => (
            <section key={team.name} class="card team" aria-label={team.name}>
              <header>
                <h2>{team.name}</h2>
                {team.name === overview.defaultTeam && <span class="tag">default</span>}
                <span class="tag">{team.mode} supervisor</span>
              </header>
              <p class="muted">{team.description}</p>
              <Graph team={team} />
              <button type="button" class="button" onClick={() => start(team.name)}>
                Give it a task
              </button>
            </section>
          ))}
        </div>
      </div>
    </section>
  );
}
