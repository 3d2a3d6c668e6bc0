/** How soon a mention gets its card and `finish` its abort, while the process is busy. */
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { RealPlatformServer } from "../../tests/servers/platform.ts";
import { startServe } from "../../tests/support/serve.ts";
import { judge, median, percentile, round, until } from "./figures.ts";
import { type Asked, startBenchModel, toolCall } from "./model-server.ts";
import { PLATFORMS, WINDOW } from "./rig.ts";
import { filesFor, newJob, taskOf } from "./workload.ts";

const OTHER_RUNS = 100;
/** The other runs' model takes this long, give or take a half, so they make about 50 calls a second. */
const ANSWER_MS = 2000;
const PROBES_EACH = 60;

const READER = JSON.stringify({
  name: "reader",
  supervisor: "sop",
  roles: [
    { name: "Alice", watch: ["UserRequirement"], actions: [{ name: "Read", tools: ["repo"] }] },
  ],
});

export async function latency(repository: string | undefined): Promise<void> {
  if (!repository) console.log("No --repo was given, so nothing is being indexed.");
  const chats = await Promise.all(Object.values(PLATFORMS).map((start) => start()));
  const model = await startBenchModel({ comparesRequests: false });
  const library = chats[0].addChannel();
  const repos = repository && { large: { url: repository, channels: [library.channel] } };
  const access = { discord: { teams: ["auto"] } };
  const more = { teams: ["./auto.yaml", "./reader.yaml"], access, repos };
  const files = { ...filesFor(model.baseUrl, WINDOW, more), "reader.yaml": READER };
  const serve = await startServe({ servers: chats, files });
  const own = new Map<string, (asked: Asked) => Promise<object> | object | undefined>();
  model.hook = (asked) =>
    own.has(asked.job)
      ? own.get(asked.job)?.(asked)
      : sleep(ANSWER_MS * (0.5 + Math.random()), undefined);
  const start = (chat: RealPlatformServer, task: string, channel = chat.addChannel()) =>
    chat.say(channel, chat.addUser("Ana"), `${chat.mention()} ${task}`);
  for (let run = 0; run < OTHER_RUNS; run++) await start(chats[run % 2], taskOf(newJob(1998)));
  await sleep(5 * ANSWER_MS);

  let isIndexing = !repository;
  if (repository) {
    const job = newJob(1);
    own.set(job, () => {
      isIndexing = model.tallyOf(job).calls === 1;
      return isIndexing ? toolCall("find_symbol", { name: "main" }) : undefined;
    });
    await start(chats[0], `team=reader repo=large ${taskOf(job)}`, library);
    await until(() => isIndexing, "the indexing");
  }

  const times = chats.map(() => ({ card: [] as number[], abort: [] as number[] }));
  for (let probe = 0; isIndexing && probe < PROBES_EACH * chats.length; probe++) {
    const [chat, { card, abort }] = [chats[probe % 2], times[probe % 2]];
    const [job, channel, user] = [newJob(1), chat.addChannel(), chat.addUser("Ana")];
    let hungUp: Promise<number> | undefined;
    own.set(job, ({ response }) => {
      hungUp = once(response, "close").then(() => Date.now());
      return new Promise(() => {});
    });
    const mentioned = Date.now();
    const { thread } = await chat.say(channel, user, `${chat.mention()} ${taskOf(job)}`);
    await until(() => hungUp && chat.messages(thread).some(({ via }) => via === "app"), "a card");
    card.push(
      (chat.writes.find((write) => write.channel === channel.channel)?.at ?? Number.NaN) -
        mentioned,
    );
    const finished = Date.now();
    await chat.say(thread, user, `${chat.mention()} finish`);
    abort.push(((await hungUp) ?? Number.NaN) - finished);
  }
  await serve.close();
  model.close();
  await Promise.all(chats.map((chat) => chat.close()));

  for (const [index, { card, abort }] of times.entries()) {
    for (const [what, taken] of Object.entries({
      "mention to card": card,
      "finish to abort": abort,
    })) {
      const label = `${chats[index].name}, ${what} (${taken.length} tries, median ${round(median(taken))} ms)`;
      judge(`${label}, 95th percentile`, percentile(taken, 0.95), { atMost: 100 });
    }
  }
}
