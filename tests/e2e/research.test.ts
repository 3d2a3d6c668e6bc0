import { afterAll, beforeAll, expect, test } from "vitest";
import { CHART, PAGES, PNG_SIGNATURE, signatureOf } from "../bots/research/research-script.ts";
import type { PlatformServer } from "../servers/platform.ts";
import { startWeb, type Web } from "../servers/web/index.ts";
import { describeSandboxed } from "../support/sandbox.ts";
import { type Serve, startServe } from "../support/serve.ts";
import { Conversation } from "./conversation.ts";
import { PLATFORMS } from "./platforms.ts";
import { calls, type ScriptedModel, startScriptedModel } from "./script.ts";

describeSandboxed("the research team", () => {
  let web: Web;
  let model: ScriptedModel;
  let chats: PlatformServer[];
  let serve: Serve;
  beforeAll(async () => {
    [web, model] = await Promise.all([startWeb({ pages: PAGES }), startScriptedModel()]);
    chats = await Promise.all(PLATFORMS.map(({ start }) => start()));
    const settings = { web: { hosts: [web.host], search: web.searxng } };
    const files = { "troupe.yaml": JSON.stringify(settings) };
    serve = await startServe({ servers: [...chats, model], files });
  });
  afterAll(async () => {
    await serve?.close();
    await Promise.all([web, model, ...chats].map((server) => server.close()));
  });

  test.each(PLATFORMS)("posts a chart of a page that it read, on $name", async ({ name }) => {
    const chat = chats.find((each) => each.name === name);
    const url = `${web.url}/harvest`;
    const part = model.cast({
      Researcher: [
        calls("web_search", { query: "apple harvest" }),
        calls("fetch_page", { url }),
        calls("submit", {
          text: `120 tonnes in 2022 and 150 in 2023 ([Apple harvest](${url})).`,
          next: "Coder",
        }),
      ],
      Coder: [
        calls("write_file", { path: "chart.py", content: CHART }),
        calls("shell", { command: "python3 chart.py" }),
        calls("submit", { text: "The harvest grew by 25%.", next: "FINISH" }),
      ],
    });
    const talk = new Conversation(chat, part);
    await talk.start("team=research");
    await talk.closing();

    expect((await talk.request("Researcher", 2)).last).toContain(url);
    expect((await talk.request("Researcher", 3)).last).toMatch(/2023.*150/);
    expect((await talk.request("Coder", 3)).last).toContain("Growth: 0.25");
    expect(talk.matching("1 cited page fetched")).toHaveLength(1);
    expect(part.requests("Supervisor")).toHaveLength(0);
    const chart = await talk.file("harvest.png");
    expect(signatureOf(chart)).toBe(PNG_SIGNATURE);
    expect(Buffer.from(chart.bytes).readUInt32BE(16)).toBe(640);
    expect([...chat.violations, ...model.violations]).toEqual([]);
  });
});
