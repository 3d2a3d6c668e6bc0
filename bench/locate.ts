// Runs the ranking of `troupe locate` at each instance's base commit. See bench/README.md.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { commitCorpus, gitAt } from "../src/code/locate/git-corpus.ts";
import { type Ranking, rank } from "../src/code/locate/rank.ts";
import { createEmbedder } from "../src/models/embeddings/index.ts";
import { fitWeights, heldOutPlaces, type Sample } from "./locate-fit.ts";
import { fail, readJsonLines } from "./script.ts";

interface Instance {
  instance_id: string;
  repo: string;
  base_commit: string;
  problem_statement: string;
  gold_file: string;
}

const USAGE = `Usage: npx tsx bench/locate.ts DATA.jsonl REPOSITORIES [--cache DIR] [--embeddings MODEL] [--every N]
REPOSITORIES holds a clone, bare or not, named OWNER__NAME for each repository in the data.`;
const FOLDS = 10;
/** Files below this place are too unlikely to move the weights. */
const CANDIDATES = 100;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    cache: { type: "string" },
    embeddings: { type: "string" },
    every: { type: "string", default: "1" },
  },
});
const [data, repositories] = positionals;
if (!data || !repositories || !/^[1-9]\d*$/.test(values.every)) fail(USAGE);

const instances = readJsonLines<Instance>(data).filter(
  (_, index) => index % Number(values.every) === 0,
);
const embeddings = values.embeddings ? { model: values.embeddings, local: true } : undefined;
const embedder = createEmbedder({ embeddings, embedded: { enabled: false } }, { wait: true });
const { signal } = new AbortController();

const samples: Sample[] = [];
const placesWithEmbeddings: number[] = [];
for (const instance of instances) {
  const { repo, base_commit: commit, problem_statement: report, gold_file: gold } = instance;
  const name = repo.replace("/", "__");
  const git = gitAt(`--git-dir=${gitFolder(resolve(repositories, name))}`);
  const corpus = await commitCorpus(git, { commit, head: commit, prefix: "" }, signal);
  const cacheDir = values.cache && join(values.cache, name);
  const ranking = await rank(corpus, report, { cacheDir, signal });
  const place = placeOf(gold, ranking);
  const candidates = ranking.files.slice(0, CANDIDATES).map(({ signals }) => signals);
  samples.push({ repo, place, candidates });
  if (embedder) {
    const fused = await rank(corpus, report, { cacheDir, embedder, signal });
    if (fused.warning) fail(fused.warning);
    placesWithEmbeddings.push(placeOf(gold, fused));
  }
  const places = [place, ...placesWithEmbeddings.slice(-1)].map((each) => each + 1);
  console.error(instance.instance_id, ...places);
}

const byFold = heldOutPlaces(samples, (_, index) => index % FOLDS);
console.table({
  "shipped weights": summary(samples.map(({ place }) => place)),
  ...(embedder && { "with embeddings": summary(placesWithEmbeddings) }),
  [`held out, ${FOLDS} folds`]: summary(byFold),
  "held out, by repository": summary(heldOutPlaces(samples, ({ repo }) => repo)),
});
console.log("Weights fitted to all of these:", fitWeights(samples));

function gitFolder(clone: string): string {
  if (!existsSync(clone)) fail(`${clone} does not exist.\n${USAGE}`);
  return existsSync(join(clone, ".git")) ? join(clone, ".git") : clone;
}

/** From 0. A file that is not ranked is a miss at any depth. */
function placeOf(path: string, { files }: Ranking): number {
  const place = files.findIndex((file) => file.path === path);
  return place < 0 ? Number.POSITIVE_INFINITY : place;
}

function summary(places: number[]): Record<string, number> {
  const within = (count: number): number =>
    Number(((100 * places.filter((place) => place < count).length) / places.length).toFixed(1));
  return { "top 1": within(1), "top 3": within(3), "top 5": within(5), instances: places.length };
}
