import { describe, onTestFinished } from "vitest";
import { scriptedModel, startThread } from "../../../src/app/testing.ts";
import { defineAction, defineRole } from "../../../src/team/definitions.ts";
import { defineTeam } from "../../../src/team/teams/team-faults.ts";
import { CHROMIUM, hasSandbox } from "../../support/needs.ts";

export const describeBrowser = describe.runIf(hasSandbox && CHROMIUM !== undefined);

export const html = (body: string) =>
  `<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width"><body style="margin:8px">${body}</body>`;

export const DOT =
  '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><circle r="9"/></svg>';

/** Writes the files, and gives the result of each browser call, the run's, and the closing message. */
export async function browse(files: Record<string, string>, ...calls: object[]) {
  const results = [];
  const action = defineAction({
    name: "Look",
    tools: ["files", "browser"],
    async run(context) {
      for (const [path, content] of Object.entries(files)) {
        await context.tool("write_file", { path, content });
      }
      for (const args of calls) results.push(await context.tool("browser", args));
      return "Done.";
    },
  });
  const roles = [defineRole({ name: "Quinn", watch: ["UserRequirement"], actions: [action] })];
  const team = defineTeam({ name: "look", supervisor: "sop", roles });
  const thread = await startThread({ team, model: scriptedModel({}) });
  onTestFinished(() => thread.close());
  const run = await thread.say("Ana", "@Troupe look");
  return { results, run, closing: thread.posts().at(-1).text };
}
