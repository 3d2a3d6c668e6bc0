import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { giveWay } from "../../../src/team/util/timing.ts";

test("callers go on in order, and other events come between them", async () => {
  const order: string[] = [];
  const callers = ["a", "b", "c", "d"].map((name) => giveWay().then(() => order.push(name)));
  await setImmediate();
  order.push("mention");
  await Promise.all(callers);
  expect(order).toEqual(["a", "b", "mention", "c", "d"]);
});

test("a caller that is alone does not wait", async () => {
  await setImmediate();
  await setImmediate();
  expect(await Promise.race([setImmediate("waited"), giveWay().then(() => "went")])).toBe("went");
});
