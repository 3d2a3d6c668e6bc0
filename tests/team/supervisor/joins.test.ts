import { expect, test } from "vitest";
import { open, role, route, TASK } from "../harness.ts";

/** Short and Long start together, Longer follows Long, and Join watches both ends. */
function diamond(independent, { joinRun = undefined, longWatches = [] } = {}) {
  const step = (name, watch, run = () => `${name} is done.`) =>
    role(name, `${name}Work`, watch, { run }, { independent });
  return [
    step("Short", ["UserRequirement"]),
    step("Long", ["UserRequirement", ...longWatches]),
    step("Longer", ["LongWork"]),
    step("Join", ["ShortWork", "LongerWork"], joinRun),
  ];
}

async function routesOf(mode, roles) {
  const { thread, routes } = await open(mode, roles, { Supervisor: [route("FINISH")] });
  await thread.say("ann", TASK);
  return routes();
}

test.each(["auto", "sop"])("a role waits for the longer of two branches, in %s", async (mode) => {
  expect(await routesOf(mode, diamond(true))).toEqual(["Short+Long", "Longer", "Join", "FINISH"]);
});

test("a team with no independent role keeps its plain rounds", async () => {
  const rounds = ["Short+Long", "Longer+Join", "Join", "FINISH"];
  expect(await routesOf("sop", diamond(false))).toEqual(rounds);
});

test("a role that can send work back still waits for it", async () => {
  const verdicts = ["rejected", "approved"];
  const joinRun = () => ({ text: "Reviewed.", verdict: verdicts.shift() });
  const roles = diamond(true, { joinRun, longWatches: ["JoinWork.rejected"] });
  const rounds = ["Short+Long", "Longer", "Join", "Long", "Longer", "Join", "FINISH"];
  expect(await routesOf("sop", roles)).toEqual(rounds);
});

test("a branch that ends with nothing frees the role", async () => {
  const roles = diamond(true);
  roles[2].actions[0].run = () => undefined;
  expect(await routesOf("sop", roles)).toEqual(["Short+Long", "Longer", "Join", "FINISH"]);
});

test("roles in one cycle do not wait for each other", async () => {
  const roles = diamond(true, { longWatches: ["JoinWork"] });
  const { thread, routes } = await open("sop", roles, {}, { team: { maxTurns: 4 } });
  await thread.say("ann", TASK);
  expect(await routes()).toEqual(["Short+Long", "Longer+Join"]);
});
