/** A thread whose pull request is open on the local GitHub, with polls that happen when a test says. */
import { expect, onTestFinished, vi } from "vitest";
import { fold } from "../../../src/team/log/fold.ts";
import { answersDue } from "../../../src/threads/triggers/pull-requests/answers.ts";
import { startGitHub } from "../../servers/github/index.ts";
import { calls } from "../../team/harness.ts";
import { openOffice } from "../access/office.ts";
import { solo, writer } from "../support.ts";

export const write = (content, path = "api.txt") => calls("write_file", { path, content });
export const TASK = "make the checkout of project Bluebird answer with 422";
export const LOG =
  "##[group]Run make lint\nFAILED: api.txt has no status name\n##[error]Exit code 1.";

/** The repository's tests fail once api.txt says "broken". */
export async function openPull(options = {}) {
  const { repo = {}, settings = {}, lacking = [], tools = ["files"], teams = [] } = options;
  vi.stubEnv("TROUPE_TIME_SCALE", "0.02");
  const github = await startGitHub();
  onTestFinished(() => github.close().finally(() => vi.unstubAllEnvs()));
  const shop = github.seed("acme/shop", { "api.txt": "500\n", "deploy.txt": "prod\n" });
  const token = github.tokenWithout(...lacking);
  const described = { url: shop.url, token, channels: ["C1"], test: "! grep broken api.txt" };
  const written = {
    defaultTeam: "coder",
    repos: { shop: { ...described, poll: "1h", ...repo } },
    ...settings,
  };
  const replies = [write("422\n"), "Done."];
  const script = (request) => {
    const step = replies.shift() ?? "Nothing to do.";
    return typeof step === "function" ? step(request) : step;
  };
  const actions = [{ name: "Work", prompt: "{instruction}", tools }];
  const team = { ...solo, name: "coder", roles: [{ ...writer, actions }] };
  const o = await openOffice("slack", written, script, [team, ...teams]);

  const { timers } = o.store;
  const settle = timers.settle.bind(timers);
  let polls = 0;
  timers.settle = async (timer, next) => {
    await settle(timer, next);
    if (timer.kind === "pull-requests" && timer.at === polls + 1) polls++;
  };
  const state = async () => fold(await o.log());
  async function pollOnce() {
    const at = polls + 1;
    await timers.set({ platform: "slack", kind: "pull-requests", key: "shop" }, at);
    await expect.poll(() => polls).toBe(at);
  }
  async function rest() {
    await o.idle();
    await expect.poll(async () => answersDue(await state())).toEqual([]);
    await o.idle();
  }

  await o.say(o.ana, `@Troupe repo=shop ${TASK}`);
  const offer = o.last();
  await o.press(o.ana, "Open pull request");
  await pollOnce();
  const [pull] = shop.pulls;
  return {
    ...o,
    ...{ github, shop, pull, offer, replies, written, state, pollOnce, rest },
    /** Sees the news, sees that no more has come, and waits for all that follows. */
    async poll() {
      await pollOnce();
      await pollOnce();
      await rest();
    },
    head: () => shop.tip(pull.head),
    pushed: (path = "api.txt") => shop.file(path, pull.head),
    rounds: async () => (await state()).runs.filter(({ round }) => round),
    answers: () => shop.remarks.all.filter(({ body }) => body.startsWith("<!-- troupe answer")),
    comment: (body, author = "carol") => shop.remarks.comment(pull.number, author, body),
    fail: (name = "lint", log = LOG) =>
      shop.ci.check(shop.tip(pull.head), name, "failure", { log }),
    shown: () => JSON.stringify(o.model.requests),
  };
}
