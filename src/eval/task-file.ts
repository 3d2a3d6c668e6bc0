import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { ConfigError } from "../config/config-error.ts";
import { quote } from "../config/spelling.ts";
import { parseJson } from "../models/json.ts";
import { decodeText, decodeUnicode } from "../team/text/encoding.ts";
import { isRecord } from "../team/text/text.ts";
import { errorCode } from "../workspace/files/disk.ts";

interface Placed {
  id: string;
  /** Among the file's tasks, from 1. */
  position: number;
}

/** One of HumanEval's. Its `canonical_solution` is never read. */
export interface FunctionTask extends Placed {
  kind: "function";
  prompt: string;
  entryPoint: string;
  test: string;
}

/** One of SWE-bench's. Its gold patch and its hints are never read. */
export interface Instance extends Placed {
  kind: "instance";
  /** `owner/name` */
  repo: string;
  baseCommit: string;
  problem: string;
  /** Left out by a set that keeps its tests to itself. */
  tests: { patch: string; failToPass: string[]; passToPass: string[] } | undefined;
}

export type Task = FunctionTask | Instance;

type Fields = Record<string, unknown>;

class BadLine extends Error {}

const KINDS = { function: "a function task", instance: "a SWE-bench instance" };

export function readTasks(path: string): Task[] {
  const tasks: Task[] = [];
  const lineOfId = new Map<string, number>();
  for (const [index, line] of readLines(path).entries()) {
    if (!line.trim()) continue;
    try {
      const task = parseTask(line, tasks.length + 1);
      const earlier = lineOfId.get(task.id);
      if (earlier) throw new BadLine(`the id ${quote(task.id)} is on line ${earlier} already.`);
      const { kind } = tasks[0] ?? task;
      if (task.kind !== kind) {
        throw new BadLine(
          `this is ${KINDS[task.kind]}, and the first is ${KINDS[kind]}. Give each kind its own file.`,
        );
      }
      lineOfId.set(task.id, index + 1);
      tasks.push(task);
    } catch (error) {
      if (!(error instanceof BadLine)) throw error;
      throw new ConfigError(`${path}:${index + 1}: ${error.message}`);
    }
  }
  if (tasks.length === 0) throw new ConfigError(`${path} holds no tasks.`);
  return tasks;
}

function readLines(path: string): string[] {
  const bytes = readBytes(path);
  if (bytes.toString("latin1", 0, 4) === "PAR1") {
    throw new ConfigError(`${path} is a Parquet file. Convert it to JSONL, with one task a line.`);
  }
  const text = decodeUnicode(bytes);
  if (text !== undefined) return text.split(/\r\n?|\n/);
  const lines = decodeText(bytes, { declared: ["utf-8"] }).text.split(/\r\n?|\n/);
  const line = lines.findIndex((each) => each.includes("\ufffd")) + 1;
  throw new ConfigError(`${path}:${line}: this is not UTF-8 text. Save the file as UTF-8.`);
}

function readBytes(path: string): Buffer {
  try {
    const bytes = readFileSync(path);
    return bytes.toString("hex", 0, 2) === "1f8b" ? gunzipSync(bytes) : bytes;
  } catch (error) {
    const code = errorCode(error) ?? "";
    if (code === "ENOENT") throw new ConfigError(`${path} does not exist.`);
    if (code === "EISDIR") throw new ConfigError(`${path} is a folder. Give a JSONL file.`);
    if (code.startsWith("Z_"))
      throw new ConfigError(`${path} is a damaged or incomplete gzip file.`);
    throw new ConfigError(`${path} cannot be read (${code}).`);
  }
}

function parseTask(line: string, position: number): Task {
  // Trimming also takes the byte order mark of a file that was joined on.
  const fields = parseJson(line.trim());
  if (!isRecord(fields)) {
    throw new BadLine("this is not a whole JSON object. Write one task on each line.");
  }
  if ("instance_id" in fields) return instanceOf(fields, position);
  if ("task_id" in fields) return functionTaskOf(fields, position);
  throw new BadLine("this has neither task_id (HumanEval's format) nor instance_id (SWE-bench's).");
}

function functionTaskOf(fields: Fields, position: number): FunctionTask {
  return {
    kind: "function",
    id: idIn(fields, "task_id"),
    position,
    prompt: textIn(fields, "prompt"),
    entryPoint: shapedIn(
      fields,
      "entry_point",
      /^[\p{IDS}_]\p{IDC}*$/u,
      "a Python function's name",
    ),
    test: textIn(fields, "test"),
  };
}

function instanceOf(fields: Fields, position: number): Instance {
  const failToPass = namesIn(fields, "FAIL_TO_PASS");
  const passToPass = namesIn(fields, "PASS_TO_PASS");
  const patch = fields.test_patch ? textIn(fields, "test_patch") : "";
  return {
    kind: "instance",
    id: idIn(fields, "instance_id"),
    position,
    repo: shapedIn(fields, "repo", /^\w[\w.-]*\/[\w.-]+$/, "owner/name"),
    baseCommit: shapedIn(fields, "base_commit", /^[\da-f]{40}$/i, "a commit's 40 digits"),
    problem: textIn(fields, "problem_statement"),
    tests: failToPass.length > 0 ? { patch, failToPass, passToPass } : undefined,
  };
}

function idIn(fields: Fields, key: string): string {
  const value = fields[key];
  if (typeof value === "number") return String(value);
  return shapedIn(fields, key, /^\P{Cc}+$/u, "text without control characters");
}

function textIn(fields: Fields, key: string): string {
  const value = fields[key];
  if (typeof value === "string" && value.trim()) return value;
  if (value === undefined) throw new BadLine(`${key} is missing.`);
  throw new BadLine(`${key} must be text, and not empty.`);
}

function shapedIn(fields: Fields, key: string, shape: RegExp, wanted: string): string {
  const value = textIn(fields, key);
  if (shape.test(value)) return value;
  throw new BadLine(`${key} is ${quote(value)}. Give ${wanted}.`);
}

/** The official sets hold each list as JSON inside a string. */
function namesIn(fields: Fields, key: string): string[] {
  const value = fields[key] || [];
  const names = typeof value === "string" ? parseJson(value) : value;
  if (Array.isArray(names) && names.every((name) => typeof name === "string")) return names;
  throw new BadLine(`${key} must be a list of tests' names.`);
}
