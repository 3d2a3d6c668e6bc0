import { expect, test } from "vitest";
import { calls, open, role, TASK, trio } from "../harness.ts";

const CODE = "def product(xs): return math.prod(xs)";

const ring = (size) =>
  Array.from({ length: size }, (_, n) =>
    role(`R${n}`, `A${n}`, n === 0 ? ["UserRequirement", `A${size - 1}`] : [`A${n - 1}`]),
  );

test("a role that repeats itself gets one new plan, and then people are asked", async () => {
  const { thread, eventsOf, requestsOf } = await open("llm", trio(), ({ caller }) =>
    caller === "Supervisor" ? "Alice" : CODE,
  );
  const result = await thread.say("ann", TASK);
  expect(result).toMatchObject({
    status: "waiting",
    reason: expect.stringContaining("Alice kept repeating"),
  });
  expect(requestsOf("Alice")).toHaveLength(6);
  expect((await eventsOf("route")).filter(({ replan }) => replan)).toHaveLength(1);
  await thread.say("ann", "try again");
  expect(requestsOf("Alice").length).toBeGreaterThan(7);
});

test.each([
  [
    "thanks",
    2,
    (n) =>
      ["Thanks!", "You are welcome.", "Great work, team", "Sounds good", "Noted", "OK", "Perfect"][
        n % 7
      ],
  ],
  ["a cycle of six", 6, () => "The same point about caching."],
  ["silence", 2, () => ""],
])("%s stalls well before the turn limit", async (_, size, reply) => {
  let n = 0;
  const roles = ring(size).map((each, index) => ({
    ...each,
    actions: [
      {
        name: `A${index}`,
        run: async () => ({ text: reply(n++), next: `R${(index + 1) % size}` }),
      },
    ],
  }));
  const { thread } = await open("sop", roles, {});
  expect((await thread.say("ann", TASK)).reason).toContain("We have stalled");
  expect(n).toBeLessThan(16);
});

const untilTheLimit = async (roles, script) => {
  const { thread, eventsOf } = await open("sop", roles, script, { team: { maxTurns: 10 } });
  expect((await thread.say("ann", TASK)).reason).toContain("limit of 10 turns");
  expect((await eventsOf("route")).some(({ replan }) => replan)).toBe(false);
};

test("code that changes by a sign is progress", async () => {
  let n = 0;
  await untilTheLimit(ring(2), () => `x = ${"-".repeat(++n)}1`);
});

test("new drafts are progress, however many reviewers only nod", async () => {
  let n = 0;
  await untilTheLimit(ring(4), ({ caller }) => (caller === "R0" ? `Chapter ${++n}` : "Looks good"));
});

test("changed files are progress, whatever is said", async () => {
  let n = 0;
  const roles = ring(2).map((each) => ({
    ...each,
    actions: [{ ...each.actions[0], tools: ["files"] }],
  }));
  await untilTheLimit(roles, ({ messages }) =>
    messages.at(-1).role === "tool"
      ? "Done."
      : calls("write_file", { path: "a.txt", content: `${++n}` }),
  );
});
