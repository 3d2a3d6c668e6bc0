import { expect, test } from "vitest";
import { open, solo } from "../support.ts";

test("a cap below the default holds for follow-ups until another is given, and a higher one does not", async () => {
  const { thread } = await open(solo, () => "Done");
  await thread.say("Ana", "@Troupe budget=1 a greeting");
  await thread.press("Ana", "Request changes");
  await thread.say("Ana", "warmer");
  for (const text of ["shorter", "budget=2 longer", "again", "budget=5 funnier", "plainer"]) {
    await thread.say("Ana", `@Troupe ${text}`);
  }
  const starts = (await thread.events()).filter((event) => event.type === "run.started");
  expect(starts.map(({ capUsd }) => capUsd)).toEqual([1, 1, 1, 2, 2, 5, 3]);
});
