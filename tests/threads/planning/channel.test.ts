import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { any } from "../../../src/bots/any/index.ts";
import { personaOf } from "../../../src/delivery/render/personas.ts";
import { textOf } from "../../team/harness.ts";
import { openOffice } from "../access/office.ts";
import { ANSWER, DESIGN, designs, POET, picks } from "./designs.ts";

const TASK = "@Troupe write a verse about the autumn sale";

/** The planner says what `plans` holds, and every role says "Done". */
async function open(written = {}) {
  const plans = [];
  const settings = { defaultTeam: "any", sandbox: "off", ...written };
  const script = ({ caller }) => (caller === "Planner" ? plans.shift() : "Done");
  const o = await openOffice("slack", settings, script, [any]);
  const requests = () => o.model.requests.filter(({ caller }) => caller === "Planner");
  const planned = () => requests().map(textOf);
  return {
    ...o,
    settings,
    planned,
    choices: (at) => requests().at(at).tools[0].parameters.properties.team.enum.join(" "),
    async plan(replies, where = {}, task = TASK) {
      plans.push(...replies);
      return o.say(o.ana, task, where);
    },
    design: (where = {}, file = POET) => {
      plans.push(DESIGN, designs(file));
      return o.say(o.ana, TASK, where);
    },
    async answer(text, where = {}, user = o.ana) {
      await o.say(user, `@Troupe ${text}`, where);
      return o.last();
    },
    async rate(value) {
      const messageId = String(o.posts.findLastIndex(({ text }) => text.includes("Finished.")));
      const [author, emoji] = [
        { id: o.ana, name: "Ana" },
        { name: value, value },
      ];
      await o.deliver({
        kind: "reaction",
        id: messageId,
        messageId,
        author,
        emoji,
        removed: false,
        at: 1,
      });
      await o.idle();
    },
  };
}

describe("a saved team", () => {
  test("survives a restart, works by name, as a default and for the planner, in its channel alone", async () => {
    const o = await open();
    await o.design();
    expect(await o.answer("save as Verses")).toContain("Saved as **Verses**");
    await o.restart();

    await o.answer("team=verses one more", { thread: "named" });
    expect((await o.run("named")).team.name).toBe("Verses");
    expect(await o.answer("teams")).toContain("**Verses**: Writes verse.");
    await o.plan([picks("Verses")], { thread: "picked" });
    expect((await o.run("picked")).team.name).toBe("Verses");
    await o.answer("default team=verses");
    await o.answer("another", { thread: "usual" });
    expect(await o.run("usual")).toMatchObject({ status: "finished", team: { name: "Verses" } });
    expect(o.planned()).toHaveLength(3);

    const elsewhere = { channel: o.other };
    expect(await o.answer("team=verses one more", elsewhere)).toMatch(
      /no team called.*one of solo, seat, any\.$/,
    );
    expect(await o.answer("teams", elsewhere)).not.toMatch(/verses/i);
    await o.plan([picks("solo")], elsewhere);
    expect(o.planned().at(-1)).not.toMatch(/verses|poet/i);
  });

  test("is replaced with its old file in hand, and dropped with the default that names it", async () => {
    const o = await open();
    await o.design();
    await o.answer("save as verses");
    expect(await o.answer("save as verses")).not.toContain("replaces");
    await o.design({ thread: "b" }, POET.replaceAll("Poet", "Bard"));
    expect(await o.answer("save as VERSES", { thread: "b" })).toMatch(/\*\*verses\*\*.*replaces/s);
    expect(Buffer.from(o.posts.at(-1).files[0].bytes).toString()).toContain("name: Poet");
    await o.answer("default team=verses");
    await o.answer("one more", { thread: "c" });
    expect(o.model.requests.at(-1).caller).toBe("Bard");

    expect(await o.answer("forget team odes")).toMatch(/no saved team.*Choose one of verses\./);
    expect(await o.answer("forget team verses")).toMatch(/dropped.*use the team \*\*any\*\*/);
    expect(await o.answer("team=verses more", { thread: "d" })).toContain("no team called");
    await o.answer("shorter", { thread: "c" });
    expect(o.model.requests.filter(({ caller }) => caller === "Bard")).toHaveLength(3);
  });

  test("is not lost, and nor is a default, when several changes come at once", async () => {
    const o = await open({ repos: { shop: { url: "/unused", channels: ["C1"] } } });
    await o.design({ thread: "a" });
    await o.design({ thread: "b" });
    const get = o.store.values.get.bind(o.store.values);
    o.store.values.get = async (key) => {
      const value = await get(key);
      await sleep(20);
      return value;
    };
    const atOnce = (...texts) =>
      Promise.all(texts.map((text, at) => o.answer(text, { thread: "ab"[at] })));
    await atOnce("save as odes", "save as hymns");
    expect(await o.answer("teams")).toMatch(/^(?=.*odes)(?=.*hymns)/s);
    await atOnce("default team=odes", "default repo=shop");
    expect(await o.answer("default")).toMatch(/odes.*shop/);
  });

  test("can be saved after another team has worked in the thread, under any free name", async () => {
    const o = await open();
    await o.design();
    await o.answer("team=solo a note");
    expect(await o.answer("save as ASK")).toContain("Saved as **ASK**");
    await o.plan([picks("solo")], { thread: "b" });
    expect(o.choices(-1)).toBe("ANSWER solo seat DESIGN ASK");
  });

  test("does not speak through the account of a team that has since taken its name", async () => {
    const o = await open();
    await o.design();
    const { team } = await o.run();
    const loaded = { ...team, roles: [{ ...team.roles[0], account: { slack: "xoxb-1" } }] };
    expect(personaOf("Poet", team, loaded, "slack").token).toBeUndefined();
  });

  test("is listed with its description as one line of plain text", async () => {
    const o = await open();
    await o.design({}, POET.replace("Writes verse.", '"Verse\\n# See [this](x)"'));
    await o.answer("save as verses");
    const line = (await o.answer("teams")).split("\n").at(-1);
    expect(line).toMatch(/^- \*\*verses\*\*: Verse .* See \\\[this/);
  });

  test("does not carry a standing instruction that may be forgotten", async () => {
    const o = await open();
    await o.answer("remember: never mention the weather");
    await o.design({}, POET.replace("Write the verse.", "Rhyme. Never mention the weather."));
    expect(o.planned()[1]).toContain("never mention the weather");
    expect((await o.run()).team.roles[0].actions[0].prompt).toBe("Rhyme. Do what the task asks.");
  });

  test("needs a design, a plain name that is free, and room", async () => {
    const o = await open({ limits: { messagesPerMinute: 1000 } });
    await o.answer("team=solo a note", { thread: "solo" });
    expect(await o.answer("save as x", { thread: "solo" })).toContain("`team=solo` already starts");
    await o.plan([ANSWER], { thread: "asked" });
    expect(await o.answer("save as x", { thread: "asked" })).toContain("None has been designed");
    await o.design();
    for (const name of ["Solo", "a-n-y", "none"]) {
      expect(await o.answer(`save as ${name}`)).toContain("is taken");
    }
    expect(await o.answer(`save as ${"x".repeat(41)}`)).toContain("cannot be a team's name");
    for (let count = 1; count <= 20; count++) await o.answer(`save as team${count}`);
    expect(await o.answer("save as more")).toMatch(/20 saved teams.*forget team NAME/);
    expect(await o.answer("save as team20")).toContain("Saved");
  });

  test("is for those who may set the channel's defaults to save and drop", async () => {
    const o = await open({ access: { slack: { steer: "owners" } } });
    await o.design();
    expect(await o.answer("save as verses")).toContain("Only an admin");
    expect(await o.answer("save as verses", {}, o.boss)).toContain("Saved");
    expect(await o.answer("forget team verses")).toContain("Only an admin");
  });
});

describe("a channel's limits", () => {
  test("with a list of teams, `any` picks among those, and it and designs need to be listed", async () => {
    const o = await open({ access: { slack: { teams: ["any", "solo"] } } });
    await o.design();
    expect(o.choices(0)).toBe("ANSWER solo DESIGN ASK");
    await o.answer("save as verses");

    await o.restart({ ...o.settings, access: { slack: { teams: ["solo"] } } });
    for (const text of ["team=any more", "team=verses more", "more"]) {
      expect(await o.answer(text)).toMatch(/no team called.*Choose one of solo\.$/);
    }
    expect(await o.answer("save as odes")).toContain("list `any` there");
    await o.answer("a note", { thread: "b" });
    expect((await o.run("b")).team.name).toBe("solo");
  });

  test("a design is not told of another channel's MCP server, and may not use it", async () => {
    const server = (channel) => ({ command: "unused", channels: [channel] });
    const o = await open({ mcp: { tracker: server("C1"), payroll: server("C2") } });
    const greedy = POET.replace("prompt:", "tools: [mcp:payroll], prompt:");
    await o.plan([DESIGN, designs(greedy), designs(POET)]);
    const [, first, repair] = o.planned();
    expect(first).toContain("mcp:tracker");
    expect(first).not.toContain("payroll");
    expect(repair).toContain('tools[0] is "mcp:payroll"');
    expect(JSON.stringify((await o.run()).team)).not.toContain("payroll");
  });
});

describe("past runs", () => {
  const SIMILAR = "@Troupe write a verse about the winter sale";

  test("a design that did well is offered first and reused, with no word of its task", async () => {
    const o = await open();
    await o.design();
    await o.rate("up");
    await o.plan([picks("poet")], { thread: "b" }, SIMILAR);

    expect(o.planned()).toHaveLength(3);
    expect(o.planned()[2]).toMatch(
      /ANSWER:.*\n- poet: Writes verse\. It did well on 1 similar task, so prefer it/,
    );
    expect(JSON.stringify(await o.log("b"))).not.toContain("autumn");
    expect((await o.run("b")).team).toEqual((await o.run()).team);
    expect(o.said(/bringing back a team.* \*\*poet\*\*: Writes/)).toHaveLength(1);

    await o.plan([picks("solo")], { thread: "c" }, "@Troupe migrate our database");
    await o.plan([picks("solo")], { channel: o.other }, SIMILAR);
    expect(o.planned().slice(3).join()).not.toContain("poet");
  });

  test("one that did badly is not offered, but is a lesson for the next design", async () => {
    const o = await open();
    await o.design();
    await o.rate("down");
    await o.plan([picks("solo")], { thread: "b" });
    await o.rate("down");
    await o.plan([DESIGN, designs(POET)], { thread: "c" }, SIMILAR);
    const [choice, design] = o.planned().slice(-2);
    expect(o.choices(-2)).toBe("ANSWER seat solo DESIGN ASK");
    expect(choice).toContain("It did badly on 1 similar task.");
    expect(design).toContain("- Poet (Rhyme) went badly: 2 turns.");
  });
});
