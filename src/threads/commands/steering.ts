import { escapeMarkdown } from "../../delivery/render/escape.ts";
import { type HintPlace, howTo } from "../../delivery/render/how-to.ts";
import { describeStatus } from "../../delivery/render/status.ts";
import type { Event } from "../../team/log/events.ts";
import { dismissalOf } from "../../team/log/fold-reviews.ts";
import type { Run } from "../../team/log/state.ts";
import type { Person } from "../../team/message.ts";
import { ABOUT_ESTIMATES } from "../../team/spend.ts";
import { Refusal } from "../refusal.ts";
import { notice } from "../runs/context.ts";
import { failWrapUp, isWrappingUp } from "../wrap-up.ts";
import type { RunCommand } from "./command.ts";
import { releaseHeldNews } from "./follow.ts";

const HALT = "(?:sto+p+|pause|halt|cancel|abort)";
const WORK =
  "(?:it|this|that|everything|run|task|work|working(?: on (?:it|this|that))?|" +
  "(?:the|this|that|all) (?:task|job|work|agents)|what you(?:re| are) doing)";
const STOP_PHRASES = new RegExp(
  `^(?:(?:wait )*${HALT}(?: ${WORK})?|wait|hold (?:on|up|it)|hang on|(?:thats )?enough|never ?mind)$`,
  "i",
);

export const finish: RunCommand = {
  name: "finish",
  about: "run",
  description: "End the run now and hand over what exists",
  halts: true,
  steers: true,
  near: {
    phrases: /^(?:finish up|wrap(?: it)? up|end(?: it)?|quit|exit|finish run|end run)$/i,
    when: (run, { by }) => by !== "phrase" || run?.status !== "finished",
  },
  isSpent: ({ isOver, step, came }) =>
    isOver || (step?.type === "run.paused" && came("run.resumed")),
  prepare:
    ({ host, run, asker: { author: by } }) =>
    () => {
      if (isWrappingUp(run)) return stopWaiting(run, by);
      if (run.status === "finished")
        return [notice(finishedText(host.chat), { once: dismissalOf(run) })];
      return [{ type: "run.finished", reason: `${escapeMarkdown(by.name)} finished the run`, by }];
    },
};

export const stop: RunCommand = {
  name: "stop",
  about: "run",
  description: "Pause the run now",
  halts: true,
  steers: true,
  near: { phrases: STOP_PHRASES, isHarmless: () => true },
  isSpent: ({ isOver, came }) => isOver || came("run.paused"),
  prepare:
    ({ host, run, asker: { author: by } }) =>
    () => {
      if (isWrappingUp(run)) return stopWaiting(run, by);
      refuseIfFinished(host.chat, run);
      if (run.status === "paused")
        throw new Refusal(
          `The run is paused already. To carry on, ${howTo(host.chat, "`resume`")}.`,
        );
      const estimates = run.calls.size > 0 ? ` ${ABOUT_ESTIMATES}` : "";
      const reason = `${escapeMarkdown(by.name)} stopped the run.${estimates}`;
      return [{ type: "run.paused", cause: "stopped", reason, by }];
    },
};

export const resume: RunCommand = {
  name: "resume",
  about: "run",
  description: "Carry on with a paused run",
  steers: true,
  near: {
    phrases:
      /^(?:continue|carry on|go on|keep going|proceed|unpause|resume (?:it|work|working|run))$/i,
    when: (run, { by }) => by !== "phrase" || run?.status === "paused",
    isHarmless: () => true,
  },
  isSpent: ({ isOver, came }) => isOver || came("run.resumed"),
  prepare:
    ({ host, run, state, asker }) =>
    () => {
      const released = run.status === "finished" && releaseHeldNews(state, asker.author);
      if (released) return released;
      refuseIfFinished(host.chat, run);
      if (run.status !== "paused")
        throw new Refusal(`The run is not paused.\n${describeStatus(run)}`);
      return [{ type: "run.resumed", by: asker.author }];
    },
};

export function refuseIfFinished(place: HintPlace, { status }: Run): void {
  if (status === "finished") throw new Refusal(finishedText(place));
}

function finishedText(place: HintPlace): string {
  return `This run has finished. To have the team pick it up again, ${howTo(place, "what should change")}.`;
}

function stopWaiting(run: Run, by: Person): Event[] {
  return [failWrapUp(run, `${escapeMarkdown(by.name)} stopped the wait.`)];
}
