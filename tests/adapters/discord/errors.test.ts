import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { createClients } from "../../../src/adapters/discord/clients.ts";
import { attempt } from "../../../src/adapters/discord/errors.ts";
import { AnswerCache } from "../../../src/adapters/shared/answer-cache.ts";
import { fault } from "./harness.ts";

/** What comes of a write that something other than Discord answers. */
async function answeredBy(answer, timeout = 15_000) {
  const server = createServer((_request, response) => answer(response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { rest } = createClients("token", `http://127.0.0.1:${server.address().port}/api`);
  rest.options.timeout = timeout;
  return attempt({ action: "post", writes: true }, () => rest.post("/x")).catch((error) => error);
}

test("a proxy's refusal is not taken for a closed thread", async () => {
  const error = await answeredBy((response) => response.writeHead(403).end("<html>Blocked"));
  expect(error).toMatchObject(fault("busy", /on the way/));
});

test("a 429 that names no time is not asked again at once", async () => {
  const error = await answeredBy((response) => response.writeHead(429).end());
  expect(error).toMatchObject({ fault: "busy", retryAfterMs: 1000 });
});

test("an answer that stalls half way runs out of time", async () => {
  const error = await answeredBy((response) => response.writeHead(200).write("{"), 300);
  expect(error.fault).toBe("uncertain");
});

test("answers are kept within a bound, and failures not at all", async () => {
  const answers = new AnswerCache({ max: 2, ttl: 60_000 });
  await expect(answers.get("a", () => Promise.reject(new Error("Down")))).rejects.toThrow();
  for (const key of ["a", "b", "c"]) expect(await answers.get(key, async () => key)).toBe(key);
  expect(await answers.get("c", async () => "again")).toBe("c");
  expect(await answers.get("a", async () => "again")).toBe("again");
});
