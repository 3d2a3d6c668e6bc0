import { onTestFinished } from "vitest";
import { scriptedModel, startThread } from "../../src/app/testing.ts";

export const writer = {
  name: "Wendy",
  profile: "Writer",
  watch: ["UserRequirement"],
  actions: [{ name: "Draft", prompt: "Draft {instruction}" }],
};

export const solo = { name: "solo", supervisor: "sop" as const, roles: [writer] };

export function withSeat(human: boolean | string[] = true) {
  const actions = [{ name: "Check", prompt: "Ready to send?" }];
  return {
    ...solo,
    roles: [
      { ...writer, watch: ["UserRequirement", "Check.rejected"] },
      { name: "Lead", human, watch: ["Draft"], actions },
    ],
  };
}

/** A reply that the test lets through when it chooses. */
export function held(text: string) {
  let release = () => {};
  let markReached = () => {};
  const reached = new Promise<void>((resolve) => {
    markReached = resolve;
  });
  const released = new Promise<string>((resolve) => {
    release = () => resolve(text);
  });
  const step = () => {
    markReached();
    return released;
  };
  return { step, reached, release };
}

export async function open(team, script, { settings = {}, ...modelOptions } = {}) {
  const model = scriptedModel(script, modelOptions);
  const thread = await startThread({ team, model, settings });
  onTestFinished(() => thread.close());
  return {
    thread,
    model,
    /** All that the model was shown in a request. */
    asked: (index: number) =>
      model.requests
        .at(index)
        ?.messages.map(({ text }) => text)
        .join("\n"),
    last: () => thread.posts().at(-1),
  };
}
