import { describe, expect } from "vitest";
import { isFullSuite } from "../../support/needs.ts";
import { textFile } from "../conversation.ts";
import { HANG, held } from "../script.ts";
import type { Scenario } from "../stage.ts";

const CODE = 'if __name__ == "__main__":\n    print(2*3*4)';

export function wording(scenario: Scenario): void {
  scenario("writes an option loosely, and then two commands", async ({ talk }) => {
    const t = talk({ Alice: [HANG] });
    t.thread = (await t.mention(`${t.task} budget=2.50`)).thread;
    await t.card("of $2.50");
    expect((await t.request("Alice")).text).not.toContain("budget=");
    await t.mention("budget to $1");
    await t.sees("set the cap to $1.00");
    await t.mention("please stop");
    await t.sees("José stopped the run");
  });

  scenario("is asked before a near miss raises the cap", async ({ talk }) => {
    const t = talk();
    await t.mention(`${t.task} budget=5`);
    await t.sees("Did you mean the option `budget=5`?");
    expect(t.part.requests()).toEqual([]);
  });

  describe.runIf(isFullSuite)("more loosely", () => {
    for (const [lead, card] of [
      ["budget $0.50", "of $0.50"],
      ["*budget=0.50*", "of $0.50"],
      ["`budget=0.50`", "of $0.50"],
      ["team = seat", "Team seat"],
    ] as const) {
      scenario(`leads a task with ${lead}`, async ({ talk }) => {
        const t = talk();
        await t.start(lead);
        await t.card(card);
      });
    }
  });

  scenario("sees parsed code as code, in one post with its file", async ({ talk }) => {
    const t = talk({ Alice: [`Here it is:\n\`\`\`python\n${CODE}\n\`\`\``] });
    await t.start("team=parsing");
    await t.closing();
    const [post, ...others] = t.posts().filter(({ author }) => author === "Alice");
    expect(post.text.replace("```python", "```")).toBe(`\`\`\`\n${CODE}\n\`\`\``);
    expect([post.files.map(({ name }) => name), others]).toEqual([["main.py"], []]);
    const { text } = await t.request("Bob");
    expect(text).toContain(CODE);
    expect(text).not.toContain("```python");
  });

  scenario("invites a colleague, whose evidence reaches the roles", async ({ talk, chat }) => {
    const draft = held();
    const t = talk({ Alice: [draft] });
    const kim = chat.addUser("Kim");
    await t.start();
    await t.request("Alice");
    // The console knows a person once they have written.
    await t.say("I have seen this before", { by: kim });
    await t.command(`invite ${chat.mention(kim)}`);
    // Only Discord keeps others out by default.
    const answer = chat.name === "discord" ? "invited Kim" : "already reads what Kim writes";
    await t.sees(answer);
    await t.say("The log says so", { by: kim, files: [textFile("app.log", "disk full")] });
    await t.status();
    draft.release("A draft");
    expect((await t.request("Bob")).text).toMatch(/Kim.*The log says so.*disk full/s);
  });
}
