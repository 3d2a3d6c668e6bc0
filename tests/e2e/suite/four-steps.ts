import { expect } from "vitest";
import { plain, textFile } from "../conversation.ts";
import { HANG, held } from "../script.ts";
import type { Stage } from "../stage.ts";

/** Mention, follow, interject, finish. */
export async function fourSteps({ talk }: Pick<Stage, "talk">): Promise<void> {
  const draft = held();
  const t = talk({ Alice: [draft], Bob: [HANG, HANG] });
  await t.start("", { files: [textFile("brief.txt", "Mention the café.")] });
  const card = await t.card("Alice is working");
  expect(plain(card)).toMatch(/Team pair: Alice \(Writer\), Bob \(Tester\)\n.*\$0.00 of \$3.00/);
  expect(card.buttons).toEqual(["Stop", "Finish"]);
  expect((await t.request("Alice")).text).toContain("Mention the café.");

  await t.say("Keep it short");
  await t.status();
  draft.release("Dear guests");
  const hanging = await t.request("Bob");
  expect(hanging.text).toContain("Keep it short");
  expect(await t.sees("Dear guests")).toMatchObject({ author: "Alice", via: "persona" });

  await t.command("finish");
  await hanging.closed;
  const closing = await t.closing();
  expect(plain(closing)).toMatch(
    /Finished. José finished the run. What the team has so far is above/,
  );
  expect(closing).toMatchObject({ buttons: ["Request changes"], notified: [t.user.id] });
  expect(await t.card("Finished")).toMatchObject({ id: card.id, buttons: [] });

  await t.press("Request changes");
  await t.sees("What should change?");
}
