import { addSpend, NO_SPEND } from "../team/spend.ts";
import { type Attempt, SIDES, type Side } from "./attempt.ts";
import { mcnemar, wilson } from "./statistics.ts";

/** A task, with the attempts that have ended. */
export type Row = { id: string } & Partial<Record<Side, Attempt>>;

export type Pair = Required<Row>;

export interface Totals extends Pick<Attempt, "spend" | "tokens" | "modelCalls" | "seconds"> {
  solved: number;
  /** Wilson's, at 95%. */
  interval: [number, number];
  /** Tasks that this side solved and the other did not. */
  solvedAlone: number;
  /** Runs that waited, paused or failed, and were scored as they stood. */
  stoppedShort: number;
}

export interface Comparison extends Record<Side, Totals> {
  /** Tasks that both sides attempted, which cost and time are summed over. */
  attempted: number;
  /** Those of them that were scored, which `solved` is counted in. */
  scored: number;
  p: number;
  beyondChance: boolean;
}

const SIGNIFICANCE = 0.05;

export function pairsIn(rows: Row[]): Pair[] {
  return rows.filter((row): row is Pair => SIDES.every((side) => row[side]));
}

export function compare(rows: Row[]): Comparison {
  const pairs = pairsIn(rows);
  const scored = pairs.filter((pair) =>
    SIDES.every((side) => typeof pair[side].score?.solved === "boolean"),
  );
  const totalsOf = (side: Side, other: Side): Totals => {
    const attempts = pairs.map((pair) => pair[side]);
    const sum = (key: "tokens" | "modelCalls" | "seconds"): number =>
      attempts.reduce((total, attempt) => total + attempt[key], 0);
    const solved = scored.filter((pair) => pair[side].score?.solved);
    return {
      solved: solved.length,
      interval: wilson(solved.length, scored.length),
      solvedAlone: solved.filter((pair) => !pair[other].score?.solved).length,
      stoppedShort: attempts.filter(({ ending }) => ending !== "finished").length,
      spend: attempts.map(({ spend }) => spend).reduce(addSpend, NO_SPEND),
      tokens: sum("tokens"),
      modelCalls: sum("modelCalls"),
      seconds: Math.round(sum("seconds") * 1000) / 1000,
    };
  };
  const [team, single] = [totalsOf("team", "single"), totalsOf("single", "team")];
  const p = mcnemar(team.solvedAlone, single.solvedAlone);
  const counts = { attempted: pairs.length, scored: scored.length };
  return { ...counts, team, single, p, beyondChance: p < SIGNIFICANCE };
}
