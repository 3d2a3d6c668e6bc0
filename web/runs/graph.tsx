import type { VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { TeamView } from "../../src/console/views.ts";
import { Avatar, hueOf } from "../parts/cast.tsx";

/** In pixels. The nodes stand in one column, and an edge that skips a row bends round its side. */
const MARGIN = 24;

interface Box {
  row: number;
  top: number;
  height: number;
}

function Edge({ from, to, marker }: { from: Box; to: Box; marker: string }): VNode {
  const isBack = to.row < from.row;
  const reach = (isBack ? -1 : 1) * Math.min(MARGIN * 1.2, 14 + Math.abs(to.row - from.row) * 6);
  const [start, end] = [from.top + from.height / 2 + 7, to.top + to.height / 2 - 7];
  const isNext = to.row === from.row + 1;
  const path = isNext
    ? `M0 ${from.top + from.height}V${to.top - 1}`
    : `M0 ${start}C${reach} ${start} ${reach} ${end} ${isBack ? -1 : 1} ${end}`;
  const side = isBack ? "0" : "100%";
  return (
    <svg x={isNext ? "50%" : side} class={isBack ? "back" : ""} aria-hidden="true">
      <path d={path} marker-end={`url(#${marker})`} />
    </svg>
  );
}

/** Who watches what. An arrow runs from the role that does a thing to the role that it wakes. */
export function Graph({ team, active = [] }: { team: TeamView; active?: string[] }): VNode {
  const marker = useId();
  const list = useRef<HTMLOListElement>(null);
  const [boxes, setBoxes] = useState<Box[]>([]);
  // A node is as tall as its text, so the edges are drawn once that has been laid out.
  useLayoutEffect(() => {
    const nodes = [...(list.current?.querySelectorAll("li") ?? [])];
    const observer = new ResizeObserver(() =>
      setBoxes(nodes.map((node, row) => ({ row, top: node.offsetTop, height: node.offsetHeight }))),
    );
    for (const node of nodes) observer.observe(node);
    return () => observer.disconnect();
  }, [team]);
  const boxOf = (name?: string): Box | undefined =>
    boxes[team.roles.findIndex((role) => role.name === name) + 1];
  return (
    <div class="graph" style={{ margin: `0 ${MARGIN}px` }}>
      <svg class="edges" aria-hidden="true">
        <marker
          id={marker}
          viewBox="0 0 8 8"
          refX="7"
          refY="4"
          markerWidth="5"
          markerHeight="5"
          orient="auto"
        >
          <path d="M0 0L8 4L0 8z" />
        </marker>
        {team.edges.map((edge) => {
          const [from, to] = [boxOf(edge.from), boxOf(edge.to)];
          return from && to && <Edge key={`${from.row} ${to.row}`} {...{ from, to, marker }} />;
        })}
      </svg>
      <ol ref={list} aria-label="Who watches what">
        <li class="node task">
          <Avatar name="Task" emoji="💬" />
          <span>
            <strong>The task</strong>
            <small>UserRequirement</small>
          </span>
        </li>
        {team.roles.map(({ name, profile, goal, emoji, human, watch, actions }) => (
          <li
            key={name}
            class={`node ${hueOf(team.roles, name)}`}
            aria-current={active.includes(name)}
          >
            <Avatar name={name} emoji={emoji} hue={hueOf(team.roles, name)} />
            <span>
              <strong>
                {name} {profile !== name && <em>{profile}</em>} {human && <em>(a person)</em>}
              </strong>
              {goal && <span class="goal">{goal}</span>}
              <small>
                {watch.length > 0 ? `watches ${watch.join(", ")}` : "speaks when chosen"}
              </small>
              {actions.length > 0 && <small>does {actions.join(", ")}</small>}
            </span>
          </li>
        ))}
      </ol>
    </div>
  );
}
