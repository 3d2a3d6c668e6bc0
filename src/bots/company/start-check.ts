import { opensFile, outputFiles, type PageCheck, quote } from "../library/helpers.ts";
import type { ActionContext, Attachment } from "../library/index.ts";

const SECONDS = 5;
/** The exit code of `timeout`. */
const STILL_RUNNING = 124;

const NEEDS_MORE =
  /no display|connect to display|open display|no available video|name resolution|ENOTFOUND|EAI_AGAIN|network is unreachable/i;

/** Commands that compile before they start, and how to do the compiling first. */
const BUILDS: [RegExp, string][] = [
  [/\bgo run\b/, "go build -o /dev/null ./..."],
  [/\bcargo run\b.*\s(--release|-r)\b/, "cargo build --release"],
  [/\bcargo run\b/, "cargo build"],
  [/\bmvn\b/, "mvn -B -q compile"],
];

/** Games and prompts refuse to start without a terminal, so the program is given one that nobody types in. */
const IN_TERMINAL = `import os, pty, select, signal, subprocess, sys, time
ours, theirs = pty.openpty()
env = dict(os.environ, TERM="xterm", LINES="40", COLUMNS="120", SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
program = subprocess.Popen(sys.argv[1], shell=True, stdin=theirs, stdout=theirs, stderr=theirs, env=env, start_new_session=True)
end, output = time.monotonic() + ${SECONDS}, b""
while time.monotonic() < end:
    has_ended = program.poll() is not None
    if select.select([ours], [], [], 0.05)[0]:
        output = (output + os.read(ours, 4096))[-3000:]
    elif has_ended:
        break
print(output.decode(errors="replace").replace("\\r\\n", "\\n"))
if program.poll() is None:
    os.killpg(program.pid, signal.SIGKILL)
    sys.exit(${STILL_RUNNING})
sys.exit(program.returncode)`;

interface Start {
  outcome: "started" | "failed" | "not checked" | "not tried";
  /** For the thread. Empty when there was no command, or nowhere to try it. */
  text: string;
  /** What a failed start printed, for the engineer and as a file. */
  output?: string;
  files?: Attachment[];
}

const NOT_TRIED: Start = { outcome: "not tried", text: "" };

/** That a page's server runs says nothing of the page, so of one that was not seen only a crash is told. */
export async function checkStart(
  context: ActionContext,
  command: string,
  page?: PageCheck,
): Promise<Start> {
  if (!command || (page && (page.outcome !== "not seen" || opensFile(command)))) return NOT_TRIED;
  const start = await tryCommand(context, command);
  return page && start.outcome !== "failed" ? NOT_TRIED : start;
}

/** A program starts if it ends well, or is still running after a few seconds. */
async function tryCommand(context: ActionContext, command: string): Promise<Start> {
  // Otherwise the compiler would be what is still running. The trial itself shows a build's errors.
  const build = BUILDS.find(([pattern]) => pattern.test(command))?.[1];
  const { text, data } = await context.tool("shell", {
    command: `${build ? `${build} >/dev/null 2>&1\n` : ""}start=${quote(command)}
if command -v python3 >/dev/null; then python3 -I -c ${quote(IN_TERMINAL)} "$start"
else sleep ${SECONDS + 1} | timeout ${SECONDS} sh -c "$start"; fi`,
    // What a trial leaves behind, such as a saved score, is no part of the project.
    discard: true,
  });
  if (!data) return NOT_TRIED;
  const { exitCode } = data as { exitCode: number | null };
  const shown = `\`${command}\``;
  if (exitCode === 0 || exitCode === STILL_RUNNING) {
    const how =
      exitCode === 0 ? "ran and ended cleanly" : `was still running after ${SECONDS} seconds`;
    return { outcome: "started", text: `✅ **It starts:** ${shown} ${how}.` };
  }
  if (NEEDS_MORE.test(text)) {
    const reason = "needs a screen or the network, and the sandbox has neither";
    return { outcome: "not checked", text: `⚠️ **Start not checked:** ${shown} ${reason}.` };
  }
  return {
    outcome: "failed",
    text: `❌ **It does not start:** ${shown} ended with an error.`,
    output: text,
    files: outputFiles(text, "start-output.txt"),
  };
}
