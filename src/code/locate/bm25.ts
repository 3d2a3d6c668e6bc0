import type { Bag, Query } from "./terms.ts";

/** The textbook values. */
const K1 = 1.2;
const B = 0.75;
const LOW_BITS = 0xffff;

/**
 * Visits the query's terms in each bag. This blocks the event loop for millions of terms, so a
 * table of the query's low bits rules most of them out before the slower `Map` lookup.
 */
function eachMatch(
  bags: Bag[],
  query: Query,
  visit: (index: number, term: number, count: number) => void,
): void {
  const mayMatch = new Uint8Array(LOW_BITS + 1);
  for (const term of query.keys()) mayMatch[term & LOW_BITS] = 1;
  for (const [index, { terms, counts }] of bags.entries()) {
    for (let at = 0; at < terms.length; at++) {
      const term = terms[at] ?? 0;
      if (mayMatch[term & LOW_BITS] && query.has(term)) visit(index, term, counts[at] ?? 0);
    }
  }
}

/** In how many bags each of the query's terms occurs. */
function spreadOf(bags: Bag[], query: Query): Map<number, number> {
  const spread = new Map<number, number>();
  eachMatch(bags, query, (_, term) => spread.set(term, (spread.get(term) ?? 0) + 1));
  return spread;
}

/** The query with each weight multiplied by the term's rarity in `bags`. */
export function byRarity(query: Query, bags: Bag[]): Query {
  const weighted: Query = new Map();
  for (const [term, spread] of spreadOf(bags, query)) {
    const rarity = Math.log(1 + (bags.length - spread + 0.5) / (spread + 0.5));
    weighted.set(term, rarity * (query.get(term) ?? 0));
  }
  return weighted;
}

/** BM25 for a query that has been through `byRarity`. */
export function bm25(bags: Bag[], query: Query): number[] {
  const average = bags.reduce((sum, bag) => sum + bag.length, 0) / bags.length;
  const scores = bags.map(() => 0);
  eachMatch(bags, query, (index, term, count) => {
    const damping = K1 * (1 - B + (B * (bags[index]?.length ?? 0)) / average);
    scores[index] = (scores[index] ?? 0) + ((query.get(term) ?? 0) * count) / (count + damping);
  });
  return scores;
}

/** Shares each term's weight among the bags that hold it. */
export function shares(bags: Bag[], query: Query): number[] {
  const spread = spreadOf(bags, query);
  const scores = bags.map(() => 0);
  eachMatch(bags, query, (index, term) => {
    scores[index] = (scores[index] ?? 0) + (query.get(term) ?? 0) / (spread.get(term) ?? 1);
  });
  return scores;
}

export function largest(values: number[]): number {
  return values.reduce((most, value) => Math.max(most, value), 0);
}

/** The positions of the highest scores above zero, best first. */
export function best(scores: number[], count: number): number[] {
  return [...scores.keys()]
    .filter((index) => (scores[index] ?? 0) > 0)
    .sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0))
    .slice(0, count);
}
