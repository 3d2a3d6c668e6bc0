import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { scriptedModel, startThread } from "../../../src/app/testing.ts";
import { addressesIn } from "../../../src/bots/research/sources.ts";
import { startWeb } from "../../servers/web/index.ts";
import { describeSandboxed } from "../../support/sandbox.ts";
import { CHART, calls, PAGES, PNG_SIGNATURE, route, signatureOf } from "./research-script.ts";

let web: Awaited<ReturnType<typeof startWeb>>;
beforeAll(async () => {
  web = await startWeb({ pages: PAGES });
});
afterAll(() => web.close());

const AS_REQUEST = "REQUEST";

/** One role takes each turn, and the supervisor finishes after each. */
async function open(role, lines, settings = {}) {
  const Supervisor = [route("FINISH"), route("FINISH")];
  const Researcher = [calls("submit", { text: "", next: "Coder" })];
  const model = scriptedModel({ Supervisor, Researcher, [role]: lines });
  const all = { web: { hosts: [web.host], search: web.searxng }, ...settings };
  const thread = await startThread({ team: "research", model, settings: all });
  onTestFinished(() => thread.close());
  return {
    thread,
    model,
    post: () => thread.posts().findLast(({ from }) => from === role),
    asked: (nth) =>
      model.requests
        .filter(({ caller }) => caller === role)
        [nth].messages.map(({ text }) => text)
        .join("\n"),
  };
}

describe("the researcher", () => {
  test("tells pages that it fetched from those that it only found", async () => {
    const { thread, post } = await open("Researcher", [
      calls("web_search", { query: "harvest" }),
      calls("fetch_page", { url: `${web.url}/harvest` }),
      `150 tonnes ([harvest](${web.url}/harvest#2023)), in rain (${web.url}/weather).`,
    ]);
    await thread.say("Ana", "@Troupe how was the harvest?");
    expect(post().text.split("\n").slice(2)).toEqual([
      "🔗 1 cited page fetched.",
      `⚠️ **Only seen in results, not opened:** \`${web.url}/weather\``,
    ]);
  });

  test("is sent back once for an address that it made up, which is then marked", async () => {
    const invented = `900 tonnes, says ${web.url}/invented.`;
    const { thread, post, asked } = await open("Researcher", [
      invented,
      calls("fetch_page", { url: `${web.url}/invented` }),
      invented,
    ]);
    await thread.say("Ana", "@Troupe how was the harvest?");
    expect(asked(1)).toContain(`neither read nor found: ${web.url}/invented`);
    expect(post().text).toContain(`**Not checked:** \`${web.url}/invented\``);
    expect(post().text).not.toContain("🔗");
  });

  test("with no search, reads the addresses that it is given and says which it could not", async () => {
    const cited = `150 tonnes: ${web.url}/harvest`;
    const { thread, post, asked } = await open("Researcher", [cited, AS_REQUEST, cited], {
      web: { hosts: [web.host] },
    });
    await thread.say("Ana", `@Troupe compare ${web.url}/harvest and ${web.url}/gone`);
    expect(asked(0)).toMatch(/2023.*150/);
    expect(post().text).toContain(`**Could not read** \`${web.url}/gone\``);
    expect(thread.posts().some(({ text }) => text.includes("No search provider"))).toBe(false);
    expect(asked(0)).toContain("No search provider");

    await thread.say("Ana", "Researcher, could you check that again?");
    expect(post().text).toBe(`${cited}\n\n🔗 1 cited page fetched.`);
  });

  test("with no search and no address, says how to set search up", async () => {
    const { thread } = await open("Researcher", ["I cannot look that up."], { web: {} });
    await thread.say("Ana", "@Troupe how large was the harvest?");
    expect(thread.posts().some(({ text }) => text.includes("No search provider"))).toBe(true);
  });

  test("has a figure with no source marked, and a greeting left alone", async () => {
    const { thread, post } = await open("Researcher", [
      "Hello! What shall I look up?",
      AS_REQUEST,
      "About 140.",
    ]);
    await thread.say("Ana", "@Troupe hello");
    expect(post().text).toBe("Hello! What shall I look up?");
    await thread.say("Ana", "Researcher, how was the harvest?");
    expect(post().text).toContain("this cites no source");
  });

  test("ends the run itself, with no routing call, and says what is left", async () => {
    const result = { text: "I found none.", next: "FINISH", undone: ["This year's harvest"] };
    const { thread, model } = await open("Researcher", [calls("submit", result)]);
    const { status, messages } = await thread.say("Ana", "@Troupe how was the harvest?");
    expect([status, messages.at(-1).undone]).toEqual([
      "finished",
      [{ text: "This year's harvest" }],
    ]);
    expect(model.requests.map(({ caller }) => caller)).toEqual(["Researcher"]);
  });

  test("finds addresses in links, brackets and sentences", () => {
    const text =
      "[a](https://a.test/Pie_(food)), <https://b.test/x|b>, **https://c.test/?q=1**. (https://b.test/x/)";
    expect(addressesIn(text)).toEqual([
      "https://a.test/Pie_(food)",
      "https://b.test/x/",
      "https://c.test/?q=1",
    ]);
  });
});

describeSandboxed("the coder", () => {
  const TASK = "@Troupe chart 120 and 150";
  // The end-to-end test draws with matplotlib, which is slow to import.
  const DRAW = `png = bytes.fromhex("${PNG_SIGNATURE}")\nopen("harvest.png", "wb").write(png)`;

  test("attaches new and changed charts, and no others", async () => {
    const { thread, post, asked } = await open("Coder", [
      calls("write_file", {
        path: "chart.py",
        content: `${DRAW}\nopen("copy.png", "wb").write(png)`,
      }),
      calls("shell", { command: "python3 chart.py" }),
      "It grew by 25%.",
      calls("write_file", {
        path: "chart.py",
        content: DRAW.replace("write(png)", 'write(png + b"red")'),
      }),
      calls("shell", { command: "python3 chart.py" }),
      "Now in red.",
    ]);
    await thread.say("Ana", TASK);
    expect(post().text).toBe("It grew by 25%.");
    expect(thread.posts().filter(({ from }) => from === "Researcher")).toEqual([]);
    expect(asked(0)).toMatch(/matplotlib is (not )?installed/);
    expect(post().files.map(signatureOf)).toEqual([PNG_SIGNATURE, PNG_SIGNATURE]);
    await thread.say("Ana", "Coder, make it red");
    expect(post().files.map(({ name, mediaType }) => `${name} ${mediaType}`)).toEqual([
      "harvest.png image/png",
    ]);
  });

  test("attaches a chart that it has renamed", async () => {
    const { thread, post } = await open("Coder", [
      calls("shell", { command: "mkdir out; echo a >chart.png; echo b >out/rain.png" }),
      calls("shell", { command: "mv chart.png harvest.png; mv out charts" }),
      "It grew by 25%.",
    ]);
    await thread.say("Ana", TASK);
    expect(
      post()
        .files.map(({ name }) => name)
        .sort(),
    ).toEqual(["harvest.png", "rain.png"]);
  });

  test("does not hide a failed script behind a look at the files", async () => {
    const { thread, post } = await open("Coder", [
      calls("shell", { command: "python3 -c 'print(growth)'" }),
      calls("shell", { command: "ls -l" }),
      "It grew by 25%.",
    ]);
    await thread.say("Ana", TASK);
    expect(post().text).toContain("The last command failed");
  });

  test("has a result that no code produced marked, and a code block is never run", async () => {
    const { thread, post } = await open("Coder", [
      `It grew by 30%.\n\`\`\`python\n${CHART}\n\`\`\``,
    ]);
    const { files } = await thread.say("Ana", TASK);
    expect(post().text).toContain("**Not run:**");
    expect(files).toEqual([]);
  });
});

test("with no sandbox the coder's script is attached and marked as not run", async () => {
  const { thread, post } = await open(
    "Coder",
    [calls("write_file", { path: "analysis.py", content: CHART }), "I cannot run it."],
    { sandbox: { kind: "off" } },
  );
  await thread.say("Ana", "@Troupe chart 120 and 150");
  expect(post().text).toContain("**Not run:**");
  expect(post().files.map(({ name }) => name)).toEqual(["analysis.py"]);
});

describeSandboxed("approval", () => {
  test("with `shell` under approval, people are asked about the coder's commands alone", async () => {
    const lines = [calls("shell", { command: "echo 42" })];
    const { thread } = await open("Coder", lines, { approval: ["shell"] });
    await thread.say("Ana", "@Troupe chart 120 and 150");
    const asked = thread.posts().filter(({ text }) => text.includes("wants to call"));
    expect(asked.map(({ text }) => text.includes("echo 42"))).toEqual([true]);
  });
});
