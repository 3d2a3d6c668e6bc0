import { statSync } from "node:fs";
import { join } from "node:path";
import { parseEnvFile, secretsInEnvFile } from "./env-file.ts";
import { type Env, Field } from "./field.ts";
import type { Findings } from "./findings.ts";
import { readTextFile } from "./text-file.ts";

export interface Environment {
  /** `.env` with the real environment on top. */
  env: Env;
  variable(name: string): Field;
}

export function readEnvironment(cwd: string, real: Env, findings: Findings): Environment {
  const file = join(cwd, ".env");
  // A folder of that name is a Python virtual environment.
  const stats = statSync(file, { throwIfNoEntry: false });
  const text = stats && !stats.isDirectory() ? readTextFile(file) : "";
  const saved = parseEnvFile(text);
  findings.addSecrets(secretsInEnvFile(text));
  const env: Env = Object.fromEntries([
    ...saved.map(([name, value]) => [name.toUpperCase(), value]),
    ...saved,
    ...Object.entries(real).filter(([, value]) => value !== undefined),
  ]);
  const lines = text.split("\n").map((line) => line.trim());

  function variable(name: string): Field {
    const start = new RegExp(`^(export\\s+|set\\s+)?${name}\\b`, "i");
    const line = real[name] === undefined ? lines.findLastIndex((it) => start.test(it)) + 1 : 0;
    const place = (): string => (line > 0 ? `${file}:${line}` : "Environment");
    const field = new Field(env[name], { place, findings, folder: cwd }, [name]);
    if (line > 0 && env[name] === undefined) field.fault(`Write this line as ${name}=value.`);
    return field;
  }
  return { env, variable };
}
