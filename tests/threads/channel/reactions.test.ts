import { describe, expect, test } from "vitest";
import { checkBot } from "../../../src/adapters/slack/diagnose.ts";
import { timelineOf } from "../../../src/console/timeline.ts";
import { formatTranscript } from "../../../src/delivery/render/transcript.ts";
import { note } from "../../../src/ports/finding.ts";
import { fold } from "../../../src/team/log/fold.ts";
import { feedbackOn } from "../../../src/team/log/outcome.ts";
import { REAL_PLATFORMS } from "../../e2e/platforms.ts";
import { held } from "../../e2e/script.ts";
import { startDiscord } from "../../servers/discord/index.ts";
import { startSlack } from "../../servers/slack/index.ts";
import { openRig } from "./rig.ts";

const REMOVE = { remove: true };

async function finishedRun(rig, script = {}) {
  const talk = rig.talk(script);
  const task = await talk.start();
  const closing = await talk.closing();
  await rig.idle();
  return { talk, task, closing };
}

const feedbackIn = (log) => log.filter(({ type }) => type === "feedback");

describe.each(REAL_PLATFORMS)("thumbs on $name", ({ name, start }) => {
  test("count on every kind of post, are undone, survive a restart, and cause nothing", async () => {
    const rig = await openRig(await start());
    const { chat } = rig;
    const long = `First part. ${"Some words.\n\n".repeat(name === "slack" ? 400 : 200)}Last part.`;
    const { talk, closing } = await finishedRun(rig, { Alice: [long] });
    const [first, last] = [await talk.sees("First part."), await talk.sees("Last part.")];
    const own = await talk.sees("Bob, take 1");
    expect([first.id === last.id, own.via]).toEqual([false, "account"]);
    const before = [chat.writes.length, talk.part.requests().length];

    await chat.react(first, talk.user, "👍");
    await chat.react(last, talk.user, "👍🏽");
    await chat.react(closing, talk.user, "👍");
    await chat.react(own, chat.addUser("Ben"), "👎");
    await rig.counts(talk, 2, 1);
    expect(feedbackIn(await rig.log(talk))).toMatchObject([
      { role: "Alice", value: "up", by: talk.user },
      { role: "Alice", value: "up" },
      { on: "closing:1", value: "up" },
      { role: "Bob", value: "down", by: { name: "Ben" } },
    ]);
    expect(await rig.outcome(talk)).toMatchObject({ rating: "good", status: "finished" });

    await rig.restart();
    await chat.react(first, talk.user, "👍", REMOVE);
    await chat.react(closing, talk.user, "👍", REMOVE);
    // The thumb on the other part of Alice's message stands.
    await rig.counts(talk, 1, 1);
    await chat.react(last, talk.user, "👍🏽", REMOVE);
    await rig.counts(talk, 0, 1);
    expect(feedbackIn(await rig.log(talk)).at(-1)).toMatchObject({ removed: true, by: talk.user });
    expect((await rig.outcome(talk)).rating).toBe("bad");
    await rig.idle();
    expect([chat.writes.length, talk.part.requests().length]).toEqual(before);
  });

  test("from bots and people without access, or on what is not the team's work, leave nothing", async () => {
    const chat = await start();
    const staff = chat.addGroup("staff");
    const rules = name === "slack" ? { groups: [staff] } : { roles: [staff] };
    const rig = await openRig(chat, { access: { [name]: rules } });
    const talk = rig.talk();
    talk.user = chat.addUser("Ana", { groups: [staff] });
    const task = await talk.start();
    const closing = await talk.closing();
    await rig.idle();
    for (const user of ["app", "otherBot", chat.addUser("Eve")] as const) {
      await chat.react(closing, user, "👎");
      await chat.react(closing, user, "👎", REMOVE);
    }
    for (const message of [task, await talk.card("")]) await chat.react(message, talk.user, "👎");
    await chat.react(closing, talk.user, "🎉");
    await chat.react(closing, talk.user, "👍");
    await rig.counts(talk, 1, 0);
    await talk.status();
    expect(feedbackIn(await rig.log(talk))).toHaveLength(1);
  });

  test("count once when they come twice, and on a post whose id we are yet to be told", async () => {
    const rig = await openRig(await start());
    const { chat } = rig;
    chat.onWrite((text) => (text.includes("Alice, take") ? { kind: "slow", ms: 1500 } : undefined));
    const talk = rig.talk();
    await talk.start();
    chat.onEvent(() => [0, 0]);
    await chat.react(await talk.sees("Alice, take 1"), talk.user, "👍");
    await rig.counts(talk, 1, 0);
    await chat.react(await talk.closing(), talk.user, "👎");
    await rig.counts(talk, 1, 1);
  });

  test("count in a direct conversation, under the person's name", async () => {
    const rig = await openRig(await start());
    const talk = rig.talk();
    talk.thread = rig.chat.directMessage(talk.user);
    await talk.start();
    await rig.chat.react(await talk.closing(), talk.user, "👍");
    await rig.counts(talk, 1, 0);
    expect(feedbackIn(await rig.log(talk))[0].by).toEqual(talk.user);
  });

  test("rank the channel's past runs, and no other channel's", async () => {
    const rig = await openRig(await start());
    const [liked, disliked, elsewhere] = [rig.talk(), rig.talk(), rig.talk()];
    disliked.thread = liked.channel;
    for (const talk of [liked, disliked, elsewhere]) await talk.start("refund invoices");
    await rig.chat.react(await liked.closing(), liked.user, "👍");
    await rig.chat.react(await disliked.closing(), liked.user, "👎");
    await Promise.all([rig.counts(liked, 1, 0), rig.counts(disliked, 0, 1), elsewhere.closing()]);
    await rig.restart();
    expect(await rig.similar(liked.channel.channel, "Refund an invoice")).toMatchObject([
      { task: `refund invoices ${liked.task}`, rating: "good", team: { name: "pair" }, turns: 2 },
      { task: `refund invoices ${disliked.task}`, rating: "bad" },
    ]);
  });
});

describe("on Slack", () => {
  test("a removal that overtakes its thumb undoes it, and `thumbsup` is `+1`", async () => {
    const rig = await openRig(await startSlack());
    const { talk, closing } = await finishedRun(rig);
    const [channel, ts] = closing.id.split(":");
    const emit = (type: string, reaction: string, micros: number) =>
      rig.chat.emit({
        type: `reaction_${type}`,
        user: talk.user.id,
        reaction,
        item: { type: "message", channel, ts },
        event_ts: `1900000000.00000${micros}`,
      });
    await emit("removed", "+1", 2);
    await emit("added", "thumbsup", 1);
    await emit("added", "thumbsdown::skin-tone-2", 3);
    await rig.counts(talk, 0, 1);
    await emit("added", "thumbsup", 4);
    await emit("removed", "+1", 2);
    await rig.idle();
    await rig.counts(talk, 1, 1);
  });

  test("a thumb on a person's message costs no request, and an outsider's does not count", async () => {
    const rig = await openRig(await startSlack());
    const { talk, task, closing } = await finishedRun(rig);
    const requests = rig.chat.calls.length;
    await rig.chat.react(task, rig.chat.addUser("Ben"), "👍");
    expect(rig.chat.calls).toHaveLength(requests);
    await rig.chat.react(closing, rig.chat.addUser("Eve", { outsider: true }), "👎");
    await rig.idle();
    expect(feedbackIn(await rig.log(talk))).toEqual([]);
  });

  test("an app without the scope does everything else", async () => {
    const slack = await startSlack();
    slack.scopes.delete("reactions:read");
    const rig = await openRig(slack);
    const { talk } = await finishedRun(rig);
    expect(await rig.outcome(talk)).toMatchObject({ status: "finished", turns: 2 });
    const { SLACK_BOT_TOKEN: token, SLACK_API_URL: url } = slack.env;
    const [, finding] = await checkBot({ token }, url);
    expect(finding).toEqual(note(expect.stringMatching(/reactions:read.*reaction_added/)));
  });
});

describe("on Discord", () => {
  test("thumbs on a reply that is still being written count for the finished one", async () => {
    const rig = await openRig(await startDiscord());
    const text = `Here is the note. ${"It goes on a little, word by word. ".repeat(7)}The end.`;
    const bob = held();
    const talk = rig.talk({ Alice: [{ text, pieceSize: 8, pieceMs: 200 }], Bob: [bob] });
    await talk.start();
    const live = await talk.sees("Here is the note.");
    await rig.chat.react(live, talk.user, "👍");
    await rig.chat.react(live, talk.user, "👎");
    await rig.counts(talk, 1, 1);
    await rig.chat.react(await talk.sees("The end."), talk.user, "👎", REMOVE);
    await rig.counts(talk, 1, 0);
    bob.release("Fine.");
    await talk.closing();
    const log = await rig.log(talk);
    const { message } = log.find((event) => event.message?.from === "Alice");
    expect([...feedbackOn(log)]).toEqual([[message.id, { up: 1, down: 0 }]]);
    expect(talk.part.requests().map(({ text }) => text.includes("👍"))).toEqual([false, false]);
  });

  test("a moderator's clearing takes everyone's back", async () => {
    const rig = await openRig(await startDiscord());
    const { talk, closing } = await finishedRun(rig);
    for (const user of [talk.user, rig.chat.addUser("Ben")]) {
      await rig.chat.react(closing, user, "👍");
      await rig.chat.react(closing, user, "👎");
    }
    await rig.chat.react(await talk.sees("Bob, take 1"), talk.user, "👍");
    await rig.counts(talk, 3, 2);
    rig.chat.clearReactions(closing, "👎");
    await rig.counts(talk, 3, 0);
    rig.chat.clearReactions(closing);
    await rig.counts(talk, 1, 0);
  });

  test("a thumb that two servers have heard is told once", async () => {
    const rig = await openRig(await startDiscord());
    const { talk, closing } = await finishedRun(rig);
    rig.chat.onEvent(() => [0, 0]);
    const expectLogged = (count) =>
      expect.poll(async () => feedbackIn(await rig.log(talk))).toHaveLength(count);
    for (const [index, how] of [undefined, REMOVE, undefined].entries()) {
      await rig.chat.react(closing, talk.user, "👍", how);
      await expectLogged(2 * (index + 1));
    }
    const log = await rig.log(talk);
    const state = fold(log);
    const timeline = JSON.stringify(timelineOf(log, state, state.runs[0]));
    for (const told of [formatTranscript(log), timeline]) {
      expect(told.match(/(took back )?👍/g)).toEqual(["👍", "took back 👍", "👍"]);
    }
  });

  test("a direct conversation, which is one thread, learns from its own runs", async () => {
    const rig = await openRig(await startDiscord());
    const talk = rig.talk();
    talk.thread = rig.chat.directMessage(talk.user);
    await talk.start("salary review");
    await talk.closing();
    expect(await rig.similar(talk.thread.channel, "salary review", 1)).toHaveLength(1);
  });

  test("a private thread's run is no example for the rest of its channel", async () => {
    const rig = await openRig(await startDiscord());
    const [open, secret] = [rig.talk(), rig.talk()];
    secret.thread = rig.chat.addPrivateThread(open.channel);
    for (const talk of [open, secret]) {
      await talk.start("salary review");
      await talk.closing();
    }
    await rig.restart();
    const found = await rig.similar(open.channel.channel, "salary review");
    expect(found.map(({ task }) => task)).toEqual([`salary review ${open.task}`]);
  });
});
