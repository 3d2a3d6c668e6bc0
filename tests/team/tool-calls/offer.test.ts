import { expect, test } from "vitest";
import { extendTeam } from "../../../src/config/team-file/extend-team.ts";
import { withDefaults } from "../../../src/team/definitions.ts";
import { describeSandboxed } from "../../support/sandbox.ts";
import { open } from "../../threads/support.ts";

const own = { name: "own", description: "", parameters: { type: "object" }, run: async () => "" };
const work = {
  name: "Work",
  tools: ["files", "shell", "ask", own],
  offer: ["read_file", "shell"],
  run: async (context) => `${await context.ask()} ${(await context.tool("show_changes")).text}`,
};
const roles = [{ name: "Ada", watch: ["UserRequirement"], actions: [work] }];
const team = { name: "solo", supervisor: "sop", roles } as const;

async function offered(settings: object): Promise<string[]> {
  const { thread, model } = await open(team, { Ada: ["Done."] }, { settings });
  const { messages } = await thread.say("Ana", "@Troupe do it");
  expect(messages.at(-1).text).toBe("Done. Nothing has changed.");
  return model.requests[0].tools.map(({ name }) => name).sort();
}

describeSandboxed("an action's offer", () => {
  test("narrows the workspace's tools for the model, and not for code", async () => {
    expect(await offered({})).toEqual(["ask_person", "own", "read_file", "shell"]);
  });
});

test("with no shell, the tools that it stands in for are offered", async () => {
  expect((await offered({ sandbox: { kind: "off" } })).join(" ")).toBe(
    "ask_person delete_file list_files move_file own read_file",
  );
});

test("a team file that names an action's groups gets all of their tools", () => {
  const offerAfter = (change: object) => {
    const changed = [{ name: "Ada", actions: [{ name: "Work", ...change }] }];
    const draft = { name: "mine", supervisor: {}, roles: changed };
    return extendTeam(withDefaults(team), draft, new Map()).roles[0].actions[0].offer;
  };
  expect(offerAfter({ prompt: "Work harder." })).toEqual(work.offer);
  expect(offerAfter({ tools: ["files"] })).toBeUndefined();
});
