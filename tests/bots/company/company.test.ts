import { execFileSync } from "node:child_process";
import { strFromU8, unzipSync } from "fflate";
import { describe, expect, onTestFinished, test } from "vitest";
import { scriptedModel, startThread } from "../../../src/app/testing.ts";
import { company } from "../../../src/bots/company/index.ts";
import { isFullSuite } from "../../support/needs.ts";
import { describeSandboxed } from "../../support/sandbox.ts";
import { makeFolder, removeFolder } from "../../support/serve.ts";
import {
  APPROVAL,
  DESIGN,
  FIRST,
  GAME,
  HIGH_SCORES,
  inTurn,
  MAIN,
  PLAN,
  PRD,
  submit,
  TESTS,
  writes,
} from "./company-script.ts";

const TASK = "@Troupe write a cli flappy bird game";
const NO_SANDBOX = { sandbox: { kind: "off" } };
const EVERYONE = "Paula Archie Morgan Erin Quinn";
const [BUILD, BUILT] = FIRST.Erin;
const THREE_ROWS = { ...PRD, requirements: [{ requirement: "A flap lifts the bird three rows" }] };

async function open(script, settings = {}, team = "company") {
  const model = scriptedModel(script);
  const thread = await startThread({ team, model, settings });
  onTestFinished(() => thread.close());
  const asked = (role) =>
    model.requests
      .filter(({ caller }) => caller === role)
      .map(({ messages }) => messages.map(({ text }) => text).join("\n"));
  /** A reply during which a person writes. */
  const during = (text, reply) => async () => {
    await thread.send("Ana", text);
    return reply;
  };
  return { thread, model, asked, during };
}

function filesOf({ files: [zip] }) {
  const entries = Object.entries(unzipSync(zip.bytes));
  return Object.fromEntries(entries.map(([path, bytes]) => [path, strFromU8(bytes)]));
}

const said = ({ messages }) => messages.filter(({ person }) => !person);
const speakers = (result) =>
  said(result)
    .map(({ from }) => from)
    .join(" ");
const lastText = ({ messages }) => messages.at(-1).text;

describeSandboxed("the company, running its work", () => {
  test("goes from an idea to a tested project in five posts, and takes a follow-up in three", async () => {
    const { thread, model, asked } = await open(inTurn(FIRST, HIGH_SCORES));
    const first = await thread.say("Ana", TASK);
    expect([speakers(first), model.requests.length]).toEqual([EVERYONE, 7]);
    expect(asked("Erin")[0]).toContain("step(flap: bool) -> bool");
    expect(asked("Quinn")[0].match(/^\+\+\+ .*/gm)).toEqual(["+++ b/game.py", "+++ b/main.py"]);
    expect(said(first)[0].text).toContain("Which key flaps? We assume f.");
    expect(said(first)[2].text).toBe(PLAN.text);
    expect(lastText(first)).toMatch(/Tests passed.*It starts/s);
    expect(thread.posts().filter(({ text }) => text.includes("2 passed"))).toHaveLength(1);
    expect(first.messages.at(-1).verdict).toBe("approved");
    expect(said(first).flatMap(({ files = [] }) => files.map(({ name }) => name))).toEqual([
      "prd.md",
      "design.md",
    ]);
    expect(Object.keys(filesOf(first)).join(" ")).toBe(
      "docs/design.md docs/prd.md docs/tasks.md game.py main.py test_game.py",
    );
    expect(filesOf(first)["docs/design.md"]).toMatch(/classDiagram.*sequenceDiagram/s);

    await thread.restart();
    const second = await thread.say("Ana", "@Troupe add a high-score table");
    expect(speakers(second)).toBe("Paula Erin Quinn");
    expect(said(second)[0].text).toBe("Added a high-score table.");
    expect(said(second).flatMap(({ files = [] }) => files)).toEqual([]);
    expect(asked("Paula")[1]).toMatch(/design\.md` as it stands.*tasks\.md` as it stands/s);
    expect(model.requests[0].tools.map(({ name }) => name)).not.toContain("delete_file");
    expect(asked("Erin")[2]).toMatch(/Shows the best three.*Unchanged .*design\.md/s);
    expect(thread.posts().at(-1).text).toContain("3 passed");
    expect(lastText(second)).not.toContain("It starts");
    const followUp = model.requests.filter(({ caller }) => caller === "Quinn")[2].messages.at(-1);
    expect(followUp.text.match(/^\+\+\+ .*/gm)).toEqual(["+++ b/main.py", "+++ b/scores.py"]);
    expect(filesOf(second)["game.py"]).toBe(GAME);
  });

  test("approves neither failing tests nor a crash at the start, whatever QA says", async () => {
    const broken = {
      "game.py": GAME.replace("+= 2", "+= 1"),
      "main.py": `${MAIN}\n    open("scores.txt", "w")\n    missing()`,
    };
    const { thread, asked } = await open({
      ...FIRST,
      Erin: [writes(broken), BUILT, writes({ "game.py": GAME }), "Mended.", BUILD, "Mended too."],
      Quinn: [...FIRST.Quinn, APPROVAL, APPROVAL],
    });
    const result = await thread.say("Ana", TASK);
    const reviews = said(result).filter(({ from }) => from === "Quinn");
    expect(reviews.map(({ verdict }) => verdict)).toEqual(["rejected", "rejected", "approved"]);
    expect(reviews[0].files.map(({ name }) => name)).toEqual([
      "test-output.txt",
      "start-output.txt",
    ]);
    expect(reviews[1].text).toMatch(/Tests passed.*It does not start/s);
    expect(reviews[2].undone).toEqual([]);
    expect(asked("Erin")[2]).toMatch(/assert 4 == 5.*NameError/s);
    expect(filesOf(result)).not.toHaveProperty(["scores.txt"]);
  });

  test.runIf(isFullSuite)("leaves a repository's own documents and tests alone", async () => {
    const origin = makeFolder({
      "docs/prd.md": "Ours\n",
      "docs/flappy/prd.md": "Ours\n",
      "test_own.py": "def test_own():\n    assert True\n",
    });
    onTestFinished(() => removeFolder(origin));
    const git =
      "git init -qb main && git add . && git -c user.name=T -c user.email=t@t commit -qm Start";
    execFileSync("sh", ["-c", git], { cwd: origin });
    const repos = { arcade: { url: origin, channels: ["local"] } };
    const Quinn = [writes({ "./test_own.py": TESTS }), APPROVAL, ...FIRST.Quinn];
    const { thread, asked } = await open({ ...FIRST, Quinn }, { repos });
    const result = await thread.say("Ana", "@Troupe repo=arcade write a cli flappy bird game");
    expect(asked("Quinn")[2]).toContain("`test_own.py` are undone");
    expect(lastText(result)).toMatch(/Tests passed.*It starts/s);
    expect(thread.posts().at(-1).text).toMatch(
      /Tested and reviewed.*3 passed with the patch and 1/s,
    );
    expect(strFromU8(result.files[0].bytes).match(/(?<=^\+\+\+ b\/).+/gm)).toEqual([
      "docs/flappy-2/design.md",
      "docs/flappy-2/prd.md",
      "docs/flappy-2/tasks.md",
      "game.py",
      "main.py",
      "test_game.py",
    ]);
  });
});

describe("the company, with no sandbox", () => {
  test("shows QA's doubt and approves nothing that was not run, under any names and prompts", async () => {
    const prompt = "{documents} {sources} {current} {file} {work} {format}";
    const roles = company.roles.map((role, index) => ({
      ...role,
      name: `Role ${index}`,
      actions: role.actions.map((action) => (index === 3 ? { ...action, prompt } : action)),
    }));
    const doubt = "I cannot check the 360 px layout.";
    const Quinn = [writes({ "test_game.py": TESTS }), { ...APPROVAL, text: doubt }];
    const lines = Object.values({ ...FIRST, Quinn });
    const script = Object.fromEntries(roles.map(({ name }, index) => [name, lines[index]]));
    const { thread, asked } = await open(script, NO_SANDBOX, {
      ...company,
      name: "renamed",
      roles,
    });
    const result = await thread.say("Ana", TASK);
    const { text, verdict, undone } = result.messages.at(-1);
    expect([result.status, verdict]).toEqual(["finished", undefined]);
    expect(text).toMatch(/^I cannot check the 360 px layout.*Not run:/s);
    expect(undone).toEqual([{ text: "No tests were run." }]);
    expect(thread.transcript().join()).not.toMatch(/Tests passed|It starts/);
    expect(asked("Role 3")[0]).not.toMatch(/\{\w+\}/);
    for (const role of ["Role 3", "Role 4"])
      expect(asked(role)[0]).toContain("code in a reply is not saved");
    expect(filesOf(result)).toHaveProperty(["test_game.py"]);
  });

  test.each([
    ["while the engineer builds", "Erin", "Paula Archie Morgan Erin Paula Erin Quinn"],
    ["while QA tests", "Quinn", `${EVERYONE} Paula Erin Quinn`],
  ])("follows a change of mind %s, and names what it cannot do", async (_when, role, order) => {
    const script = inTurn(FIRST, {
      Paula: [submit({ ...THREE_ROWS, next: "Erin", undone: ["Deploying it to Heroku"] })],
      Erin: [writes({ "game.py": GAME.replace("+= 2", "+= 3") }), "Three rows now."],
      Quinn: role === "Quinn" ? [APPROVAL] : [],
    });
    const [reply] = script[role];
    script[role][0] = () => during("Make a flap three rows, and deploy it to Heroku", reply)();
    const { thread, during } = await open(script, NO_SANDBOX);
    const result = await thread.say("Ana", TASK);
    expect([result.status, speakers(result)]).toEqual(["finished", order]);
    expect(filesOf(result)["docs/prd.md"]).toContain("three rows");
    expect(filesOf(result)["docs/prd.md"]).not.toContain("two rows");
    expect(said(result).findLast(({ from }) => from === "Paula").undone).toEqual([
      { text: "Deploying it to Heroku" },
    ]);
  });

  test("builds once, from the revised design, when a person objects in the middle", async () => {
    const { thread, asked, during } = await open(
      {
        ...FIRST,
        Paula: [submit(PRD), submit({ ...PRD, text: "It must use curses." })],
        Archie: [
          () => during("Use curses", submit(DESIGN))(),
          submit({ ...DESIGN, text: "Curses changes the requirements.", next: "Paula" }),
          submit({ ...DESIGN, approach: "With curses." }),
        ],
      },
      NO_SANDBOX,
    );
    expect(speakers(await thread.say("Ana", TASK))).toBe(`Paula Archie ${EVERYONE}`);
    expect(asked("Erin")[0]).toContain("With curses.");
  });

  test("goes on where it was after a remark that changes nothing", async () => {
    const Erin = [() => during("Take your time", BUILD)(), BUILT];
    const script = { ...FIRST, Erin, Paula: [submit(PRD), "Will do."] };
    const { thread, during } = await open(script, NO_SANDBOX);
    expect(speakers(await thread.say("Ana", TASK))).toBe("Paula Archie Morgan Erin Paula Quinn");
  });

  test("gives a role that is named the turn: an answer changes nothing, and a change is tested", async () => {
    const change = writes({ "game.py": `${GAME}\n# Flies` });
    const script = {
      ...FIRST,
      Archie: [submit(DESIGN), () => during("Erin, document Game", "To test the rules.")()],
      Erin: [BUILD, BUILT, change, "Documented."],
      Quinn: [() => during("Archie, why two files?", APPROVAL)(), APPROVAL],
    };
    const { thread, during } = await open(script, NO_SANDBOX);
    const result = await thread.say("Ana", TASK);
    expect([speakers(result), result.status]).toEqual([
      `${EVERYONE} Archie Erin Quinn`,
      "finished",
    ]);
    expect(filesOf(result)["game.py"]).toContain("# Flies");
  });

  test("takes a document that is written out as JSON, and asks again for one that is cut off", async () => {
    const { text: _text, ...prd } = PRD;
    const revised = JSON.stringify({ ...THREE_ROWS, next: "Erin" });
    const script = inTurn(
      { ...FIRST, Paula: [JSON.stringify(prd)] },
      { ...HIGH_SCORES, Paula: [revised.slice(0, 80), revised] },
    );
    const { thread } = await open(script, NO_SANDBOX);
    expect(filesOf(await thread.say("Ana", TASK))["docs/prd.md"]).toContain("two rows");
    const second = await thread.say("Ana", "@Troupe make it three rows");
    expect(filesOf(second)["docs/prd.md"]).toContain("three rows");
  });

  test("gives hello one reply, and builds what is asked for next", async () => {
    const { thread } = await open(inTurn({ Paula: ["What shall we build?"] }, FIRST), NO_SANDBOX);
    const hello = await thread.say("Ana", "@Troupe hello");
    expect([speakers(hello), hello.status, hello.files]).toEqual(["Paula", "waiting", []]);
    const built = await thread.say("Ana", "A bird game, please");
    expect([speakers(built), built.status]).toEqual([`Paula ${EVERYONE}`, "finished"]);
  });

  test("skips the documents that still hold", async () => {
    const change = (note) => ({
      Erin: [writes({ "game.py": `${GAME}\n# ${note}` }), note],
      Quinn: [APPROVAL],
    });
    const script = inTurn(
      FIRST,
      { Paula: ["That is a bug."], ...change("Mended.") },
      { Paula: [submit(THREE_ROWS)], Archie: ["The design holds."], ...change("Three rows.") },
    );
    const { thread } = await open(script, NO_SANDBOX);
    await thread.say("Ana", TASK);
    expect(speakers(await thread.say("Ana", "@Troupe mend the crash"))).toBe("Paula Erin Quinn");
    expect(speakers(await thread.say("Ana", "@Troupe make it three rows"))).toBe(
      "Paula Archie Erin Quinn",
    );
  });

  test("lets a role send work back, or ask the people and wait", async () => {
    const script = inTurn(
      {
        Paula: [submit({ ...PRD, next: "Erin" })],
        Archie: [submit(DESIGN)],
        Morgan: [submit(PLAN)],
      },
      { Erin: [submit({ text: "Nothing draws the bird.", next: "Archie" })] },
      { Archie: [submit({ ...DESIGN, text: "Now main draws it." })], Morgan: ["The tasks hold."] },
      {
        Erin: [submit({ text: "Which key quits?", next: "HUMAN" }), BUILD, BUILT],
        Quinn: FIRST.Quinn,
      },
    );
    const { thread } = await open(script, NO_SANDBOX);
    const asking = await thread.say("Ana", TASK);
    expect([speakers(asking), asking.status]).toEqual([
      "Paula Archie Morgan Erin Archie Morgan Erin",
      "waiting",
    ]);
    const built = await thread.say("Ana", "q");
    expect([speakers(built), built.status]).toEqual([`${speakers(asking)} Erin Quinn`, "finished"]);
  });

  test("asks the people after three repairs, and goes on with their answer", async () => {
    const rejection = (text) => submit({ verdict: "rejected", text });
    const rounds = ["height", "score", "floor", "keys"].map((part) => ({
      Quinn: [rejection(`The ${part} is wrong.`)],
      Erin: [writes({ "game.py": `${GAME}\n# ${part}` }), `Mended the ${part}.`],
    }));
    const script = inTurn({ ...FIRST, Quinn: [] }, ...rounds, {
      Quinn: [rejection("Erin, add 2."), APPROVAL],
    });
    const { thread, asked } = await open(script, NO_SANDBOX);
    const stuck = await thread.say("Ana", TASK);
    expect([stuck.status, lastText(stuck)]).toEqual([
      "waiting",
      expect.stringContaining("after 3 repairs"),
    ]);
    const result = await thread.say("Ana", "Make it add 2");
    expect(asked("Erin").at(-1)).toContain("Make it add 2");
    expect([speakers(result), result.status]).toEqual([
      `${speakers(stuck)} Quinn Erin Quinn`,
      "finished",
    ]);
  });

  test("builds from documents that version 0.1.0 posted", async () => {
    const posted = (kind, action) => ({
      ...action,
      async run(context) {
        const name = kind === "plan" ? "tasks" : kind;
        await context.tool("write_file", { path: `docs/${name}.md`, content: `# Old ${kind}` });
        return { text: kind, data: { kind, repo: null, document: {}, basis: 1, folder: "docs" } };
      },
    });
    const roles = company.roles.map((role, index) => {
      const kind = ["prd", "design", "plan"][index];
      return kind ? { ...role, actions: [posted(kind, role.actions[0])] } : role;
    });
    const script = { Erin: FIRST.Erin, Quinn: FIRST.Quinn };
    const { thread, asked } = await open(script, NO_SANDBOX, { ...company, name: "old", roles });
    expect(speakers(await thread.say("Ana", TASK))).toBe(EVERYONE);
    expect(asked("Erin")[0]).toMatch(/Old prd.*Old design.*Old plan/s);
  });

  test("saves no file from a reply, and waits when nothing was built", async () => {
    const Erin = [`\`game.py\`\n\`\`\`python\n${GAME}\n\`\`\``];
    const { thread } = await open({ ...FIRST, Erin, Quinn: [] }, NO_SANDBOX);
    const result = await thread.say("Ana", TASK);
    expect(result.status).toBe("waiting");
    expect(filesOf(result)).not.toHaveProperty(["game.py"]);
  });
});
