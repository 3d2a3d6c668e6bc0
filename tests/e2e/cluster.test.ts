import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { startConsole } from "../servers/console/index.ts";
import { startDiscord } from "../servers/discord/index.ts";
import { startSlack } from "../servers/slack/index.ts";
import { closedAfterTest, sharedPostgres, times } from "../store/support.ts";
import { lacksPostgres } from "../support/postgres.ts";
import { runCli, type Serve, startServe, startWorker } from "../support/serve.ts";
import { Conversation } from "./conversation.ts";
import { calls, HANG, held, refusal, type Script, startScriptedModel } from "./script.ts";
import { teamFiles } from "./teams.ts";

const LONG = { timeout: 300_000 };
const PATIENTLY = { timeout: 120_000, interval: 100 };

describe.skipIf(lacksPostgres)("on PostgreSQL", () => {
  const postgres = sharedPostgres();

  /** Each process gets a folder of its own, as on a machine of its own. */
  async function openCluster(startChat, settings = "") {
    const url = await postgres().freshDatabase();
    const chat = await closedAfterTest(startChat());
    const model = await closedAfterTest(startScriptedModel());
    const files = teamFiles();
    files["troupe.yaml"] += settings;
    const setting = { servers: [chat, model], files, env: { TROUPE_DATABASE_URL: url } };
    const members: Serve[] = [];
    const add = async (start, extras = {}) => {
      const member = await closedAfterTest<Serve>(start({ ...setting, ...extras }));
      members.push(member);
      return member;
    };
    const query = (text, values?) => postgres().query(url, text, values);
    return {
      chat,
      setting,
      query,
      serve: () => add(startServe),
      worker: (extras?) =>
        add(startWorker, { env: { ...setting.env, TROUPE_CONSOLE_PORT: "0" }, ...extras }),
      talk: (script?: Script) => new Conversation(chat, model.cast(script)),
      /** The process that holds each thread that is held, oldest thread first. */
      async holders() {
        const rows = await query("select worker from threads where worker is not null order by id");
        const byPid = (pid) => members.find(({ process }) => String(process.child.pid) === pid);
        return rows.map(({ worker }) => byPid(worker.split(":")[1]));
      },
      atRest: () =>
        expect.poll(() => query("select id from threads where busy = 1"), PATIENTLY).toEqual([]),
      expectNoFault() {
        expect([...chat.violations, ...model.violations]).toEqual([]);
        for (const { output } of members) {
          expect(output.match(/.*"level":"(error|fatal)".*/g)?.join("\n")).toBeUndefined();
          expect(output).not.toContain(postgres().password);
        }
      },
    };
  }

  function expectEachOnce(talk: Conversation) {
    const texts = talk.posts().map(({ text }) => text);
    expect(texts).toEqual([...new Set(texts)]);
  }

  test("two serves and a worker share threads, and double nothing", LONG, async () => {
    const cluster = await openCluster(startDiscord, "limits: { runs: 40 }\n");
    const members = await Promise.all([cluster.serve(), cluster.serve(), cluster.worker()]);
    const reply = held();
    const talks: Conversation[] = [];
    let holders = await cluster.holders();
    // On a busy machine, a process may be too slow to win any of the first nine.
    while (talks.length < 9 || (new Set(holders).size < 3 && talks.length < 40)) {
      const talk = cluster.talk({ Alice: [reply] });
      talks.push(talk);
      await talk.start().then(() => talk.request("Alice"));
      holders = await cluster.holders();
    }
    expect(holders).toHaveLength(talks.length);
    for (const member of members) expect(holders).toContain(member);

    const [finished, interjected] = talks.filter((_, n) => holders[n] === members[2]).concat(talks);
    await finished.mention("finish");
    await finished.card("Finished");
    const heard = interjected === finished ? talks.find((talk) => talk !== finished) : interjected;
    await heard.say("Keep it short");
    await heard.status();
    reply.release("A draft");

    expect((await heard.request("Bob")).text).toContain("Keep it short");
    for (const talk of talks) await talk.closing();
    await cluster.atRest();
    expect(finished.speeches()).toEqual([]);
    for (const talk of talks.filter((each) => each !== finished && each !== heard)) {
      expect(talk.speeches()).toEqual(["Alice: A draft", "Bob: Bob, take 1"]);
      expect(talk.part.requests()).toHaveLength(2);
      expectEachOnce(talk);
    }
    cluster.expectNoFault();
  });

  test("runs wait out an outage with no slot, through a worker's death", LONG, async () => {
    const cluster = await openCluster(startSlack, "limits: { runs: 1 }\n");
    const first = await cluster.serve();
    let isDown = true;
    const Alice = () => (isDown ? refusal(529, "overloaded_error", "Overloaded") : "A draft");
    const talks = await times(3, () => cluster.talk({ Alice }));
    for (const talk of talks) await talk.start().then(() => talk.card("Waiting for"));
    await expect.poll(() => cluster.query("select id from threads where ticket > 0")).toEqual([]);
    await Promise.all([cluster.worker(), cluster.worker()]);
    await first.kill();
    await expect.poll(async () => (await cluster.holders()).includes(first)).toBe(false);
    isDown = false;
    for (const talk of talks) {
      await talk.closing();
      expect(talk.speeches()).toEqual(["Alice: A draft", "Bob: Bob, take 1"]);
    }
    await cluster.atRest();
    cluster.expectNoFault();
  });

  test("files follow a thread from a killed, a frozen and a stopped worker", LONG, async () => {
    const cluster = await openCluster(startSlack);
    const write = (path, content) => calls("write_file", { path, content });
    const late = held();
    const talk = cluster.talk({
      Alice: [
        ...[write("note.txt", "first"), HANG],
        ...[calls("read_file", { path: "note.txt" }), write("note.txt", "second"), late],
        ...[calls("read_file", { path: "note.txt" }), HANG],
        "Done",
      ],
    });
    const first = await cluster.serve();
    await talk.start("team=handy");
    await talk.request("Alice", 2);

    const second = await cluster.worker();
    await first.kill();
    expect((await talk.request("Alice", 4)).last).toContain("first");
    await talk.request("Alice", 5);

    // Its folder still has the file as it was two steps ago.
    await first.restart();
    const notes = readdirSync(first.cwd, { recursive: true, encoding: "utf8" })
      .filter((path) => path.endsWith("note.txt"))
      .map((path) => readFileSync(join(first.cwd, path), "utf8").trim());
    expect(notes).toEqual(["first"]);
    second.process.child.kill("SIGSTOP");
    expect((await talk.request("Alice", 7)).last).toContain("second");
    late.release(write("note.txt", "from the frozen worker"));
    second.process.child.kill("SIGCONT");
    await second.process.printed("taken over");
    expect(await cluster.holders()).toEqual([first]);

    expect((await first.stop()).code).toBe(0);
    await talk.closing();
    expect(new TextDecoder().decode((await talk.file("note.txt")).bytes).trim()).toBe("second");
    expect(talk.speeches()).toEqual(["Alice: Done"]);
    expect(talk.part.requests()).toHaveLength(8);
    // The killed one's thread had to be freed, and the stopped one handed it on itself.
    expect(second.output.match(/Freed a thread/g)).toHaveLength(1);
    expectEachOnce(talk);
    cluster.expectNoFault();
  });

  test("a long outage of the database repeats no call and moves no thread", LONG, async () => {
    const cluster = await openCluster(startDiscord);
    const members = await Promise.all([cluster.serve(), cluster.worker(), cluster.worker()]);
    const [early, late] = [held(), held()];
    const talks = await times(4, () => cluster.talk({ Alice: [early], Bob: [late] }));
    for (const talk of talks) await talk.start().then(() => talk.request("Alice"));
    const epochs = () => cluster.query("select epoch, worker from threads order by id limit 4");
    const before = await epochs();

    await postgres().stop("crash");
    const stopped = Date.now();
    early.release("Written while it was down");
    const meanwhile = cluster.talk();
    await meanwhile.start();
    for (const member of members) await member.process.printed("out of reach");
    // Longer than a worker may be silent.
    await expect.poll(() => Date.now() - stopped, PATIENTLY).toBeGreaterThan(9000);
    await postgres().start();

    await meanwhile.closing();
    const judging = "select from workers where seen > pg_postmaster_start_time() + interval '8 s'";
    await expect.poll(() => cluster.query(judging), PATIENTLY).toHaveLength(3);
    expect(await epochs()).toEqual(before);
    late.release("Checked");
    for (const talk of talks) {
      await talk.closing();
      expect(talk.speeches()).toEqual(["Alice: Written while it was down", "Bob: Checked"]);
      expect(talk.part.requests()).toHaveLength(2);
    }
    for (const { output } of members) expect(output).not.toMatch(/gone silent|rejected unseen/);
  });

  test("lost wakes are made up for, and a run in line is left alone", LONG, async () => {
    const cluster = await openCluster(startSlack, "limits: { runs: 1 }\n");
    const serve = await cluster.serve();
    // On the same folder, as when it is started in a second terminal.
    await cluster.worker({ cwd: serve.cwd });
    const [working, queued] = [cluster.talk({ Alice: [HANG] }), cluster.talk()];
    await working.start();
    await working.request("Alice");
    await queued.start();
    const inLine = () => cluster.query("select epoch from threads where busy = 0 and ticket > 0");
    const staysPut = async () => {
      const before = await inLine();
      const [{ now }] = await cluster.query("select now()");
      const beats = "select from workers where seen > $1::timestamptz + interval '6 s'";
      await expect.poll(() => cluster.query(beats, [now]), PATIENTLY).toHaveLength(2);
      return before.length === 1 && before[0].epoch === (await inLine())[0]?.epoch;
    };
    // The mention's second delivery may still wake it once.
    await expect.poll(inLine, PATIENTLY).toHaveLength(1);
    expect((await staysPut()) || (await staysPut())).toBe(true);

    // As a serve leaves things when it dies between storing an order and waking its thread.
    const order = (thread, text) =>
      cluster.query(
        `with marked as (update threads set busy = 1 where id = $1)
         insert into inbox (platform, key, thread_id, mail) select 'slack', $2, $1,
           json_build_object('kind', 'order', 'text', $2::text, 'author', $3::json)::text`,
        [thread, text, JSON.stringify([working, queued][thread - 1].user)],
      );
    await order(2, "status");
    await queued.sees("Team pair · ");
    await order(1, "finish");
    await working.closing();
    await queued.closing();
    cluster.expectNoFault();
  });

  test(
    "a worker carries on the console's threads, and commands use the database",
    LONG,
    async () => {
      const cluster = await openCluster(startConsole);
      const serve = await cluster.serve();
      const talk = cluster.talk({ Bob: [HANG] });
      await talk.start();
      await talk.request("Bob");
      const worker = await cluster.worker();
      await serve.kill();
      await talk.request("Bob", 2);
      await cluster.atRest();
      await serve.restart();
      await talk.closing();
      expect(talk.speeches()).toEqual(["Alice: Alice, take 1", "Bob: Bob, take 2"]);

      const local = cluster.talk();
      const cli = (...args) => runCli(args, cluster.setting);
      expect(await cli("run", local.task)).toMatchObject({
        code: 0,
        stdout: expect.stringContaining("Bob, take 1"),
      });
      for (const { output } of [serve, worker]) expect(output).not.toContain('"thread":2');
      const [listed, shown, doctor, checked] = await Promise.all([
        cli("runs", "list", "--json"),
        cli("runs", "show", "1"),
        runCli(["doctor"], { env: cluster.setting.env }),
        cli("check", "--json"),
      ]);
      expect(listed.stdout.trim().split("\n")).toHaveLength(2);
      expect(shown.stdout).toContain("Bob, take 2");
      expect(doctor.stdout).toContain(`PostgreSQL at 127.0.0.1:${postgres().port}/`);
      expect(doctor.stdout + checked.stdout).not.toContain(postgres().password);
      expect((await cli("runs", "delete", "1", "2")).code).toBe(0);
      expect(await cluster.query("select * from events")).toEqual([]);
      cluster.expectNoFault();
    },
  );

  test("a SQLite store moves, and its buttons carry on", LONG, async () => {
    const cluster = await openCluster(startSlack);
    const { env, ...onSqlite } = cluster.setting;
    const serve = await closedAfterTest(startServe(onSqlite));
    const talk = cluster.talk();
    await talk.start("team=seat");
    await talk.sees("Is it ready?");
    const move = () => runCli(["move-store"], { ...cluster.setting, cwd: serve.cwd });
    expect(await move()).toMatchObject({ code: 2, stderr: expect.stringContaining("Stop it") });

    await serve.stop();
    expect(await move()).toMatchObject({ code: 0, stdout: expect.stringContaining("1 thread") });
    expect(await move()).toMatchObject({ code: 2, stderr: expect.stringContaining("not empty") });
    await cluster.serve();
    await talk.press("Approve");
    await talk.closing();
    expect(talk.speeches()).toEqual(["Alice: Alice, take 1", "Bob: Bob, take 1"]);
    expectEachOnce(talk);
    cluster.expectNoFault();
  });

  test("a wrong address is a fault of the settings, and shows no password", LONG, async () => {
    const url = await postgres().freshDatabase();
    const { password } = postgres();
    await postgres().stop();
    onTestFinished(() => postgres().start());
    const cases = [
      ["serve", url, "Is the server up?"],
      ["worker", url.replace(password, `12#${password}`), "%23"],
      ["worker", url.replace("postgres:", "mysql:"), "postgres://"],
      ["worker", undefined, "PostgreSQL"],
      ["move-store", undefined, "empty database"],
    ];
    for (const [command, given, cause] of cases) {
      const { code, stderr } = await runCli([command], { env: { TROUPE_DATABASE_URL: given } });
      expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(cause) });
      expect(stderr).toContain("TROUPE_DATABASE_URL");
      expect(stderr).not.toContain(password);
    }
  });
});
