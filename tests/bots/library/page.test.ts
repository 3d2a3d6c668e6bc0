import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { open } from "../../threads/support.ts";
import { describeBrowser, html } from "../../tools/browser/support.ts";
import { folderWith } from "../../tools/commands/project.ts";
import { APPROVAL, DESIGN, FIRST, submit, writes } from "../company/company-script.ts";
import { call } from "../dev/dev-script.ts";

const board = (width: string, more = "") =>
  html(`<div id="board" style="width:${width}">Tiles</div>${more}`);
const TESTS = writes({
  "test_page.py": "def test_tiles():\n    assert 'Tiles' in open('index.html').read()\n",
});

const postsOf = (thread, name: string) => thread.posts().filter(({ from }) => from === name);
const namesOf = ({ files }) => files.map(({ name }) => name);
const requestsOf = (model, role: string) => model.requests.filter(({ caller }) => caller === role);

describeBrowser("work with a page", () => {
  test("company sees a page that is 376 px wide on a 360 px screen, mends it, and says how to start it", async () => {
    const { thread, model, last } = await open("company", {
      ...FIRST,
      Archie: [submit({ ...DESIGN, run: "python3 -m http.server 8000" })],
      Erin: [
        ...[writes({ "index.html": board("368px") }), "Built."],
        ...[
          writes({ "index.html": board("100%") }),
          call("browser", { width: 360 }),
          "It fits now.",
        ],
      ],
      Quinn: [TESTS, APPROVAL, APPROVAL],
    });
    const result = await thread.say("Ana", "@Troupe build a tile game");
    model.assertDone();
    const [first, second] = postsOf(thread, "Quinn");
    expect(first.text).toContain(
      "❌ **It does not fit:** the page is 376 px wide on a 360 px screen",
    );
    expect(first.text).not.toContain("It starts");
    expect(namesOf(first)).toEqual(["page-1280px.png", "page-360px.png"]);
    expect(requestsOf(model, "Erin")[2].messages.at(-1).text).toContain("div#board is 368 px wide");
    expect(requestsOf(model, "Erin")[4].messages.at(-1).text).toContain("It fits the screen");
    expect(second.text).toContain(
      "✅ **It starts:** the page served by `python3 -m http.server 8000` loaded in a browser",
    );
    expect(namesOf(result)).toEqual(["project.zip", "index.standalone.html"]);
    expect(last().text).toContain(
      "**To start:** open `index.standalone.html` in a browser. It needs no server. Or, in the project, run `python3 -m http.server 8000`, and open `http://localhost:8000/`.",
    );
    expect(last().text).not.toContain("Not done");
  });

  test("a page that overflows only in use is caught, by the steps that a role took", async () => {
    const page = (width) =>
      html(`<button onclick="localStorage.on = 1">Add</button>
        <script>if (localStorage.on) document.write('<div style="width:${width}">Tiles</div>')</script>`);
    const steps = [{ action: "click", target: "text=Add" }, { action: "reload" }];
    const { thread, last } = await open("dev", {
      Alice: [
        ...[
          writes({ "index.html": page("500px") }),
          call("browser", { steps, width: 900 }),
          "Done.",
        ],
        ...[writes({ "index.html": page("100%") }), "Mended."],
      ],
      Bob: [TESTS, "Tested.", "Tested."],
      Charlie: [APPROVAL, APPROVAL],
    });
    await thread.say("Ana", "@Troupe make a web page of tiles");
    const [first] = postsOf(thread, "Bob");
    expect(first.text).toContain("❌ **It does not fit:** in use, the page is 508 px wide");
    expect(namesOf(first)).toContain("in-use-360px.png");
    expect(last().text).toContain("Finished");
    expect(last().text).not.toContain("does not fit");
  });

  test("dev never approves a page with an error, whatever is claimed", async () => {
    const { thread, last } = await open("dev", {
      Alice: [writes({ "index.html": board("100%", "<script>missing()</script>") }), "It starts."],
      Bob: [TESTS, "Tested."],
      Charlie: [submit({ verdict: "approved", text: "Fine.", undone: [], next: "HUMAN" })],
    });
    const { messages } = await thread.say("Ana", "@Troupe make a web page of tiles");
    expect(postsOf(thread, "Bob")[0].text).toMatch(/It does not start.*missing is not defined/);
    expect(messages.at(-1).verdict).toBe("rejected");
    await thread.say("Ana", "@Troupe finish");
    expect(last().text).toContain("The page has an error, or does not fit the screen.");
  });

  test("dev shows a repository's page before and after its change", async () => {
    const url = folderWith({
      "index.html": html('<link rel="stylesheet" href="site.css"><div>Tiles</div>'),
      "site.css": "div { width: 500px }\n",
    });
    const git = (...args: string[]) => execFileSync("git", args, { cwd: url });
    git("init", "-q");
    git("add", ".");
    git("-c", "user.name=Ana", "-c", "user.email=ana@example.com", "commit", "-qm", "Start");
    const script = {
      Alice: [writes({ "site.css": "div { color: red }\n" }), "Mended."],
      Bob: ["It needs no test."],
      Charlie: [APPROVAL],
    };
    const { thread, model, last } = await open("dev", script, {
      settings: { repos: { site: { url } } },
    });
    const result = await thread.say("Ana", "@Troupe repo=site the tiles are cut off");
    expect(requestsOf(model, "Alice")[0].tools.map(({ name }) => name)).toContain("browser");
    const [post] = postsOf(thread, "Bob");
    expect(post.text).toContain("✅ **It starts:** `index.html` loaded in a browser");
    expect(namesOf(post)).toEqual([
      "before-1280px.png",
      "before-360px.png",
      "after-1280px.png",
      "after-360px.png",
    ]);
    expect(post.files[1].bytes).not.toEqual(post.files[3].bytes);
    expect(namesOf(result)).toEqual(["changes.patch"]);
    expect(last().text).toContain("loaded in a browser");
  });
});
