import { createHash } from "node:crypto";
import type { Channel, HandOff } from "../action-context.ts";
import type { TeamDefinition } from "../definitions.ts";
import type { Conditions, Environment } from "../log/environment.ts";
import type { Event, Logged } from "../log/events.ts";
import type { Run } from "../log/state.ts";
import type { Model } from "../model.ts";
import type { WaitOut } from "../outage.ts";
import type { InputCounts } from "../requests/input-counts.ts";
import type { RequestRecorder } from "../requests/request-recorder.ts";
import type { Toolbox } from "../tool.ts";
import type { BlobStore } from "../workbench.ts";

export interface RuntimePorts {
  env: Environment;
  run: Run;
  team: TeamDefinition;
  /** Aborts as soon as the run is no longer running. */
  signal: AbortSignal;
  /** Throws a ModelError for a name that is not set up. */
  model(name: string): Model;
  /** Those in the settings. */
  modelNames?: string[];
  /** What the channel has asked every run to keep to. */
  standing?: string[];
  /** The operator did not write the team, so it uses the channel's history or the web, never both. */
  historyOrWeb?: boolean;
  waitOut: WaitOut;
  toolbox: Toolbox;
  blobs: BlobStore;
  /** The thread's log, as it is stored. */
  readLog(): Promise<Logged[]>;
  onDraft?: ((role: string, text: string) => void) | undefined;
  channel: ChannelPort;
}

/** The ports and caches of a run, from the start of `runTeam` until the run stops, waits or ends. */
export interface Runtime extends RuntimePorts {
  /** What servers have shown to fit, by model, where that is less than the stated window. */
  limits: Map<string, Limits>;
  callsInFlight: Set<Promise<unknown>>;
  recorder: RequestRecorder;
  counts: InputCounts;
}

export interface Limits {
  input: number;
  output: number;
}

/** Ends a turn early. An action that catches one cannot carry on. */
export class Halt extends Error {}

export class WaitingForPerson extends Halt {}

export class WaitingForSubtask extends Halt {}

export class BudgetReached extends Halt {
  /** How far the run's cap is from holding the next call. */
  readonly shortUsd: number | undefined;

  constructor(reason: string, shortUsd?: number) {
    super(reason);
    this.shortUsd = shortUsd;
  }
}

/** Raising the run's cap would not help. */
export class DailyBudgetReached extends BudgetReached {}

export class JournalMismatch extends Halt {}

/** Appends on the team's behalf, which a stopped run may no longer do. */
export function record(
  runtime: Runtime,
  events: Event[],
  conditions?: Conditions,
): Promise<Logged[]> {
  return runtime.env.append(() => {
    runtime.signal.throwIfAborted();
    return events;
  }, conditions);
}

/** Tells the thread, unless this run has already. */
export async function noticeOnce(runtime: Runtime, text: string): Promise<void> {
  const { env, run, signal } = runtime;
  const once = createHash("sha256").update(text).digest("base64url");
  await env.append(() =>
    signal.aborted || run.noticesGiven.has(once) ? [] : [{ type: "notice", text, once }],
  );
}

/** Only src/threads knows what a channel may use. */
export interface ChannelPort {
  describe(): Promise<Channel>;
  faultsOf(handOff: HandOff): Promise<string[]>;
  /** The events that make it so. Throws if it has faults. */
  accept(handOff: HandOff, post: HandOffPost): Promise<Event[]>;
}

export interface HandOffPost {
  from: string;
  text: string;
}
