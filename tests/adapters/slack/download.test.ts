import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { CANVAS } from "../../servers/slack/workspace.ts";
import { adapterFor, bytes, connected } from "./harness.ts";

const signal = new AbortController().signal;

async function attached(name: string, content: string, mediaType?: string) {
  const { slack, channel, dana, received, chat } = await connected("socket");
  await slack.say(channel, dana, "", { files: [{ name, bytes: bytes(content), mediaType }] });
  return { slack, chat, file: received[0].files[0] };
}

async function serve(listener: RequestListener) {
  const tokens: (string | undefined)[] = [];
  const server = createServer((request, response) => {
    tokens.push(request.headers.authorization);
    listener(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/`, tokens };
}

test.each([
  ["notes.txt", "text/plain"],
  ["page.html", "text/html"],
  ["layout.hbs", "text/html"],
])("the sign-in page does not pass for %s", async (name, mediaType) => {
  const { slack, chat, file } = await attached(name, "<html>Mine</html>", mediaType);
  expect(await chat.download(file, 999, signal)).toEqual(bytes("<html>Mine</html>"));
  slack.scopes.delete("files:read");
  await expect(chat.download(file, 999, signal)).rejects.toMatchObject({
    fault: "setup",
    message: expect.stringContaining("files:read"),
  });
});

test("an HTML file that reads like the sign-in page is still that file", async () => {
  const html = "<title>Sign in to Slack</title><form></form>";
  const { chat, file } = await attached("login.html", html, "text/html");
  expect(await chat.download(file, 999, signal)).toEqual(bytes(html));
});

test("a canvas gives its text, and the sign-in page does not pass for one", async () => {
  const { slack, chat, file } = await attached(
    "Plan",
    `<h1>Café &amp; launch</h1><ul><li class='checked'>Sign in to Slack</li><li>Read <lnk href="https://example.com/a">this</lnk></li></ul>`,
    CANVAS,
  );
  const text = "# Café & launch\n\n- [x] Sign in to Slack\n- Read this <https://example.com/a>";
  expect(file.name).toBe("Plan.md");
  expect(await chat.download(file, 999, signal)).toEqual(bytes(text));
  const stub = { name: "F", size: 0, source: /F\d+/.exec(file.source)[0] };
  expect(await chat.download(stub, 999, signal)).toEqual(bytes(text));
  slack.scopes.delete("files:read");
  await expect(chat.download(file, 999, signal)).rejects.toThrow("files:read");
});

test("a file that is larger than it claimed is refused", async () => {
  const { chat, file } = await attached("big.txt", "x".repeat(101));
  await expect(chat.download({ ...file, size: 1 }, 100, signal)).rejects.toMatchObject({
    fault: "rejected",
    message: "big.txt is over the limit of 100 bytes.",
  });
});

test("the token goes to the API's host and to no other", async () => {
  const elsewhere = await serve((_, response) => response.end("content"));
  const api = await serve((_, response) =>
    response.writeHead(302, { location: elsewhere.url }).end(),
  );
  const { chat } = adapterFor({ SLACK_BOT_TOKEN: "xoxb-a", SLACK_API_URL: `${api.url}api/` });
  const file = { name: "a.txt", size: 7, source: api.url };

  expect(await chat.download(file, 99, signal)).toEqual(bytes("content"));
  await expect(chat.download({ ...file, source: elsewhere.url }, 99, signal)).rejects.toThrow(
    /not stored in Slack/,
  );
  expect(api.tokens).toEqual(["Bearer xoxb-a"]);
  expect(elsewhere.tokens).toEqual([undefined]);
});
