import { expect, test } from "vitest";
import { any } from "../../../src/bots/any/index.ts";
import { openOffice } from "../access/office.ts";
import { POET, picks } from "./designs.ts";

const repo = (channel) => ({ url: "/unused", channels: [channel] });

/** A user's team, whose one action gives this result. */
function desk(name, run) {
  const role = { name: "Clerk", avatar: ":bell:", watch: ["UserRequirement"] };
  const actions = [{ name: "Sort", run }, { name: "Linger" }];
  return { name, supervisor: "sop", roles: [{ ...role, think: "byOrder", actions }] };
}

async function handOff(handTo, { task = "help", more = [any], ...settings } = {}) {
  const teams = [desk("desk", async () => ({ text: "Not for us.", handTo })), ...more];
  const repos = { shop: repo("C1"), payroll: repo("C2") };
  const o = await openOffice("slack", { sandbox: "off", repos, ...settings }, undefined, teams);
  await o.say(o.ana, `@Troupe team=desk ${task}`);
  return o;
}

test("any action can hand its run to a team, with a repository, and its turn ends there", async () => {
  const o = await handOff({ team: "solo", repo: "shop" });
  expect(await o.run()).toMatchObject({ status: "finished", repo: "shop", team: { name: "solo" } });
  expect(o.posts[1]).toMatchObject({
    text: "Not for us.",
    persona: { name: "Clerk", avatar: ":bell:" },
  });
  expect(o.model.requests.map(({ caller }) => caller)).toEqual(["Wendy"]);
});

test("its design is shown with its file, and can be saved", async () => {
  const o = await handOff({ design: POET });
  expect(o.posts[1].text).toMatch(/^Not for us\. \*\*poet\*\*: Writes verse\./);
  expect(o.posts[1].files.map(({ name }) => name)).toEqual(["poet.yaml"]);
  await o.say(o.ana, "@Troupe save as verses");
  expect(o.last()).toContain("Saved as **verses**");
});

const poet = (action, role = {}) => ({
  roles: [
    { name: "Poet", watch: ["UserRequirement"], actions: [{ name: "Rhyme", ...action }], ...role },
  ],
});

test.each([
  [
    "a team that is not listed",
    { team: "seat" },
    { access: { slack: { teams: ["desk", "solo"] } } },
    /"seat"\. Choose one of solo/,
  ],
  [
    "another channel's repository",
    { team: "solo", repo: "payroll" },
    {},
    /"payroll"\. Choose one of shop/,
  ],
  [
    "a repository after repo=none",
    { team: "solo", repo: "shop" },
    { task: "repo=none help" },
    /cannot move/,
  ],
  ["a design where no team plans", { design: POET }, { more: [] }, /A design may be used only/],
  [
    "the web with a repository",
    { design: poet({ tools: ["fetch"] }), repo: "shop" },
    {},
    /is "fetch"/,
  ],
  ["a model that is not set up", { design: poet({}, { model: "huge" }) }, {}, /is "huge"/],
  ["code", { design: poet({ run: async () => "x" }), once: true }, {}, /run/],
  ["a name alone", "solo", {}, /needs either `team`/],
  [
    "a circle",
    { team: "back" },
    { more: [desk("back", async () => ({ text: "", handTo: { team: "desk" } }))] },
    /a team called "desk"/,
  ],
])("a hand-off is refused for %s", async (_what, handTo, options, reason) => {
  const o = await handOff(handTo, options);
  expect(await o.run()).toMatchObject({ status: "paused", reason: expect.stringMatching(reason) });
  expect(o.model.requests).toEqual([]);
});

test("a run that the released planner left waiting for an answer is planned anew", async () => {
  const [role] = any.roles;
  const released = async ({ step, post, askPerson }) => {
    await step("people", () => 2);
    await post("Which repository?");
    await askPerson("");
  };
  let run = released;
  const actions = [{ ...role.actions[0], run: (context) => run(context) }];
  const settings = { defaultTeam: "any", sandbox: "off", repos: { shop: repo("C1") } };
  const script = ({ caller }) => (caller === "Planner" ? picks("solo") : "Done");
  const o = await openOffice("slack", settings, script, [
    { ...any, roles: [{ ...role, actions }] },
  ]);
  await o.say(o.ana, "@Troupe it is slow");
  expect((await o.run()).status).toBe("waiting");
  run = role.actions[0].run;
  await o.restart();
  await o.say(o.ana, "repo=shop");
  expect(await o.run()).toMatchObject({ status: "finished", repo: "shop", team: { name: "solo" } });
});
