import { log, select } from "@clack/prompts";
import { PLATFORMS } from "../../app/platforms.ts";
import type { Settings } from "../../config/settings.ts";
import type { TokenQuestion } from "../../ports/platform.ts";
import type { Setup } from "./env-file.ts";
import { answered, askAndCheck, askSecret, showLink } from "./prompts.ts";

/** `loadAccess` gives undefined while the settings have a fault, which an earlier step may mend. */
export async function setUpPlatforms(
  setup: Setup,
  loadAccess: () => Settings["access"] | undefined,
): Promise<void> {
  const options = [
    ...PLATFORMS.map(({ name, title }) => ({ value: name, label: title })),
    { value: "all", label: PLATFORMS.length === 2 ? "Both" : "All of them" },
    { value: "skip", label: "Skip this", hint: "the local console needs no account" },
  ];
  const chosen = await answered(select({ message: "Where should the team work?", options }));
  for (const platform of PLATFORMS.filter(({ name }) => chosen === "all" || chosen === name)) {
    await platform.setUp({
      env: setup.env,
      access: loadAccess()?.[platform.name],
      step: log.step,
      info: log.info,
      warn: log.warn,
      showLink,
      askToken: (question) => askToken(setup, question),
    });
  }
}

async function askToken({ env, save }: Setup, question: TokenQuestion): Promise<void> {
  const token = await askAndCheck<string>({
    ask: () => askSecret({ ...question, current: env[question.variable]?.trim() }),
    check: question.check,
    secretOf: (value) => value,
  });
  save({ [question.variable]: token });
}
