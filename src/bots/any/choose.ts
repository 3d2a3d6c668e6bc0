import { z } from "zod";
import { plural } from "../library/helpers.ts";
import type { Channel, HandOff, TeamOffer } from "../library/index.ts";
import { consult, type Planning } from "./consult.ts";

export const ANSWER = "ANSWER";
export const DESIGN = "DESIGN";
export const ASK = "ASK";
const NO_REPO = "none";

const CHOICE = `Choose who handles the newest request. Do not do it yourself.

{menu}
{advice}
{repos}

The request: {instruction}`;

const USES = {
  [ANSWER]:
    "One agent that can read and run things, and changes nothing. For a question, a greeting, or " +
    "a request only to look into something, which gets a diagnosis and an offer to fix it.",
  [DESIGN]: "A new team, for work that no team above is made for.",
  [ASK]: "Ask the people first. Only when you cannot tell what is wanted, or in which repository.",
};
const READS_HISTORY = " It can search and summarise what was said in this channel.";
const DEV_OR_FIX =
  "A bug goes to fix, even when its cause is known, since fix proves the cure. So does a request to " +
  "propose a fix: a patch is only a proposal until a person takes it. New behaviour goes to dev.";
const PANEL_OR_ANSWER = `A choice between options, or a review of a design or a plan, goes to panel, even when it is put as a question. A question of fact goes to ${ANSWER}.`;
const REPO_RULES = { needed: "It needs a repository.", barred: "It cannot have a repository." };

export interface Choice {
  /** A team's name, or one of the three words. */
  team: string;
  repo?: string | undefined;
  question?: string | undefined;
}

/** Undefined when the model gives no usable choice. */
export async function choose(planning: Planning): Promise<Choice | undefined> {
  const { channel, asked } = planning;
  const menu = new Map([
    [ANSWER, USES[ANSWER] + (channel.tools.includes("history") ? READS_HISTORY : "")],
    ...teamsOf(channel).map((team): [string, string] => [team.name, useOf(team)]),
    [DESIGN, USES[DESIGN]],
  ]);
  if (!asked) menu.set(ASK, USES[ASK]);
  const question = z.string().optional().describe(`With ${ASK}: one short question.`);
  const fields = {
    team: z.enum([...menu.keys()]),
    ...repoField(channel),
    ...(!asked && { question }),
  };
  const schema = (z.object(fields) as z.ZodType<Choice>)
    .refine((choice) => choice.team !== ASK || choice.question?.trim(), `${ASK} needs a question`)
    .transform((choice) => ({ ...choice, repo: repoOf(choice, channel) }));
  const advice = [
    menu.has("dev") && menu.has("fix") && DEV_OR_FIX,
    menu.has("panel") && PANEL_OR_ANSWER,
  ].filter(Boolean);
  const inputs = {
    menu: [...menu].map(([name, use]) => `- ${name}: ${use}`).join("\n"),
    advice: advice.length > 0 ? `\n${advice.join("\n")}\n` : "",
    repos: describeRepos(channel),
  };
  return consult(planning, { schema, prompt: CHOICE, inputs }, (choice) => pickOf(choice, channel));
}

/** The hand-off to a team on offer. Undefined for the three words. */
export function pickOf({ team, repo }: Choice, channel: Channel): HandOff | undefined {
  const offer = teamsOf(channel).find(({ name }) => name === team);
  return offer && (offer.design ? { design: offer.design, repo } : { team, repo });
}

/** With no word from the model, a channel's only repository is used. */
export function repoOf({ repo }: Pick<Choice, "repo">, channel: Channel): string | undefined {
  if (repo === NO_REPO) return undefined;
  return repo ?? channel.repo ?? (channel.repos.length === 1 ? channel.repos[0]?.name : undefined);
}

/** A team with one of the three words as its name could not be told from it. */
function teamsOf({ teams }: Channel): TeamOffer[] {
  return teams.filter(({ name }) => !Object.hasOwn(USES, name));
}

function repoField({ repos }: Channel): { repo?: z.ZodType<string | undefined> } {
  if (repos.length === 0) return {};
  const repo = z.enum([...repos.map(({ name }) => name), NO_REPO]);
  if (repos.length > 1) return { repo: repo.describe(`With ${ASK}, give ${NO_REPO}.`) };
  return { repo: repo.optional().describe(`Left out, it is ${repos[0]?.name}.`) };
}

function describeRepos({ repo, repos }: Channel): string {
  if (repo !== undefined) return "The thread has a repository, which whoever you choose works in.";
  if (repos.length === 0) return "There is no repository.";
  return [
    "Choose the repository too:",
    ...repos.map(({ name, description }) => `- ${name}${description && `: ${description}`}`),
    `- ${NO_REPO}: The request is not about that code, as with research, a general question or a new program of its own.`,
  ].join("\n");
}

function useOf({ description, good, bad, repo }: TeamOffer): string {
  const record = [
    repo && REPO_RULES[repo],
    good > 0 &&
      `It did well on ${plural(good, "similar task")}${good > bad ? ", so prefer it" : ""}.`,
    bad > 0 && `It did badly on ${plural(bad, "similar task")}.`,
  ];
  return [description, ...record].filter(Boolean).join(" ");
}
