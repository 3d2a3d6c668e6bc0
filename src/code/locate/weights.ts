export type Signals = Record<string, number>;

/**
 * What each signal adds to the log-odds that a file is the one to change. All but `notSource` are
 * fitted, as in bench/locate-fit.ts.
 */
export const WEIGHTS: Signals = {
  text: 0.9,
  title: 2.0,
  pathWords: 0.6,
  path: 0.9,
  module: 0.6,
  frame: 0.4,
  tests: 0.3,
  commits: 1.6,
  method: 2.2,
  names: 1.7,
  quote: 0.7,
  imported: 1.1,
  notSource: -6,
};

export function scoreOf(signals: Signals, weights = WEIGHTS): number {
  let score = 0;
  for (const name in signals) score += (weights[name] ?? 0) * (signals[name] ?? 0);
  return score;
}
