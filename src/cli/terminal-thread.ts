import { Console } from "node:console";
import { join } from "node:path";
import { type DefaultModel, openDefaultModel } from "../app/default-model.ts";
import { LocalThread, type RunResult } from "../app/local-thread.ts";
import { createLogger } from "../app/logger.ts";
import { TERMINAL, type ThreadAddress } from "../ports/chat.ts";
import type { Store } from "../ports/store.ts";
import { currentRun, type Run, type ThreadState } from "../team/log/state.ts";
import type { StoredFile } from "../team/message.ts";
import { loadFiles } from "../team/workbench.ts";
import { attend } from "./attend.ts";
import { resumeHint } from "./hints.ts";
import type { Loaded } from "./load.ts";
import { forPeople, forPrograms, type RunOutput } from "./run-output.ts";
import { EXIT } from "./shared/exit.ts";
import { writeOut, writeTeam } from "./write-out.ts";

export interface OutputOptions {
  config?: string | undefined;
  out?: string | undefined;
  json?: boolean | undefined;
}

interface Job extends OutputOptions {
  loaded: Loaded;
  store: Store;
  /** Of a thread that this process holds. */
  address: ThreadAddress;
  output: RunOutput;
  /** Puts the first item in the thread's inbox. */
  begin(thread: LocalThread): Promise<void>;
}

/** Call it before any team is loaded, since a team's own code may log, and standard output is for JSON alone. */
export function openOutput({ json }: OutputOptions): RunOutput {
  if (json) Object.assign(console, new Console(process.stderr));
  return json ? forPrograms() : forPeople();
}

/** Runs a thread in the terminal, writes its files, and gives the exit code. */
export async function runInTerminal(job: Job): Promise<number> {
  const { loaded, store, address, output } = job;
  const { settings, teams, file } = loaded;
  const logger = createLogger(settings.secrets, "warn");
  let embedded: DefaultModel | undefined;
  const fallbackModel = (): DefaultModel["model"] => {
    embedded = openDefaultModel(settings, { logger, tour: false, progress: process.stderr });
    return embedded.model;
  };
  const thread = new LocalThread(
    { settings, settingsFile: file, teams, store, logger, fallbackModel, onEvent: output.onEvent },
    { platform: TERMINAL, typed: true, ...output.chat },
    address,
  );
  await thread.start();
  try {
    await job.begin(thread);
    const result = await attend(thread, output);
    await thread.keepFiles(result);
    // With no --out the files go beside the database, since a run's work must never be out of reach.
    const ownFolder = join(settings.dataDir, "out", address.thread.slice(0, 8));
    const id = (await store.threadAt(TERMINAL, address))?.id;
    const attached =
      id === undefined ? [] : await loadFiles(store.blobs(id), postedFiles(thread.state));
    const folder = job.out ?? (result.files.length + attached.length > 0 && ownFolder);
    const written = folder ? await writeOut(folder, result, attached) : [];
    const run = currentRun(thread.state);
    if (run?.team.origin === "designed") {
      output.note(`To use this team again: --team ${await writeTeam(ownFolder, run.team)}`);
    }
    output.end(result, written, id);
    if (id && run && run.status !== "finished") output.note(resumeHint(id, run, job.config));
    return exitCodeOf(result, run);
  } finally {
    await thread.stop();
    await embedded?.close();
  }
}

/** A terminal shows only the names of a post's files. Of those with one name, the newest counts. */
function postedFiles({ messages }: ThreadState): StoredFile[] {
  const files = messages.flatMap(({ person, files = [] }) => (person ? [] : files));
  return [...new Map(files.map((file) => [file.name, file])).values()];
}

function exitCodeOf({ status, failure, withheld }: RunResult, run: Run | undefined): number {
  if (!run || run.pause?.cause === "setup") return EXIT.usage;
  if (status === "finished") return failure || withheld ? EXIT.failed : EXIT.finished;
  return status === "failed" ? EXIT.failed : EXIT.stoppedShort;
}
