import { stringify } from "yaml";
import type { Settings } from "../../config/settings.ts";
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

export function withheldBecause({ sandbox, approval }: Settings, script: string): string {
  const reason =
    sandbox.kind === "host" && approval.length === 0
      ? "With `sandbox.kind: host` I run no install that nobody asked for."
      : "The install was not approved.";
  return script ? `${reason} It would be:\n${fenced(script, "sh")}` : reason;
}

/** For the thread: what went wrong, or the settings that would do the same again. */
export function noticeOf(source: Source, { script, test, failure, caveats = [] }: Outcome): string {
  const key = source.kind === "repo" ? `\`repos.${source.name}.setup\`` : "`--setup`";
  if (failure) {
    return paragraphs(
      `The automatic setup failed, so the team goes on without the repository's dependencies. Give the command in ${key}.`,
      failure,
    );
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
  return `The automatic setup failed, so dependencies may be missing. Get what you need with install_packages. ${failure}`;
}
