import { describe, expect, test } from "vitest";
import { titleOf } from "../../../src/delivery/render/status.ts";
import { held } from "../support.ts";
import { PLATFORMS, serveOn } from "./whole-message.ts";

const file = (name, text, mediaType = "text/plain") => ({
  name,
  mediaType,
  bytes: Buffer.from(text),
});
const cell = (text) => ({ type: "raw_text", text });
const TABLE = {
  type: "table",
  rows: [
    [cell("Region"), cell("Sales")],
    [cell("A|B <x>"), { type: "raw_number", value: 412 }],
  ],
};

/** Starts a run, and gives what the model read and what the thread was told. */
async function read(t, content, text = `${t.bot} sum this up`) {
  const { thread } = await t.chat.sayWith(t.channel, t.ann, { text, ...content });
  await t.finished(thread);
  const notices = (await t.log(thread)).filter(({ type }) => type === "notice");
  return { asked: t.asked(), told: notices.map((each) => each.text).join("\n"), thread };
}

/** A file as the platform lists it in another message. */
async function listed(t, upload) {
  const { id } = await t.chat.say(t.channel, t.eve, "", { files: [upload] });
  const { SLACK_API_URL, SLACK_BOT_TOKEN, DISCORD_API_URL, DISCORD_TOKEN } = t.chat.env;
  const get = async (url, authorization) =>
    (await fetch(url, { headers: { authorization } })).json();
  const { channel } = t.channel;
  if (DISCORD_TOKEN) {
    const url = `${DISCORD_API_URL}/v10/channels/${channel}/messages/${id}`;
    return (await get(url, `Bot ${DISCORD_TOKEN}`)).attachments[0];
  }
  const url = `${SLACK_API_URL}conversations.history?channel=${channel}`;
  return (await get(url, `Bearer ${SLACK_BOT_TOKEN}`)).messages[0].files[0];
}

describe.each(PLATFORMS)("on %s", (name) => {
  const forward = (text, files = []) =>
    name === "slack"
      ? { attachments: [{ is_share: true, is_msg_unfurl: true, author_name: "Eve", text, files }] }
      : { message_snapshots: [{ message: { content: text, attachments: files } }] };

  test("a forward is quoted, with its files, and leaves the title alone", async () => {
    const t = await serveOn(name);
    const files = [await listed(t, file("trace.log", "at cart.py:88"))];
    const { asked, told, thread } = await read(t, { raw: forward("It broke again", files) });
    expect(asked).toMatch(/Quoted from a forwarded message.*\n```\nIt broke again\n```/);
    expect(asked).toContain("at cart.py:88");
    expect(told).not.toContain("cannot read");
    const state = await t.state(thread);
    expect(titleOf(state, state.runs[0])).toBe("sum this up");
  });

  test("a forward neither mentions the bot nor gives a command", async () => {
    const t = await serveOn(name);
    const { thread } = await t.chat.sayWith(t.channel, t.ann, { raw: forward(`${t.bot} go`) });
    const { asked } = await read(t, { raw: forward(`${t.bot} help`) }, t.bot);
    expect(asked).toContain("@Troupe help");
    expect(await t.log(thread)).toEqual([]);
  });

  test("a preview that comes late is read, and goes when it is removed", async () => {
    const reply = held("Done");
    const t = await serveOn(name, { script: reply.step });
    const said = await t.chat.say(t.channel, t.ann, `${t.bot} see https://example.com/a`);
    const task = async () => (await t.state(said.thread)).messages[0].text;
    await reply.reached;
    const [url, title] = ["https://example.com/a", "Outage report"];
    const raw = { attachments: [{ from_url: url, title }] };
    await t.chat.update(said, { raw: name === "slack" ? raw : { embeds: [{ url, title }] } });
    await t.until(task).toMatch(/the preview of https:\/\/example.com\/a.*Outage report/s);
    await t.chat.update(said, { raw: { flags: 4 } });
    await t.until(task).toBe("see https://example.com/a");
    reply.release();
  });

  test("the end of a very long quotation is named as left out", async () => {
    const t = await serveOn(name);
    const { asked, told } = await read(t, { raw: forward(`${"word ".repeat(9000)}LAST`) });
    expect(asked).not.toContain("LAST");
    expect(told).toContain("first 40,000 characters");
  });
});

describe("on Slack", () => {
  test.each([{ blocks: [TABLE] }, { attachments: [{ blocks: [TABLE] }] }])(
    "a pasted table is read as its rows",
    async (raw) => {
      const { asked } = await read(await serveOn("slack"), { raw });
      expect(asked).toContain("| Region | Sales |\n| --- | --- |\n| A\\|B <x> | 412 |");
    },
  );

  test("a clip is read as its words, a list as its rows, and an email as its text", async () => {
    const t = await serveOn("slack");
    const { url_private: vtt } = await listed(t, file("a.vtt", "WEBVTT\n\nand refund the rest"));
    const { url_private: csv } = await listed(t, file("a.csv", "Task,Owner\nShip,Kim"));
    const clip = (name, preview, more) => ({
      name,
      mimetype: "audio/mp4",
      url_private: vtt,
      transcription: { preview },
      ...more,
    });
    const files = [
      clip("short.m4a", { content: "Cancel order nine" }),
      clip("long.m4a", { content: "Keep a tenth", has_more: true }, { vtt }),
      clip("silent.m4a"),
      { filetype: "email", url_private: csv, subject: "Late", plain_text: "Where is it?" },
      { name: "Plan", filetype: "list", url_private: csv, list_csv_download_url: csv },
    ];
    const { asked, told } = await read(t, { raw: { files } });
    expect(asked).toMatch(
      /Cancel order nine.*Keep a tenth.*from an email.*Where is it.*refund the rest.*Ship,Kim/s,
    );
    expect(told).toMatch(/^The team cannot read what is said in silent.m4a: .*transcript of it.$/);
  });

  test("every kind of block is read or named", async () => {
    const t = await serveOn("slack");
    const plain = (text) => ({ type: "plain_text", text });
    const section = (...elements) => ({ type: "rich_text_section", elements });
    const text = (words) => ({ type: "text", text: words });
    const list = { type: "rich_text_list", style: "ordered", elements: [section(text("w5"))] };
    const blocks = [
      { type: "header", text: plain("w1") },
      { type: "section", fields: [{ type: "mrkdwn", text: `*w2* ${t.chat.mention(t.eve)}` }] },
      { type: "context", elements: [{ type: "image", alt_text: "icon" }, plain("w3")] },
      {
        type: "actions",
        elements: [{ type: "button", text: plain("w4"), url: "https://a.test/b" }],
      },
      { type: "container", child_blocks: [{ type: "rich_text", elements: [list] }] },
      { type: "layout", rows: [{ items: [{ block: { type: "alert", text: plain("w6") } }] }] },
      { type: "carousel", elements: [{ type: "card", body: plain("w7") }] },
      { type: "plan", tasks: [{ type: "task_card", title: "w8", status: "error" }] },
      { type: "data_visualization", chart: { segments: [{ label: "w9", value: 3 }] } },
      { type: "markdown", text: "w10 & <b>" },
      { type: "divider" },
      { type: "image", image_url: "https://a.test/graph.png", alt_text: "w11" },
      { type: "hologram", text: plain("w12") },
    ];
    const { asked, told } = await read(t, { raw: { blocks } });
    expect(asked).toContain(
      "w1\n**w2** @Eve\nicon\nw3\nButton: [w4](https://a.test/b)\n1. w5\nw6\nw7\nw8\nerror\n" +
        "Shares: w9 = 3\nw10 & <b>\nImage: [w11](https://a.test/graph.png)\nw12",
    );
    expect(told.split("\n")).toEqual([
      expect.stringContaining("an image: it is stored outside Slack"),
      expect.stringContaining("hologram"),
    ]);
  });

  test("another organisation's app stays out, with no notice", async () => {
    const t = await serveOn("slack");
    const alert = { text: "their secret", raw: { team: "T0OUTSIDE" } };
    const app = t.chat.addApp("Theirs", { webhook: true });
    const { thread } = await app.post(t.channel, alert);
    await t.chat.say(thread, t.ann, `${t.bot} look into this`);
    await app.post(thread, alert);
    await t.finished(thread);
    await t.drained(thread);
    expect(JSON.stringify(await t.log(thread))).not.toMatch(/their secret|cannot read/);
  });
});

test("on Discord, components, polls and stickers are read, and a voice message is named", async () => {
  const t = await serveOn("discord");
  const { url } = await listed(t, file("notes.txt", "w4"));
  const section = {
    type: 9,
    components: [{ type: 10, content: "w1" }],
    accessory: { type: 2, label: "w2", url: "https://a.test/b" },
  };
  const poll = {
    question: { text: "Ship?" },
    answers: [{ answer_id: 1, poll_media: { text: "Yes" } }],
    results: { answer_counts: [{ id: 1, count: 3 }] },
  };
  const components = [
    { type: 17, components: [section, { type: 13, file: { url } }, { type: 99 }] },
  ];
  const { asked, told } = await read(t, {
    raw: { components, poll, sticker_items: [{ name: "w3" }], flags: 1 << 13 },
  });
  expect(asked).toContain(
    "w1\nButton: [w2](https://a.test/b)\nPoll: Ship?\n- Yes (votes: 3)\nSticker: w3",
  );
  expect(asked).toContain("w4");
  expect(told).toMatch(/voice message.*\n.*component of the kind 99/);
});
