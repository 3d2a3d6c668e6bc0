import { ConfigError } from "../../config/config-error.ts";
import { ChatError } from "../../ports/chat.ts";
import { type Finding, failed, wrongSetup } from "../../ports/finding.ts";
import { StoreError } from "../../ports/store.ts";
import { ModelError } from "../../team/model.ts";
import { describeError } from "../../team/util/errors.ts";

export interface Check {
  subject: string;
  run(): Promise<Finding[]>;
}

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
