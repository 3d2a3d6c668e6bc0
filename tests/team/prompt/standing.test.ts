import { expect, test } from "vitest";
import { open, route, solo, TASK } from "../harness.ts";

test("a channel's standing instructions are in every system prompt, as written", async () => {
  const { thread, model, callers } = await open("llm", [solo()], {
    Supervisor: [route("Alice"), route("FINISH")],
    Alice: ["Done."],
  });
  await thread.say("ann", "@Troupe remember: keep {roster} in braces");
  await thread.say("ann", TASK);

  expect(callers()).toEqual(["Supervisor", "Alice", "Supervisor"]);
  for (const { system } of model.requests) {
    expect(system).toMatch(/people of this channel.*\n- keep \{roster\} in braces/);
  }
});
