import { unzipSync } from "fflate";
import { isTestFile } from "../../code/test-files.ts";
import { codeBlocksIn } from "../../models/no-tools/write-file.ts";
import type { Logged } from "../../team/log/events.ts";
import type { FileContent } from "../../team/message.ts";
import { decodeText } from "../../team/text/encoding.ts";
import type { Work } from "../attempt.ts";
import type { FunctionTask } from "../task-file.ts";

export interface Solution {
  /** A delivered file's path, or "reply". */
  from: string;
  code: string;
  /** The code is the function's body alone, and goes on from the prompt. */
  isBody?: boolean;
  /** The delivered Python files, which it may import. */
  modules: Record<string, string>;
}

/** The one rule for both sides. It never looks at the hidden tests, so nobody gets a second try. */
export function findSolution(task: FunctionTask, { files, events }: Work): Solution | null {
  const modules = pythonFilesIn(files);
  const definition = new RegExp(
    `^(?:def|class) +${task.entryPoint} *[(:[]|^${task.entryPoint} *=`,
    "m",
  );
  const solves = (code: string): boolean =>
    definition.test(code) && code.trim() !== task.prompt.trim();

  const [file] = Object.entries(modules)
    .filter(([, code]) => solves(code))
    .sort(byPreference(events));
  if (file) return { from: file[0], code: file[1], modules };

  const blocks = repliesIn(events)
    .flatMap((reply) => codeBlocksIn(reply))
    .map(({ code }) => code)
    .reverse();
  const whole = blocks.map(dedent).find(solves);
  if (whole) return { from: "reply", code: whole, modules };
  const body = blocks.find((code) => /^\n*[ \t]+\S/.test(code) && /\breturn\b/.test(code));
  return body ? { from: "reply", code: body, isBody: true, modules } : null;
}

function pythonFilesIn(files: FileContent[]): Record<string, string> {
  const entries = files.flatMap(({ name, bytes }): [string, Uint8Array][] =>
    name === "project.zip" ? unpacked(bytes) : [[name, bytes]],
  );
  return Object.fromEntries(
    entries
      .filter(([path]) => path.endsWith(".py") && !/^\/|(^|\/)\.\.\//.test(path))
      .map(([path, bytes]) => [path, decodeText(bytes).text]),
  );
}

function unpacked(bytes: Uint8Array): [string, Uint8Array][] {
  try {
    return Object.entries(unzipSync(bytes, { filter: ({ name }) => name.endsWith(".py") }));
  } catch {
    // An agent's own file may bear the archive's name.
    return [];
  }
}

/** Code before tests, and then the file that a tool changed last. */
function byPreference(events: Logged[]): (a: [string, string], b: [string, string]) => number {
  const changes = events.flatMap((event) =>
    event.type === "tool.started" && /^(write_file|edit_file|move_file|shell)$/.test(event.tool)
      ? JSON.stringify({ ...(event.args as object), content: undefined }).split(/[\s"'<>]+/)
      : [],
  );
  return ([a], [b]) =>
    Number(isTestFile(a)) - Number(isTestFile(b)) ||
    changes.lastIndexOf(b) - changes.lastIndexOf(a);
}

/** What agents said, oldest first, also beside a tool call. */
function repliesIn(events: Logged[]): string[] {
  return events.flatMap((event) => {
    if (event.type === "message" && !event.message.person) return event.message.text;
    return event.type === "call.ended" && event.reply?.toolCalls.length ? event.reply.text : [];
  });
}

function dedent(code: string): string {
  const indent = /^\n*([ \t]*)/.exec(code)?.[1] ?? "";
  return code.replace(new RegExp(`^${indent}`, "gm"), "");
}
