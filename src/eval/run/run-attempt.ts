import { createRedactingEmbedder } from "../../app/embedder.ts";
import { LocalThread, type RunResult } from "../../app/local-thread.ts";
import type { Embedder } from "../../code/locate/embeddings.ts";
import type { Settings } from "../../config/settings.ts";
import { formatTranscript } from "../../delivery/render/transcript.ts";
import type { Logger } from "../../ports/logger.ts";
import { openSqliteStore } from "../../store/sqlite/open.ts";
import type { TeamDefinition } from "../../team/definitions.ts";
import type { Logged } from "../../team/log/events.ts";
import { tokensIn } from "../../team/log/outcome.ts";
import { currentRun, totalSpend } from "../../team/log/state.ts";
import { type Model, ModelError } from "../../team/model.ts";
import { InputCounts } from "../../team/requests/input-counts.ts";
import { unmetered } from "../../team/spend.ts";
import { createWorkbenches } from "../../tools/workbenches.ts";
import { type Attempt, type Exercise, Outage } from "../attempt.ts";
import { closedBook } from "./closed-book.ts";
import type { TotalBudget } from "./total-budget.ts";

export interface AttemptJob {
  exercise: Exercise;
  team: TeamDefinition;
  /** Those that a planner may choose from. */
  teams: Map<string, TeamDefinition>;
  /** With a `dataDir` that no other task uses. */
  settings: Settings;
  models: Record<string, Model>;
  budget: TotalBudget;
  /** Paths that no command may read. */
  hidden: string[];
  logger: Logger;
  signal: AbortSignal;
  /** Called however the run ends. */
  keepTranscript(text: string): void;
}

/** What has gone wrong around a run. An action may catch such a fault, so the log need not show it. */
interface Faults {
  lasting?: Outage;
  /** Of the latest model call, which a retry may yet make good. */
  ofLastCall?: Outage;
}

const USER = { id: "user", name: "User" };
const NO_ANSWER = "I can tell you no more than the task says. Go on, and use your own judgement.";
const MOST_ANSWERS = 3;

/** Plays one run on the real service, in a store of its own. Rejects with an Outage when the machine or the model failed. */
export async function runAttempt(job: AttemptJob): Promise<Attempt> {
  const { exercise, team, hidden, logger, signal } = job;
  const settings = { ...job.settings, repos: exercise.repos, mcp: {}, approval: [] };
  const faults: Faults = {};
  const events: Logged[] = [];
  const tools = createWorkbenches(settings, { hidden, embedder: embedderFor(job, faults) });
  const store = await openSqliteStore();
  const thread = new LocalThread(
    {
      settings,
      store,
      logger,
      teams: new Map([...job.teams, [team.name, team]]),
      models: Object.fromEntries(
        Object.entries(job.models).map(([name, model]) => [
          name,
          watched(model, job.budget, faults),
        ]),
      ),
      workbenches: closedBook(tools, (reason) => {
        faults.lasting ??= new Outage(reason);
      }),
      onEvent: (event) => void events.push(event),
    },
    { platform: "eval" },
  );
  const stop = (): void => void thread.say(USER, "stop").catch(() => {});
  try {
    await thread.start();
    const startedAt = performance.now();
    const fixed = { team: team.name, repo: Object.keys(exercise.repos)[0] };
    signal.throwIfAborted();
    await thread.requestRun({ task: exercise.text, author: USER, why: "eval", fixed });
    if (signal.aborted) stop();
    else signal.addEventListener("abort", stop);
    const { status, reason, files, modelCalls } = await playOut(thread, signal);
    const run = currentRun(thread.state);
    job.keepTranscript(formatTranscript(events));
    if (run?.pause?.cause === "stopped") signal.throwIfAborted();
    const outage = faults.lasting ?? faults.ofLastCall ?? handOverFault(events);
    if (outage) throw outage;
    if (!run) throw new Outage(reason);
    if (run.pause?.cause === "setup") throw new Outage(reason, "settings");
    return {
      ending: status,
      reason,
      spend: totalSpend(run),
      tokens: tokensIn(events),
      modelCalls,
      seconds: Math.round(performance.now() - startedAt) / 1000,
      answer: exercise.answerIn({ files, events }),
    };
  } finally {
    signal.removeEventListener("abort", stop);
    await thread.stop();
    await store.close();
  }
}

/** Answers a team's questions, since no person is there and a waiting run would score nothing. */
async function playOut(thread: LocalThread, signal: AbortSignal): Promise<RunResult> {
  for (let answers = 0; ; answers++) {
    const result = await thread.settled();
    const [question] = currentRun(thread.state)?.questions.values() ?? [];
    // A review, or a sub-task for a person's seat, is work that nobody here can do.
    const isAsking = result.status === "waiting" && question?.kind === "answer" && !question.people;
    if (!isAsking || answers === MOST_ANSWERS) return result;
    signal.throwIfAborted();
    await thread.say(USER, NO_ANSWER);
  }
}

/** The total budget is asked after the run's own, as it is for a model. */
function embedderFor({ settings, budget }: AttemptJob, faults: Faults): Embedder | undefined {
  const embedder = createRedactingEmbedder(settings);
  if (!embedder) return undefined;
  return {
    name: embedder.name,
    embed: (texts, signal, ofRun = unmetered) =>
      embedder.embed(texts, signal, (model, most, send) =>
        ofRun(model, most, () =>
          withinTotal(faults, () => budget.meter(signal)(model, most, send)),
        ),
      ),
  };
}

/** A request that the total budget turns down ends the attempt, and costs its run nothing. */
async function withinTotal<T>(faults: Faults, request: () => Promise<T>): Promise<T> {
  try {
    if (faults.lasting) throw faults.lasting;
    return await request();
  } catch (error) {
    if (!(error instanceof Outage)) throw error;
    faults.lasting = error;
    throw new ModelError("credit", error.message);
  }
}

/** The model, within the total budget. Its limits are read each time, as it learns them from its server. */
function watched(model: Model, budget: TotalBudget, faults: Faults): Model {
  const counts = new InputCounts();
  return {
    name: model.name,
    get windowAdvice() {
      return model.windowAdvice;
    },
    checkWindow: model.checkWindow?.bind(model),
    get contextWindow() {
      return model.contextWindow;
    },
    get maxOutputTokens() {
      return model.maxOutputTokens;
    },
    get vision() {
      return model.vision;
    },
    cost: (usage) => model.cost(usage),
    async complete(request, options) {
      const input = counts.bound(model.name, request);
      const most = { inputTokens: input.tokens, outputTokens: request.maxOutputTokens };
      const meter = budget.meter(options.signal);
      try {
        const reply = await withinTotal(faults, () =>
          meter(model, most, () => model.complete(request, options)),
        );
        input.counted(reply.usage);
        faults.ofLastCall = undefined;
        return reply;
      } catch (error) {
        if (!options.signal.aborted) faults.ofLastCall = outageOf(error);
        throw error;
      }
    },
  };
}

/** A request that is too long, or refused for what it says, is the run's own doing. */
function outageOf(error: unknown): Outage | undefined {
  if (!(error instanceof ModelError)) return new Outage(String(error));
  if (error.fault === "overflow" || error.fault === "refused") return undefined;
  return new Outage(error.message, error.fault === "transient" ? undefined : "settings");
}

function handOverFault(events: Logged[]): Outage | undefined {
  const failure = events.findLast((event) => event.type === "run.closed")?.failure;
  return failure ? new Outage(`The files could not be handed over: ${failure}`) : undefined;
}
