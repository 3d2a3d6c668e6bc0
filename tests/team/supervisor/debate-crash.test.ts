import { expect, test } from "vitest";
import { LocalThread } from "../../../src/app/local-thread.ts";
import { createLogger } from "../../../src/app/logger.ts";
import { openScratch } from "../../../src/app/scratch.ts";
import { loadSettings } from "../../../src/app/settings.ts";
import { scriptedModel } from "../../../src/app/testing.ts";
import { defineTeam } from "../../../src/team/teams/team-faults.ts";
import { isFullSuite } from "../../support/needs.ts";
import { role, route, textOf } from "../harness.ts";

const NAMES = ["Priya", "Sam", "Rex"];

/** Each reply follows from its request alone, so a call that is made again gets the same. */
function reply(request) {
  const { caller, messages } = request;
  if (caller === "Supervisor") return route(textOf(request).includes("Rex-2") ? "FINISH" : "Rex");
  const take = messages.filter((message) => message.role === "assistant").length + 1;
  return caller === "Sam" && take === 2 ? "PASS" : `${caller}-${take}`;
}

/** Plays a debate, and restarts the service as soon as the log has `crashAt` events. */
async function play(supervisor: string, crashAt = Number.POSITIVE_INFINITY) {
  const debaters = NAMES.map((name) => role(name, "Argue", ["UserRequirement"]));
  const roles = [...debaters, role("Chair", "Decide", ["Argue"])];
  const team = defineTeam({ name: "crew", supervisor, roles, debate: { roles: NAMES, rounds: 1 } });
  const model = scriptedModel(reply);
  const { store, folder, discard } = await openScratch();
  const { settings } = loadSettings({ cwd: folder, env: {} });
  const posts: string[] = [];
  let events = 0;
  let restarted: Promise<void> | undefined;
  const thread = new LocalThread(
    {
      store,
      settings,
      teams: new Map([["crew", team]]),
      models: { default: model },
      logger: createLogger([], "warn"),
      onEvent() {
        if (++events === crashAt) restarted = thread.stop().then(() => thread.start());
      },
    },
    { platform: "test", onPost: ({ persona, text }) => void (persona && posts.push(text)) },
  );
  await thread.start();
  await thread.requestRun({
    author: { id: "ann", name: "ann" },
    task: "decide",
    why: "library",
    fixed: { team: "crew" },
  });
  await thread.settled();
  await restarted;
  const { status } = await thread.settled();
  await thread.stop();
  await discard();
  const openings = model.requests.filter(
    ({ caller, messages }) => NAMES.includes(caller) && messages.length === 1,
  );
  const isBlind = !openings.some((request) => /-\d/.test(textOf(request)));
  return { events, outcome: { status, isBlind, posts: posts.toSorted() } };
}

test.runIf(isFullSuite).each([
  ["sop", ["Chair-1", "Priya-1", "Priya-2", "Rex-1", "Rex-2", "Sam-1"]],
  ["auto", ["Chair-1", "Priya-1", "Rex-1", "Rex-2", "Sam-1"]],
])(
  "in %s, a restart after any event doubles no post and unblinds no opening",
  async (mode, posts) => {
    const { events } = await play(mode);
    expect(events).toBeGreaterThan(30);
    for (let at = 1; at <= events; at++) {
      const { outcome } = await play(mode, at);
      expect({ at, ...outcome }).toEqual({ at, status: "finished", isBlind: true, posts });
    }
  },
);
