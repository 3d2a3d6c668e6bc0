import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The folder often lies in someone's checkout, where `git add .` must not commit their threads. */
export function makeDataFolder(folder: string): void {
  const isNew = mkdirSync(folder, { recursive: true, mode: 0o700 }) !== undefined;
  if (isNew) writeFileSync(join(folder, ".gitignore"), "*\n");
}
