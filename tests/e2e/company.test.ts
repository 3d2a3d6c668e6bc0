import { execFileSync } from "node:child_process";
import { strFromU8, unzipSync } from "fflate";
import { expect, onTestFinished, test } from "vitest";
import { FIRST, HIGH_SCORES, inTurn, PRD, submit } from "../bots/company/company-script.ts";
import { isFullSuite } from "../support/needs.ts";
import { describeSandboxed } from "../support/sandbox.ts";
import { makeFolder, removeFolder, startServe } from "../support/serve.ts";
import { Conversation } from "./conversation.ts";
import { PLATFORMS } from "./platforms.ts";
import { HANG, startScriptedModel } from "./script.ts";

/** Unpacks the nth run's zip as a user would, and gives a way to run Python in it. */
async function unpack(talk: Conversation, nth: number) {
  await talk.sees("It keeps to the rules", nth);
  await talk.closing(nth);
  const uploads = () => talk.posts().flatMap(({ files }) => files);
  const look = () => uploads().filter(({ name }) => name === "project.zip")[nth - 1];
  const zip = await talk.until(look, "the zip");
  const entries = Object.entries(unzipSync(zip.bytes));
  const files = Object.fromEntries(entries.map(([path, bytes]) => [path, strFromU8(bytes)]));
  const cwd = makeFolder(files);
  onTestFinished(() => removeFolder(cwd));
  const python = (...args: string[]) => execFileSync("python3", args, { cwd, encoding: "utf8" });
  return { files, python };
}

describeSandboxed("the company, in chat", () => {
  test("is killed after the design, resumes at the tasks, delivers a working zip, and changes it", async () => {
    const model = await startScriptedModel();
    const chats = await Promise.all(
      PLATFORMS.slice(0, isFullSuite ? undefined : 1).map(({ start }) => start()),
    );
    const serve = await startServe({ servers: [...chats, model] });
    onTestFinished(async () => {
      await serve.close();
      await Promise.all([model, ...chats].map((server) => server.close()));
    });
    const threads = chats.map((chat) => {
      const Paula = [submit({ ...PRD, undone: ["Deploying it to Heroku"] })];
      const part = model.cast(inTurn({ Morgan: [HANG] }, { ...FIRST, Paula }, HIGH_SCORES));
      return { part, talk: new Conversation(chat, part) };
    });

    for (const { talk } of threads) await talk.start("team=company");
    for (const { talk } of threads) {
      await talk.request("Morgan");
      await talk.file("design.md");
    }
    await serve.kill();
    await serve.restart();

    const delivered = [];
    for (const { talk, part } of threads) {
      const { files, python } = await unpack(talk, 1);
      delivered.push(files);
      expect(["Paula", "Archie", "Morgan"].map((role) => part.requests(role).length)).toEqual([
        1, 1, 2,
      ]);
      expect((await talk.closing(1)).text).toContain("Deploying it to Heroku");
      expect(talk.matching("The rules stay apart")).toHaveLength(1);
      expect((await talk.sees("Tests passed.")).author).toContain("Quinn");
      expect(strFromU8((await talk.file("design.md")).bytes)).toBe(files["docs/design.md"]);
      expect(python("main.py", "--demo")).toBe("Score: 2\n");
      expect(python("-m", "pytest", "-q")).toContain("2 passed");

      await talk.mention("add a high-score table");
    }
    for (const [index, { talk }] of threads.entries()) {
      const { files, python } = await unpack(talk, 2);
      expect(python("main.py", "--demo")).toBe("High scores: [2]\n");
      expect(python("-m", "pytest", "-q")).toContain("3 passed");
      expect(files["game.py"]).toBe(delivered[index]["game.py"]);
      expect(files["docs/prd.md"]).toContain("Shows the best three");
    }
    expect([model, ...chats].flatMap(({ violations }) => violations)).toEqual([]);
  }, 360_000);
});
