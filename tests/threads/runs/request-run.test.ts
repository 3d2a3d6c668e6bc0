import { expect, test } from "vitest";
import { DISCORD, HOME, openOffice } from "../access/office.ts";
import { solo, writer } from "../support.ts";

async function withRequests(settings = {}) {
  const o = await openOffice("discord", settings);
  const request = async (id, user, task) => {
    await o.service().requestRun(o.chat(), {
      id,
      place: { channel: o.channel, thread: "t" },
      task,
      author: { id: user, name: "Ana" },
      origin: { server: HOME },
      why: "library",
    });
    await o.idle();
  };
  const starts = async () => (await o.log()).filter(({ type }) => type === "run.started");
  return { o, request, starts };
}

test("a request starts one run with no message, and later a follow-up with the thread's team", async () => {
  const { o, request, starts } = await withRequests();
  await request("first", o.ana, "team=seat stop");
  await request("first", o.ana, "team=seat stop");
  expect(await starts()).toMatchObject([{ why: "library", task: "first", starter: { id: o.ana } }]);
  await request("second", o.ana, "warmer");
  expect(o.last()).toContain("still open");
  await o.press(o.ana, "Approve");
  await request("third", o.ana, "budget=1");
  expect(o.last()).toContain("The task is empty");
  await request("fourth", o.ana, "warmer");
  expect(await starts()).toMatchObject([{}, { task: "fourth", team: { name: "seat" } }]);
});

test("a request for someone with no access starts nothing", async () => {
  const { o, request, starts } = await withRequests({
    access: { discord: { users: [DISCORD.ana] } },
  });
  await request("first", o.eve, "greet");
  await expect.poll(o.last).toContain("you do not have access");
  expect(await starts()).toEqual([]);
});

test("a run that is denied kinds of tools is offered none of them, and says so", async () => {
  const actions = [{ name: "Look", tools: ["fetch", "mcp:tracker", "ask"] }];
  const team = { ...solo, name: "looker", roles: [{ ...writer, actions }] };
  const settings = { mcp: { tracker: { command: "no-such-server" } } };
  const o = await openOffice("slack", settings, undefined, [team]);
  await o.service().requestRun(o.chat(), {
    id: "alert",
    place: { channel: o.channel, thread: "t" },
    task: "find the cause",
    author: { id: o.ana, name: "Ana" },
    why: "library",
    fixed: { team: "looker", denied: ["web", "mcp"] },
  });
  await o.idle();
  expect(o.model.requests[0].tools.map(({ name }) => name)).toEqual(["ask_person"]);
  expect(o.said(/may not use (the web|MCP servers)/)).toHaveLength(2);
});
