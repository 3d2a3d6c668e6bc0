import type { Settings } from "../../config/settings.ts";
import type { Preparer } from "../../team/tool.ts";
import { digest } from "../files/disk.ts";
import type { Answer } from "./instructions.ts";
import type { Job } from "./job.ts";
import { approvalRequest } from "./words.ts";

/** What a thread has settled about its set-up. It is in the blob store, so forks and other machines see it. */
interface Note {
  /** People's verdicts, by the digest of the command. */
  verdicts?: Record<string, boolean>;
  answer?: Answer;
}

const NOTE = "setup";

export async function readNote({ now }: Pick<Job, "now">): Promise<Note> {
  return (await now.history.readNote<Note>(NOTE)) ?? {};
}

export async function writeNote(job: Pick<Job, "now">, changes: Note): Promise<void> {
  await job.now.history.writeNote(NOTE, { ...(await readNote(job)), ...changes });
}

/** An install runs the repository's code, as a command or a test does. */
export function needsApproval({ approval }: Settings): boolean {
  return approval.includes("shell") || approval.includes("test");
}

export async function verdictOn(
  job: Pick<Job, "now">,
  script: string,
): Promise<boolean | undefined> {
  return (await readNote(job)).verdicts?.[digest(script)];
}

/** Whether a command that Troupe worked out may run. It asks people where the settings say to. */
export async function hasConsent(job: Job, script: string, preparer?: Preparer): Promise<boolean> {
  if (!needsApproval(job.settings)) return job.settings.sandbox.kind !== "host";
  const known = script ? await verdictOn(job, script) : true;
  if (known !== undefined || !preparer) return known ?? false;
  const verdict = await preparer.approve(approvalRequest(script));
  const { verdicts } = await readNote(job);
  await writeNote(job, { verdicts: { ...verdicts, [digest(script)]: verdict } });
  return verdict;
}
