import { expect, test } from "vitest";
import { browserIn } from "../../../src/workspace/sandbox/chromium.ts";
import { sandboxSettings } from "../../support/sandbox.ts";
import { open } from "../../threads/support.ts";
import { submit, write } from "../dev/dev-script.ts";

const OFF = { settings: { sandbox: "off" } };

test("a page that no browser could open is marked as not seen, whatever the reviewer lists", async () => {
  const script = {
    Alice: [write("index.html", "<p>Tiles</p>"), "It starts."],
    Bob: ["It needs no test."],
    Charlie: [submit("", { verdict: "approved", undone: [] })],
  };
  const { thread, last } = await open("dev", script, OFF);
  await thread.say("Ana", "@Troupe make a web page of tiles");
  const post = thread.posts().find(({ from }) => from === "Bob");
  expect(post.text).toMatch(/Page not seen.*troupe doctor/);
  expect(last().text).toContain("- The page was not seen in a browser.");
  expect(last().text).toContain("open `http://localhost:8000/index.html`");
});

test("work with no page hears nothing of the browser, and is told how to start", async () => {
  const script = {
    Alice: [write("greet.py", "print('Hello')"), "It greets."],
    Bob: ["It needs no test."],
    Charlie: [submit("", { verdict: "approved", start: "python3 greet.py" })],
  };
  const { thread, last } = await open("dev", script, OFF);
  await thread.say("Ana", "@Troupe write a script that greets");
  expect(JSON.stringify(thread.posts())).not.toMatch(/browser|Chromium/);
  expect(last().text).toContain("**To start:** run `python3 greet.py`.");
});

test("a sandbox with no Chromium says how to get one", () => {
  const offer = browserIn("node=/usr/bin/node\nchromium=\n", sandboxSettings({ kind: "docker" }));
  expect(offer).toEqual({ off: expect.stringMatching(/no Chromium.*sandbox\.image/) });
});
