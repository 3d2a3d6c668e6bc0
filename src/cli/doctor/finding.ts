import { ConfigError } from "../../config/config-error.ts";
import { ChatError } from "../../ports/chat.ts";
import { StoreError } from "../../ports/store.ts";
import { ModelError } from "../../team/model.ts";
import { describeError } from "../../team/stage.ts";

/** `setup` is a fault in the settings or a token. `failed` is any other, such as a server that is down. */
export type Level = "ok" | "note" | "setup" | "failed";

export interface Finding {
  level: Level;
  /** Unless all is well, it ends with the remedy. */
  text: string;
}

export interface Check {
  subject: string;
  run(): Promise<Finding[]>;
}

export const ok = (text: string): Finding => ({ level: "ok", text });
export const note = (text: string): Finding => ({ level: "note", text });
export const wrongSetup = (text: string): Finding => ({ level: "setup", text });
export const failed = (text: string): Finding => ({ level: "failed", text });

export function isFault({ level }: Finding): boolean {
  return level === "setup" || level === "failed";
}

export function findingOf(error: unknown): Finding {
  const text = describeError(error);
  const isSetup =
    error instanceof ConfigError ||
    error instanceof StoreError ||
    ((error instanceof ChatError || error instanceof ModelError) && error.fault === "setup");
  return isSetup ? wrongSetup(text) : failed(text);
}

/** On a terminal, breaks lines between words, so that an address stays whole. */
export function wrap(text: string, margin: number): string {
  if (!process.stdout.columns) return text;
  const width = process.stdout.columns - margin;
  const lines: string[] = [];
  for (const paragraph of text.split("\n")) {
    const [first = "", ...words] = paragraph.split(" ");
    let line = first;
    for (const word of words) {
      const fits = line.length + 1 + word.length <= width;
      if (!fits) lines.push(line);
      line = fits ? `${line} ${word}` : word;
    }
    lines.push(line);
  }
  return lines.join("\n");
}
