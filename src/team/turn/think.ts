import { z } from "zod";
import type { ActionResult } from "../action-context.ts";
import { callModel, respond } from "../conversation/converse.ts";
import type { Action } from "../definitions.ts";
import { subtaskOf } from "../log/subtasks.ts";
import type { Journal } from "../runtime/journal.ts";
import { choiceTool, readChoice } from "../supervisor/choice.ts";
import { askSeat } from "../tool-calls/delegate.ts";
import { NO_TOOLS } from "../tool-calls/tool-calls.ts";
import { act } from "./act.ts";
import { type Actor, startConversation } from "./actor.ts";
import { publish } from "./publish.ts";
import { converseForDocument, MalformedDocument } from "./submit.ts";

const STOP: Action = { name: "STOP", description: "your part is done for now." };
const MAX_ACTIONS_PER_TURN = 10;
const PLAN = "Plan";

type Results = (ActionResult | undefined)[];

/** Chooses and runs a role's actions for one turn. */
export async function thinkAndAct(journal: Journal, actor: Actor): Promise<Results> {
  const { actions, think, human } = actor.role;
  const subtask = subtaskOf(journal.runtime.run, journal.turn.id);
  if (human && subtask) {
    await askSeat(journal, actor.role, subtask);
    return [];
  }
  if (actions.length === 1 || think === "byOrder" || human) return inOrder(journal, actor);
  return think === "react" ? react(journal, actor) : planAndAct(journal, actor);
}

async function inOrder(
  journal: Journal,
  actor: Actor,
  steps: { action: Action; note?: string }[] = actor.role.actions.map((action) => ({ action })),
): Promise<Results> {
  const results: Results = [];
  for (const { action, note } of steps) {
    results.push(await act(journal, actor, action, note));
    if (endsTurn(results)) break;
  }
  return results;
}

function endsTurn(results: Results): boolean {
  const last = results.at(-1);
  return Boolean(last?.next || last?.handTo);
}

function menuOf(actions: Action[]): string {
  return actions
    .map(
      ({ name, description, prompt }) =>
        `- ${name}: ${description ?? prompt?.split("\n")[0] ?? name}`,
    )
    .join("\n");
}

async function react(journal: Journal, actor: Actor): Promise<Results> {
  const results: Results = [];
  const done: string[] = [];
  while (results.length < MAX_ACTIONS_PER_TURN && !endsTurn(results)) {
    const action = await chooseAction(journal.branch(), actor, done);
    if (!action) break;
    results.push(await act(journal, actor, action));
    done.push(action.name);
  }
  return results;
}

async function chooseAction(
  journal: Journal,
  actor: Actor,
  done: string[],
): Promise<Action | undefined> {
  const { actions } = actor.role;
  // A role that was given the turn must do at least one action.
  const ways = done.length > 0 ? [...actions, STOP] : actions;
  const options = ways.map(({ name }) => ({ name }));
  const conversation = {
    ...startConversation(
      journal,
      actor,
      "Choose your next action, without doing it yet.\n{menu}\nDone in this turn: {done}. Call choose_action.",
    ),
    inputs: { menu: menuOf(ways), done: done.join(", ") || "nothing" },
    tools: [choiceTool("choose_action", "Choose what to do next.", options, {})],
    expectsCall: true,
  };
  for (let attempt = 0; attempt < 2; attempt++) {
    const result = await callModel(conversation);
    const choice = readChoice(result.reply, options);
    if ("next" in choice) return actions.find(({ name }) => name === choice.next);
    const names = options.map(({ name }) => name).join(", ");
    respond(
      conversation,
      result,
      `That cannot be used: ${choice.fault}. Answer with one of ${names}.`,
    );
  }
  // A model that cannot choose still gets through its actions, once each.
  return actions.find(({ name }) => !done.includes(name));
}

async function planAndAct(journal: Journal, actor: Actor): Promise<Results> {
  const { actions } = actor.role;
  const step = z.object({ action: z.enum(actions.map(({ name }) => name)), goal: z.string() });
  const schema = z.object({ steps: z.array(step).min(1).max(MAX_ACTIONS_PER_TURN) });
  const conversation = {
    ...startConversation(
      journal.branch(),
      actor,
      "Plan your part of the task as a few steps, each with one of these actions and what it must achieve.\n{menu}",
    ),
    inputs: { menu: menuOf(actions) },
  };
  const plan = await converseForDocument(conversation, NO_TOOLS, schema).catch((error: unknown) => {
    if (!(error instanceof MalformedDocument)) throw error;
  });
  if (!plan) return inOrder(journal, actor);
  const lines = plan.steps.map(({ action, goal }, index) => `${index + 1}. **${action}**: ${goal}`);
  await publish(journal, actor, PLAN, { text: `My plan:\n${lines.join("\n")}`, quiet: true });
  const steps = plan.steps.flatMap(({ action: name, goal }) =>
    actions
      .filter((action) => action.name === name)
      .map((action) => ({ action, note: `This step of your plan: ${goal}` })),
  );
  return inOrder(journal, actor, steps);
}
