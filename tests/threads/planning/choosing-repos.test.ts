import { describe, expect, test } from "vitest";
import { any } from "../../../src/bots/any/index.ts";
import { calls, textOf } from "../../team/harness.ts";
import { openOffice } from "../access/office.ts";
import { ANSWER, picks } from "./designs.ts";
import { repository } from "./repository.ts";

/** Like `fix`, it needs a repository. */
const mender = {
  name: "mender",
  supervisor: "sop",
  roles: [
    {
      name: "Mender",
      watch: ["UserRequirement"],
      actions: [{ name: "Mend", tools: ["evidence"], run: ({ ask }) => ask("Mend it.") }],
    },
  ],
};

const unused = (description?: string, channel = "C1") => ({
  url: "/unused",
  channels: [channel],
  description,
});
const TWO = {
  blog: unused("Our articles"),
  shop: unused("The storefront"),
  payroll: unused("Salaries", "C2"),
};
const WHICH = picks("ASK", { repo: "none", question: "Which repository?" });

async function open(repos, lines = {}) {
  const settings = { defaultTeam: "any", sandbox: "off", repos };
  const script = ({ caller }) => lines[caller]?.shift() ?? "Done";
  const o = await openOffice("slack", settings, script, [any, mender]);
  const requests = (who) => o.model.requests.filter(({ caller }) => caller === who);
  return {
    ...o,
    tell: (text, where = {}) => o.say(o.ana, text, where),
    asked: (who, at = -1) => textOf(requests(who).at(at)),
    fields: (at = -1) => requests("Planner").at(at).tools[0].parameters.properties,
    async outcome() {
      const { status, team, repo = "no repository" } = await o.run();
      return `${status}: ${team.name} on ${repo}`;
    },
    callers: () => o.model.requests.map(({ caller }) => caller),
  };
}

describe("the channel's only repository", () => {
  test("is used when the task names none, and `ok fix it` takes the diagnosis there", async () => {
    const diagnosis = "billing.py line 2 refunds the shipping too. Shall I have it fixed?";
    const o = await open(
      { shop: repository({ channels: ["C1"] }), payroll: TWO.payroll },
      {
        Planner: [ANSWER, picks("mender")],
        Guide: [calls("read_file", { path: "billing.py" }), diagnosis],
      },
    );
    await o.tell("@Troupe refunds are too high, look into this");
    expect(o.asked("Planner")).not.toMatch(/no repository|payroll/);
    expect(o.asked("Guide")).toContain("return order.total");
    expect(o.posts[0].text).toContain("on **shop**");

    await o.restart();
    await o.tell("ok fix it");
    expect(await o.run()).toMatchObject({ repo: "shop", team: { name: "mender" } });
    expect(o.fields().repo).toBeUndefined();
    expect(o.asked("Mender")).toContain(diagnosis);
    expect(o.callers()).toEqual(["Planner", "Guide", "Guide", "Planner", "Mender"]);
  });

  test("is left out of a task that needs none, until a follow-up does", async () => {
    const Planner = [picks("solo", { repo: "none" }), picks("solo")];
    const o = await open({ shop: unused() }, { Planner });
    await o.tell("@Troupe write a haiku");
    expect((await o.run()).repo).toBeUndefined();
    await o.tell("@Troupe team=any put it on the home page");
    expect((await o.run()).repo).toBe("shop");
  });

  test("is not used after `repo=none`, in follow-ups either", async () => {
    const o = await open(
      { shop: unused() },
      { Planner: [picks("solo", { repo: "shop" }), picks("solo")] },
    );
    for (const text of ["repo=none write a haiku", "team=any another"]) {
      await o.tell(`@Troupe ${text}`);
      expect(await o.outcome()).toBe("finished: solo on no repository");
      expect(o.asked("Planner")).not.toContain("shop");
    }
    await o.tell("@Troupe team=mender refunds are wrong");
    expect(o.last()).toContain("needs a repository");
  });

  test("goes to a named team only if that needs one", async () => {
    const o = await open({ shop: repository({ channels: ["C1"] }) });
    await o.tell("@Troupe team=mender refunds are wrong");
    await o.tell("@Troupe team=solo write a haiku", { thread: "b" });
    expect([(await o.run()).repo, (await o.run("b")).repo]).toEqual(["shop", undefined]);
  });
});

describe("a named team that only reads", () => {
  const teamWith = (name: string, tools: string[]) => ({
    ...mender,
    name,
    roles: [{ ...mender.roles[0], actions: [{ name: "Look", tools, run: () => "Seen" }] }],
  });
  const teams = [teamWith("reader", ["repo"]), teamWith("surfer", ["repo", "fetch"])];

  test("gets the channel's only repository, unless it has the web or is told `repo=none`", async () => {
    const repos = { shop: repository({ channels: ["C1"] }) };
    const cases = { reader: "shop", surfer: undefined, "reader repo=none": undefined };
    for (const [lead, repo] of Object.entries(cases)) {
      const o = await openOffice("slack", { sandbox: "off", repos }, () => "Done", teams);
      await o.say(o.ana, `@Troupe team=${lead} is billing sound?`);
      expect(await o.run()).toMatchObject({ status: "finished" });
      expect((await o.run()).repo).toBe(repo);
    }
  });

  test("tells people of `repo=` where there are several", async () => {
    const o = await openOffice("slack", { sandbox: "off", repos: TWO }, () => "Done", teams);
    await o.say(o.ana, "@Troupe team=reader is billing sound?");
    expect(o.said(/`repo=NAME`. Choose from blog, shop\./)).toHaveLength(1);
  });
});

describe("of several repositories", () => {
  test("the planner chooses by description, among the channel's own", async () => {
    const Planner = [
      picks("mender", { repo: "none" }),
      picks("solo", { repo: "payroll" }),
      picks("solo", { repo: "shop" }),
    ];
    const o = await open(TWO, { Planner });
    await o.tell("@Troupe the cart is slow");
    expect(o.asked("Planner", 0)).toContain("- blog: Our articles\n- shop: The storefront\n- none");
    expect(o.asked("Planner", 1)).toContain("The mender team needs a repository");
    expect((await o.run()).repo).toBe("shop");
    await o.tell("@Troupe team=mender it crashes", { thread: "b" });
    expect(o.last()).toContain("Choose from blog, shop.");
  });

  test.each([
    ["repo=shop", {}, "shop"],
    ["@Troupe repo=Shop and be quick", {}, "shop"],
    ["repo=none", {}, "no repository"],
    ["the storefront one", { repo: "shop" }, "shop"],
  ])("the answer to its question may be %j", async (answer, chosen, repo) => {
    const o = await open(TWO, { Planner: [WHICH, picks("solo", chosen)] });
    await o.tell("@Troupe it is slow");
    expect(o.said(/Which repository/)).toHaveLength(1);
    await o.restart();
    await o.tell(answer);
    expect(await o.outcome()).toBe(`finished: solo on ${repo}`);
    expect(o.callers()).toEqual(["Planner", "Planner", "Wendy"]);
  });

  test("an answer cannot name another channel's, nor set other options", async () => {
    const o = await open(TWO, { Planner: [WHICH] });
    await o.tell("@Troupe it is slow");
    await o.tell("repo=payroll");
    expect(o.last()).toMatch(/no repository called.*Choose one of blog, shop/);
    await o.tell("@Troupe repo=shop budget=9");
    expect(o.last()).toContain("Options only count at the start");
    expect(await o.outcome()).toBe("waiting: any on no repository");
  });
});

test("a file that came before the repository was chosen is in its workspace", async () => {
  const o = await open(
    { shop: repository({ channels: ["C1"] }) },
    {
      Planner: [picks("ANSWER", { repo: "none" }), ANSWER],
      Guide: ["A log.", calls("search_files", { pattern: "refund" }), "Found."],
    },
  );
  const text = `refund failed\n${"PLANTED line\n".repeat(2000)}`;
  const files = [
    { name: "app.log", size: text.length, source: Buffer.from(text).toString("base64") },
  ];
  await o.tell("@Troupe what is this?", { extras: { files } });
  expect(o.asked("Planner")).toContain("app.log");
  expect(o.asked("Planner")).not.toContain("PLANTED");
  await o.tell("@Troupe team=any which code wrote it?");
  expect(o.model.requests.at(-1).messages.at(-1).text).toMatch(/^(?=.*app\.log)(?=.*billing\.py)/s);
});
