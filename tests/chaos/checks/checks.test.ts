import { describe, expect, test } from "vitest";
import {
  type Call,
  emptyRecords,
  type Firing,
  type Outage,
  type Post,
  type Pull,
  type Records,
  timeUp,
} from "../records.ts";
import { answerWords, FILE_TEXT } from "../words.ts";
import { STORING_MS } from "./heard.ts";
import { check } from "./index.ts";

function post(text: string, author = "Troupe", extras: Partial<Post> = {}): Post {
  const via = author === "Troupe" ? "app" : "persona";
  return { id: text, author, via, text, notified: [], buttons: [], files: [], edits: 0, ...extras };
}

function call(serial: number, role: string, at: number, heard: string, shown = ""): Call {
  const list = (text: string) => text.split(" ").filter(Boolean);
  const request = { heard: list(heard), shown: list(shown) };
  return { serial, role, step: role, at, life: 1, job: 1, words: 2, usd: 0.4, ...request };
}

function outage(kind: Outage["kind"], from: number, until: number, life = 1): Outage {
  return { kind, from, until, life, deafens: true };
}

/** Alice answers in two parts and a file, then Bob. Meanwhile one reply is edited, and one deleted. */
function sound() {
  const [first = "", second = ""] = answerWords(1, 2);
  const file = { name: "a1file.txt", text: FILE_TEXT };
  const posts = {
    card: post("*Team relay*: Alice, Bob\n✅ Finished · $0.80 of $1.00"),
    part1: post(first, "Alice"),
    part2: post(second, "Alice"),
    file: post("", "Troupe", { files: [file] }),
    status: post("**Bob is working**\nTeam relay · 1 turn · 2 model calls"),
    bob: post(answerWords(2, 2).join(" "), "Bob"),
    closing: post("✅ **Finished.**\n**Deliverables:** none"),
    auditCard: post("**Team audit**: Auditor\n✅ Finished · $0.40 of $3.00"),
    audit: post(answerWords(3, 2).join(" "), "Auditor"),
    auditClosing: post("✅ *Finished.*\n*Deliverables:* none"),
  };
  const alice = call(1, "Alice", 1000, "j1s0v0 j1s1v0 j1s2v0");
  const bob = call(2, "Bob", 20_000, "j1s0v0 j1s1v1", "a1 a1file");
  const audit = call(3, "Auditor", 40_000, "j1s0v0 j1s1v1", "a1 a1file a2");
  const job: Records["jobs"][number] = {
    number: 1,
    platform: "slack",
    place: "C1/1",
    team: "relay",
    owner: "U1",
    capUsd: 1,
    callers: ["U1"],
    strangerCalls: 0,
    starts: 2,
    sayings: [
      { id: "j1s0", kind: "permitted", versions: [0] },
      { id: "j1s1", kind: "permitted", versions: [100, 2000] },
      { id: "j1s2", kind: "permitted", versions: [200], deletedAt: 3000 },
      { id: "j1s3", kind: "aside", versions: [300] },
      { id: "j1s4", kind: "stranger", versions: [400] },
    ],
    commands: [{ at: 500, text: "status" }],
    posts: Object.values(posts),
    pings: [{ who: "U1", via: "app" }],
    twins: [],
    hasEnded: true,
  };
  const run = [posts.card, posts.bob, posts.closing];
  const fired = (routine: Firing["routine"], at: number): Firing => ({
    routine,
    platform: "slack",
    at,
    openings: 1,
    posts: [...run],
    endedAt: at + 5000,
  });
  const [alert, earlier, later] = [
    fired("triage", 0),
    fired("digest", 60_000),
    fired("digest", 120_000),
  ];
  const pull: Pull = {
    platform: "slack",
    asks: [
      { word: "p1n0", by: "mention" },
      { word: "p1n1", by: "comment" },
    ],
    theirs: ["notes"],
    posts: [...run, post("carol commented: Add p1n1."), ...run, post("It was merged.")],
    opened: 1,
    commits: [["tests/p1n0"], ["notes"], ["tests/p1n1"]],
    answers: ["Added p1n1."],
    hasEnded: true,
  };
  const standing = { firings: [alert, earlier, later], pulls: [pull] };
  const records: Records = {
    ...emptyRecords(),
    jobs: [job],
    calls: [alice, bob, audit],
    ...standing,
  };
  return {
    ...{ records, job, posts, file, alice, bob, audit, alert, earlier, later, pull },
    remove: (gone: Post) => job.posts.splice(job.posts.indexOf(gone), 1),
    /** An earlier attempt at the same step, whose answer nothing used. */
    attempt(before: Call, extras: Partial<Call> = {}) {
      const serial = records.calls.length + 1;
      const earlier = { ...before, serial, at: before.at - 10, usd: 0, ...extras };
      records.calls.splice(records.calls.indexOf(before), 0, earlier);
    },
    /** A reply that Bob's request lacks, and the audit's has. */
    missed(at: number) {
      job.sayings.push({ id: "j1s5", kind: "permitted", versions: [at] });
      audit.heard.push("j1s5v0");
    },
  };
}

type Doctor = (record: ReturnType<typeof sound>) => unknown;

function breachesAfter(doctor: Doctor): string[] {
  const record = sound();
  doctor(record);
  return check(record.records).map(({ promise, detail }) => `${promise}: ${detail}`);
}

const ALLOWED: Record<string, Doctor> = {
  "a sound record": () => {},
  "a reply that is too new to be shown": (r) => r.missed(r.bob.at - STORING_MS + 1),
  "a file that a stop cut short, when the thread is told": (r) => {
    r.job.sayings.push({ id: "j1s5", kind: "permitted", versions: [100], file: "notes6.txt" });
    const told = "The team cannot read notes6.txt: `stop` came before the download had ended.";
    r.job.posts.splice(1, 0, post(told));
  },
  "a reply that came while the sockets were down": (r) => {
    r.missed(10_000);
    r.records.outages.push(outage("sockets", 9000, 18_000));
  },
  "a reply that came while the machine held the process up": (r) => {
    r.missed(10_000);
    r.records.outages.push(outage("starved", 11_000, 17_000));
  },
  "a call that timed out while the machine held its process up": (r) => {
    r.attempt(r.bob, { at: 14_000 });
    r.records.outages.push(outage("starved", 15_000, 19_000));
  },
  "a choice of speaker that is made again after a message came and went": (r) => {
    const choice = { ...r.bob, role: "Supervisor", step: "Supervisor", heard: [] };
    r.attempt(r.bob, { ...choice, serial: 4, at: 2500, usd: 0 });
    r.attempt(r.bob, { ...choice, serial: 5, at: 3500, usd: 0 });
  },
  "a call that is repeated after its stream broke": (r) => r.attempt(r.bob, { fault: "drop" }),
  "a call that is repeated after its process was killed": (r) => {
    r.attempt(r.bob, { life: 7 });
    r.records.outages.push(outage("kill", 19_995, 19_999, 7));
  },
  "a status inside the answer to a needless resume": (r) => {
    r.job.posts.push(post(`The run is not paused.\n${r.posts.status.text}`));
  },
  "a duplicate of a late write, since removed": (r) => {
    r.job.twins.push({ word: r.posts.part1.text, at: 5000 });
    r.records.lateWords.push(r.posts.part1.text);
  },
  "a scheduled time that found the last run at work": (r) => {
    r.earlier.endedAt = 125_000;
    r.later.openings = 0;
  },
  "a scheduled time for which Troupe was down": (r) => {
    r.records.outages.push(outage("kill", 119_000, 179_000));
    r.later.openings = 0;
  },
  "spend under a cap that was raised in time": (r) => {
    r.bob.usd = 1;
    r.job.commands.push({ at: 5000, text: "budget +1" });
    r.job.posts.push(post("Ola set the cap to $2.00."));
  },
};

const CAUGHT: [RegExp, Doctor][] = [
  [/^heard: j1s0 is in request 2 \(Bob\) 2 times/, (r) => r.bob.heard.push("j1s0v0")],
  [/^heard: j1s1 is in request 2 \(Bob\) 2 times/, (r) => r.bob.heard.push("j1s1v0")],
  [/^heard: j1s3 \(aside\) is in request 1/, (r) => r.alice.heard.push("j1s3v0")],
  [/^heard: j1s4 \(stranger\) is in request 3/, (r) => r.audit.heard.push("j1s4v0")],
  [/^heard: j2s0v0, from another thread/, (r) => r.bob.heard.push("j2s0v0")],
  [/^heard: .* shows j1s1v0 in place of j1s1v1/, (r) => r.bob.heard.splice(1, 1, "j1s1v0")],
  [/^heard: .* shows j1s2v0 in place of its deletion/, (r) => r.bob.heard.push("j1s2v0")],
  [/^heard: request 2 .* nothing in place of j1s5v0/, (r) => r.missed(r.bob.at - STORING_MS)],
  [
    /^heard: request 2 .* nothing in place of j1s5v0, which is 1.0 s old/,
    (r) => {
      r.missed(19_000);
      r.bob.life = 2;
      r.records.births[2] = 19_500;
    },
  ],
  [
    /^heard: request 2 .* nothing in place of j1s0v0/,
    (r) => {
      r.records.outages.push(outage("sockets", 0, 30_000));
      r.bob.heard.shift();
    },
  ],
  [
    /^heard: request 3 .* nothing in place of j1s5v0/,
    (r) => r.job.sayings.push({ id: "j1s5", kind: "permitted", versions: [39_000] }),
  ],
  [/^posted: the thread shows a1\[0-1\] a1file a3/, (r) => r.remove(r.posts.bob)],
  [/^posted: the thread shows a1\[0-0\] a1file/, (r) => r.remove(r.posts.part2)],
  [/^posted: the thread shows a1\[0-1\] a2/, (r) => r.remove(r.posts.file)],
  [/^posted: the thread shows .* a3\[0-1\] a2\[0-1\],/, (r) => r.job.posts.push(r.posts.bob)],
  [/^posted: the thread shows a3/, (r) => r.job.posts.reverse()],
  [/^posted: the thread/, (r) => Object.assign(r.posts.part2, { text: "a1w1zz" })],
  [/^posted: .* of Bob is no answer/, (r) => r.job.posts.push(post("…", "Bob"))],
  [/^posted: .* Bob's words under Alice/, (r) => Object.assign(r.posts.bob, { author: "Alice" })],
  [/^posted: the file a1file.txt is not/, (r) => Object.assign(r.file, { text: "" })],
  [/^posted: a2 was published .* stream failed/, (r) => Object.assign(r.bob, { fault: "end" })],
  [
    /^posted: a1\[0-0\] was posted twice/,
    (r) => r.job.twins.push({ word: r.posts.part1.text, at: 5000 }),
  ],
  [/^pings: .* notified everyone/, (r) => r.job.pings.push({ who: "everyone", via: "app" })],
  [/^pings: .* notified U1/, (r) => r.job.pings.push({ who: "U1", via: "persona" })],
  [/^runs: 3 card messages in place of 2/, (r) => r.job.posts.push(r.posts.card)],
  [/^runs: 1 closing messages in place of 2/, (r) => r.remove(r.posts.closing)],
  [/^runs: 2 status messages in place of 1/, (r) => r.job.posts.push(r.posts.status)],
  [/^runs: 0 raise messages/, (r) => r.job.commands.push({ at: 0, text: "budget +1" })],
  [/^runs: a card still/, (r) => Object.assign(r.posts.card, { text: "Team relay: A\nQueued" })],
  [/^runs: .* asks again/, (r) => r.job.posts.push(post("Your review. A"), post("Your review. B"))],
  [/^runs: 1 refusals of 0/, (r) => r.job.posts.push(post("You do not have access to me"))],
  [/^runs: it never ended/, (r) => Object.assign(r.job, { hasEnded: false })],
  [/^repeats: request 2 repeats request 4 .* nothing interrupted/, (r) => r.attempt(r.bob)],
  [
    /^repeats: .* nothing interrupted/,
    (r) => {
      r.attempt(r.bob, { life: 7 });
      r.records.outages.push(outage("kill", 19_995, 19_999, 8));
    },
  ],
  [
    /^repeats: .* nothing interrupted/,
    (r) => {
      r.attempt(r.bob);
      r.records.outages.push(outage("starved", 19_000, 21_000));
    },
  ],
  [
    /^repeats: request 2 repeats request 5 .* nothing interrupted/,
    (r) => {
      r.attempt(r.bob);
      r.attempt(r.bob);
      r.job.commands.push({ at: 0, text: "stop" });
    },
  ],
  [
    /^repeats: request 4 repeats request 1 .* had been used/,
    (r) => {
      r.records.outages.push(outage("kill", 30_000, 31_000));
      r.records.calls.push({ ...r.bob, serial: 4, step: "Alice", life: 2, at: 32_000, usd: 0 });
    },
  ],
  [
    /^tool: the tool ran again/,
    (r) => r.records.charges.push({ job: 1, ticket: "a1w0" }, { job: 1, ticket: "a1w0" }),
  ],
  [/^caps: request 2 took the run to \$1.0100/, (r) => Object.assign(r.bob, { usd: 0.61 })],
  [
    /^caps: request 2 took the run/,
    (r) => {
      r.bob.usd = 1;
      r.job.commands.push({ at: 30_000, text: "budget +1" });
      r.job.posts.push(post("Ola set the cap to $2.00."));
    },
  ],
  [
    /^caps: request 2 took U1's 1970-01-01 on slack/,
    (r) => {
      r.job.capUsd = 100;
      r.bob.usd = 6;
    },
  ],
  [/^routines: triage .* has 2 cards/, (r) => r.alert.posts.push(r.posts.card)],
  [/^routines: triage .* has 0 cards, 0 answers/, (r) => r.alert.posts.splice(0)],
  [/^routines: digest .* has 2 opening posts/, (r) => r.later.openings++],
  [/^routines: digest .* has no opening post/, (r) => r.later.openings--],
  [/^pulls: .* 2 pull requests/, (r) => r.pull.opened++],
  [/^pulls: .* 3 cards in place of 2/, (r) => r.pull.posts.push(r.posts.card)],
  [/^pulls: .* 0 notices of p1n1/, (r) => r.pull.posts.splice(3, 1)],
  [/^pulls: .* 1 empty commits/, (r) => r.pull.commits.push([])],
  [/^pulls: .* 0 commits of notes/, (r) => r.pull.commits.splice(1, 1)],
  [/^pulls: .* 0 commits of tests.p1n1/, (r) => r.pull.commits.pop()],
  [/^pulls: .* 2 answers to p1n1/, (r) => r.pull.answers.push("Added p1n1.")],
  [/^pulls: .* never ended/, (r) => Object.assign(r.pull, { hasEnded: false })],
  [/^protocol: a bad request/, (r) => r.records.violations.push("a bad request")],
];

test("a person's patience counts no outage, overlapping or still under way, on their platform", () => {
  const records = emptyRecords();
  records.outages.push(
    outage("kill", 90, Number.MAX_SAFE_INTEGER),
    outage("kill", 0, 20),
    outage("kill", 30, 60),
    outage("stall", 40, 50),
    { ...outage("sockets", 70, 80), platform: "discord" },
  );
  expect(timeUp(records, "slack", 10, 100)).toBe(40);
  expect(timeUp(records, "discord", 10, 100)).toBe(30);
  expect(timeUp(records, "slack", 10, 25)).toBe(5);
});

describe("the fault run's checks", () => {
  test.each(Object.entries(ALLOWED))("allow %s", (_name, doctor) => {
    expect(breachesAfter(doctor)).toEqual([]);
  });

  test.each(CAUGHT)("report %s", (breach, doctor) => {
    expect(breachesAfter(doctor)).toEqual([expect.stringMatching(breach)]);
  });
});
