import { type Signals, scoreOf, WEIGHTS } from "../src/code/locate/weights.ts";

export interface Sample {
  repo: string;
  /** The right file's position in `candidates`. It may lie beyond their end. */
  place: number;
  candidates: Signals[];
}

/** No fix in the data touches a test or a page, so a fit would push this one down without end. */
const FIXED = "notSource";
const NAMES = Object.keys(WEIGHTS).filter((name) => name !== FIXED);
const RIDGE = 2;
const STEPS = 120;
const RATE = 0.8;
const MOMENTUM = 0.9;

interface Problem {
  rows: Float64Array[];
  offsets: number[];
  place: number;
}

/** Softmax regression with a ridge, by gradient ascent from zero. */
export function fitWeights(samples: Sample[]): Signals {
  const problems = samples
    .filter(({ place, candidates }) => place < candidates.length)
    .map(({ place, candidates }) => ({
      rows: candidates.map((signals) => Float64Array.from(NAMES, (name) => signals[name] ?? 0)),
      offsets: candidates.map((signals) => scoreOf({ [FIXED]: signals[FIXED] ?? 0 })),
      place,
    }));
  const weights = new Float64Array(NAMES.length);
  let velocity = new Float64Array(NAMES.length);
  for (let step = 0; step < STEPS && problems.length > 0; step++) {
    const slope = weights.map((weight) => -RIDGE * weight);
    for (const problem of problems) addSlope(slope, problem, weights);
    velocity = velocity.map((speed) => MOMENTUM * speed);
    addTo(velocity, slope, RATE / problems.length);
    addTo(weights, velocity, 1);
  }
  const fitted = NAMES.map((name, index) => [name, Number(weights[index]?.toFixed(1))]);
  return { ...WEIGHTS, ...Object.fromEntries(fitted) };
}

function addSlope(slope: Float64Array, problem: Problem, weights: Float64Array): void {
  const { rows, offsets, place } = problem;
  const odds = rows.map((row, index) => Math.exp(dot(row, weights) + (offsets[index] ?? 0)));
  const total = odds.reduce((sum, value) => sum + value, 0);
  for (const [index, row] of rows.entries()) {
    addTo(slope, row, Number(index === place) - (odds[index] ?? 0) / total);
  }
}

function dot(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] ?? 0) * (b[at] ?? 0);
  return sum;
}

function addTo(target: Float64Array, values: Float64Array, factor: number): void {
  for (let at = 0; at < target.length; at++) {
    target[at] = (target[at] ?? 0) + factor * (values[at] ?? 0);
  }
}

/** Each sample's place under weights that were fitted without its group. A tie counts against it. */
export function heldOutPlaces(
  samples: Sample[],
  groupOf: (sample: Sample, index: number) => string | number,
): number[] {
  const groups = samples.map(groupOf);
  return [...new Set(groups)].flatMap((group) => {
    const weights = fitWeights(samples.filter((_, index) => groups[index] !== group));
    return samples
      .filter((_, index) => groups[index] === group)
      .map(({ place, candidates }) => {
        const scores = candidates.map((signals) => scoreOf(signals, weights));
        const own = scores[place];
        return own === undefined ? place : scores.filter((score) => score >= own).length - 1;
      });
  });
}
