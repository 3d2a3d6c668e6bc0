import { stringify } from "yaml";
import { fenced } from "../../team/text/code-blocks.ts";
import { paragraphs } from "../../team/text/text.ts";
import type { Source } from "../checkout/source.ts";
import type { Outcome } from "./products.ts";

export function approvalRequest(script: string): string {
  return (
    "The repository's dependencies would be installed first, with this command " +
    `or, if it fails, by another way from the same manifests:\n${fenced(script, "sh")}`
  );
}

export function withheldBecause(wasAsked: boolean, script: string): string {
  const reason = wasAsked
    ? "it was not approved"
    : "`sandbox.kind: host` would let it reach the whole machine";
  const command = script && ` It would be:\n${fenced(script, "sh")}`;
  return `The automatic setup did not run, because ${reason}.${command}`;
}

/** For the thread: what went wrong, or the settings that would do the same again. */
export function noticeOf(source: Source, { script, test, failure, caveats = [] }: Outcome): string {
  const key = source.kind === "repo" ? `\`repos.${source.name}.setup\`` : "`--setup`";
  if (failure) {
    return `${failure}\nThe team goes on without it. You can give the command in ${key}.`;
  }
  const found = { setup: script, test };
  const [settings, where] =
    source.kind === "repo"
      ? [{ repos: { [source.name]: found } }, "in troupe.yaml"]
      : [found, "as `--setup` and `--test`"];
  const yaml = fenced(stringify(settings, { lineWidth: 0 }).trim(), "yaml");
  return paragraphs(
    `I worked out how to set this repository up. To keep or change that, give these ${where}:\n${yaml}`,
    ...caveats,
  );
}

/** For a role, beside the result of its first command. */
export function noteFor({ failure, caveats = [] }: Outcome): string {
  if (!failure) return paragraphs(...caveats);
  return `${failure}\nSo dependencies may be missing. Get what you need with install_packages.`;
}
