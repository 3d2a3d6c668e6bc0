import { expect, onTestFinished, test } from "vitest";
import { startGitHub } from "../../servers/github/index.ts";
import { describeSandboxed } from "../../support/sandbox.ts";
import { calls, open, role, solo, textOf } from "../../team/harness.ts";
import { held } from "../support.ts";

const write = (content) => calls("write_file", { path: "api.txt", content });

describeSandboxed("a thread of questions and requests on a repository", () => {
  test("delivers what was requested, and nothing that an answer did", async () => {
    const github = await startGitHub();
    onTestFinished(() => github.close());
    const shop = github.seed("acme/shop", { "api.txt": "500\n", ".gitignore": "*.log\n" });
    const roles = [
      solo({ prompt: "Do this: {instruction}", tools: ["files", "shell"] }),
      role("Bob", "Review", ["Work"], { memory: () => [] }),
    ];
    const command = "cat api.txt; echo 400 > api.txt; echo x > out.log";
    const script = {
      Alice: [
        "A bad code crashes it. Shall I return 422?",
        write("422\n"),
        "Done.",
        write("422 Unprocessable\n"),
        "Named.",
        write("409\n"),
        calls("shell", { command }),
        "The body parses.",
      ],
      Bob: ["Agreed.", "Good.", "Good."],
    };
    const repos = { shop: { url: shop.url, token: github.token, channels: ["local"] } };
    const { thread, requestsOf, model } = await open("sop", roles, script, { settings: { repos } });
    await thread.say("ann", "@Troupe repo=shop look into the 500 at checkout");
    await thread.say("ann", "ok fix it");
    expect(requestsOf("Alice")[1].messages.at(-1).text).toMatch(/Do this: ok fix it$/m);
    expect(textOf(requestsOf("Bob")[1])).toMatch(/the 500 at checkout.*return 422.*ok fix it/s);
    await thread.say("ann", "@Troupe name the status too");

    const result = await thread.say("ann", "@Troupe Why 422 and not 400?");
    const answering = requestsOf("Alice").at(-1);
    expect(answering.messages.at(-1).text).toContain("422 Unprocessable");
    // The tools stay as they were, for the provider's cache, but those that write are refused.
    expect(answering.tools).toEqual(expect.arrayContaining(requestsOf("Alice")[1].tools));
    expect(requestsOf("Alice").at(-2).messages.at(-1).text).not.toMatch(/^Wrote/);
    expect(thread.posts().at(-1)).toMatchObject({ from: "Alice", text: "The body parses." });
    expect(String(result.files[0].bytes)).toContain("+422 Unprocessable");

    const held = await thread.say("ann", "@Troupe budget=0.00001 and why not 409?");
    expect(held.status).toBe("paused");
    await thread.press("ann", "Open pull request");
    const [{ title, body }] = shop.pulls;
    expect(title).toBe("Update api.txt");
    expect(body).not.toMatch(/look into|ok fix it|name the status|Why 422|Left out/);
    model.assertDone();
  });

  test("opens no pull request at LGTM, and says when an approved one is overtaken", async () => {
    const github = await startGitHub();
    onTestFinished(() => github.close());
    const shop = github.seed("acme/shop", { "api.txt": "500\n" });
    const answer = held("never");
    const script = { Alice: [write("422\n"), "Done.", answer.step, "Looked again."] };
    const repos = { shop: { url: shop.url, token: github.token, channels: ["local"] } };
    const { thread } = await open("sop", [solo({ tools: ["files"] })], script, {
      settings: { repos },
    });
    const texts = () =>
      thread
        .posts()
        .map(({ text }) => text)
        .join("\n");
    await thread.say("ann", "@Troupe repo=shop return 422");
    await thread.say("ann", "@Troupe LGTM, ship it");
    expect(texts()).toContain("I have not opened the pull request");

    await thread.send("ann", "@Troupe why 422?");
    await answer.reached;
    await thread.send("ann", "@Troupe approve");
    await thread.say("ann", "@Troupe budget=1 look again");
    expect(texts()).toContain("The pull request was not opened, because");
    expect(shop.pulls).toEqual([]);
    expect(thread.posts().at(-1).buttons).toContain("Open pull request");
  });

  test("a pull request says that its reviewer has not approved the work", async () => {
    const github = await startGitHub();
    onTestFinished(() => github.close());
    const shop = github.seed("acme/shop", { "api.txt": "500\n" });
    const rework = held("never");
    const script = { Alice: [write("422\n"), "Done.", rework.step] };
    const repos = { shop: { url: shop.url, token: github.token, channels: ["local"] } };
    const { thread } = await open("sop", [solo({ tools: ["files"] })], script, {
      settings: { repos },
    });
    await thread.say("ann", "@Troupe repo=shop review=<@ann> return 422");
    await thread.send("ann", "@Troupe Looks good, but use 400");
    await rework.reached;
    await thread.say("ann", "@Troupe finish");
    await thread.press("ann", "Open pull request");
    expect(shop.pulls[0].body).toContain("**not approved**: ann asked for changes");
  });
});
