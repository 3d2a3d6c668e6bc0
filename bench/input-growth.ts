/**
 * Shows whether the time to read an input grows in proportion to its size: each is read at a quarter
 * of its limit and at the limit, so a ratio near 4 is linear and one near 16 quadratic.
 * Run: npx tsx bench/input-growth.ts [SCALE] [KIND], where 0.2 tries a fifth of each size, and `reply`
 * only replies.
 */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { split as splitForDiscord } from "../src/adapters/discord/payload.ts";
import { lexMarkdown } from "../src/adapters/markdown/lex.ts";
import { compose, splitForSlack } from "../src/adapters/slack/content.ts";
import { toMarkdown } from "../src/adapters/slack/mrkdwn.ts";
import { printable } from "../src/adapters/terminal/screen.ts";
import { loadSettings } from "../src/app/settings.ts";
import { addressesIn } from "../src/bots/research/sources.ts";
import { ConfigError } from "../src/config/config-error.ts";
import { describeTeam } from "../src/config/team-file/describe-team.ts";
import { loadTeamFile } from "../src/config/team-file/load-teams.ts";
import { codeBlocksIn } from "../src/models/no-tools/write-file.ts";
import type { ChatPort, IncomingMessage } from "../src/ports/chat.ts";
import { tidy } from "../src/team/conversation/tidy.ts";
import { Quotations } from "../src/team/requests/quotations.ts";
import { readChoice } from "../src/team/supervisor/choice.ts";
import { CLIP_MARK, clip } from "../src/team/text/text.ts";
import { readVerdict } from "../src/team/turn/verdict.ts";
import { parseCommand } from "../src/threads/commands/parse.ts";
import { storeFiles } from "../src/threads/inbox/attachments.ts";
import { calledRole, isAside, withNames, withoutBot } from "../src/threads/parsing/mentions.ts";
import { findNearOptions } from "../src/threads/parsing/near-options.ts";
import { parseDollars, parseOptions } from "../src/threads/parsing/options.ts";
import { Refusal } from "../src/threads/refusal.ts";

const MESSAGE = 200_000;
const REPLY = 200_000;
const ROLES = 200;
const FILE = 1_000_000;
const ATTACHMENT = 25_000_000;
const folder = mkdtempSync(join(tmpdir(), "troupe-growth-"));

type Read = (text: string) => unknown;

function fill(unit: string | ((index: number) => string), size: number): string {
  if (typeof unit === "string") return unit.repeat(size / unit.length);
  return Array.from({ length: size / unit(size).length }, (_, index) => unit(index)).join("");
}

function readMessage(text: string): void {
  toMarkdown(text, new Map());
  const body = withoutBot(text);
  isAside(text);
  parseCommand(body);
  calledRole(body, []);
  const { options, task } = parseOptions(body);
  findNearOptions(task, { teams: [], repos: [], capUsd: 3 });
  withNames(task, { mentions: [] });
  if (options.budget) parseDollars(options.budget);
}

function readFile(name: string): Read {
  return (text) => {
    writeFileSync(join(folder, name), text);
    try {
      loadSettings({ cwd: folder, env: {} });
    } finally {
      rmSync(join(folder, name));
    }
  };
}

function readAttachment(text: string): Promise<unknown> {
  const chat = { download: async () => Buffer.from(text, "latin1") } as unknown as ChatPort;
  const blobs = { put: async () => {}, get: async () => undefined };
  const files = [{ name: "a.txt", size: text.length, source: "" }];
  return storeFiles({ chat, redact: (text) => text }, blobs, { id: "1", files } as IncomingMessage);
}

/** As each platform shows it, and as the teams read it. */
function readReply(text: string): void {
  for (const part of splitForSlack({ key: "k", text })) if (part.text) compose(part);
  splitForDiscord({ key: "k", text });
  for (const read of [lexMarkdown, printable, readVerdict, addressesIn, codeBlocksIn]) read(text);
  readChoice({ text: tidy(text, "Alice", true), toolCalls: [] }, [{ name: "Alice" }]);
  const quotations = new Quotations().add({ text, excerpt: { of: 1 }, isErasable: true });
  quotations.split(`${text}\n${clip(text, text.length / 6)}`);
}

async function readTeam(text: string): Promise<void> {
  const file = join(folder, "team.yaml");
  writeFileSync(file, `name: big\nsupervisor: sop\n${text}`);
  const loaded = loadSettings({ cwd: folder, env: {} });
  describeTeam(await loadTeamFile(file, { ...loaded, known: new Map() }));
}

const nested = (open: string, close: string) => (size: number) =>
  `${fill(open, size / 2)}x${fill(close, size / 2)}`;
const times = (count: number, item: (index: number) => string, between = ","): string =>
  Array.from({ length: count }, (_, index) => item(index)).join(between);
const roles = (count: number, rest: (index: number) => string): string =>
  `roles:\n${times(count, (i) => `- name: R${i}\n  ${rest(i)}\n`, "")}`;
const chained = (i: number): string =>
  `watch: [${i === 0 ? "UserRequirement" : `A${i - 1}`}]\n  actions: [A${i}]`;
const entangled = (count: number, cause: string): string =>
  roles(
    count,
    (i) =>
      `watch: UserRequirement,${times(count - 1, (j) => `${cause}${j}x9`)}\n` +
      `  actions: ${times(20, (j) => `A${i}x${j}`)}`,
  );

const REPLIES: Record<string, (size: number) => string> = {
  prose: (n) => fill("Some *words* and `code`, with a [link](https://a.example).\n\n", n),
  "nested emphasis": nested("*a ", " a*"),
  "open emphasis": (n) => fill(`${fill("**a ", 1000)}a**\n\n`, n),
  asterisks: (n) => `${fill("*", n)}a*`,
  underscores: (n) => fill("__a ", n),
  brackets: nested("[", "](a)"),
  "open links": (n) => fill("[a](", n),
  backticks: (n) => fill((i) => `${"`".repeat(1 + (i % 50))}a`, n / 12),
  "deep quotes": (n) => fill((i) => `${">".repeat(40 - (i % 40))}a\n`, n),
  "lazy quotes": (n) => fill(">a\nb\n", n),
  "deep lists": (n) => fill(`${"- ".repeat(20)}a\n`, n),
  "a long list": (n) => fill("- a\n", n),
  "a long table": (n) => `|a|b|\n|-|-|\n${fill("|é|d|\n", n)}`,
  "a wide table": (n) => `${fill("|a", n / 4)}\n${fill("|-", n / 4)}\n${fill("a|\n", n / 2)}`,
  spaces: (n) => `# a${fill(" ", n)}b`,
  "line breaks": (n) => `a${fill("\n", n)}b`,
  "an address of dots": (n) => `https://a${fill(".", n)}b`,
  braces: (n) => fill("{a}", n),
  "broken JSON": (n) => `{a:${fill("`a", n)}}`,
  "short broken JSON": (n) => `{a:${fill("`a", n / 10.1)}}`,
  "clip marks": (n) => fill(CLIP_MARK, n),
};

const yaml = readFile("troupe.yaml");
const dotenv = readFile(".env");

const CASES: [string, Read, number, (size: number) => string][] = [
  ["message: prose", readMessage, MESSAGE, (n) => fill("Fix the cart. ", n)],
  ["message: spaces", readMessage, MESSAGE, (n) => `a${fill(" ", n)}b`],
  ["message: bot mentions", readMessage, MESSAGE, (n) => fill("<@bot> ", n)],
  ["message: open mentions", readMessage, MESSAGE, (n) => fill("<@", n)],
  ["message: options", readMessage, MESSAGE, (n) => fill("review=<@U1> ", n)],
  ["message: digits", readMessage, MESSAGE, (n) => `budget=${fill("1", n)}x`],
  ["message: asterisks", readMessage, MESSAGE, (n) => fill("*", n)],
  ...Object.entries(REPLIES).map(([name, make]): (typeof CASES)[number] => [
    `reply: ${name}`,
    readReply,
    REPLY,
    make,
  ]),
  ["team: 4,000 roles", readTeam, 4000, (n) => roles(n, chained)],
  ["team: a chain of roles", readTeam, ROLES, (n) => roles(n, chained)],
  ["team: all watch all", readTeam, ROLES, (n) => entangled(n, "a")],
  ["team: wrong names", readTeam, ROLES, (n) => entangled(n, "B")],
  ["team: unknown keys", readTeam, 9000, (n) => times(n, (i) => `k${i}: 1`, "\n")],
  ["team: signs", readTeam, FILE, (n) => fill("]", n)],
  ["team: blank lines", readTeam, FILE, (n) => fill("#\n", n)],
  ["team: commas", readTeam, FILE, (n) => roles(1, () => `watch: ${fill("a,", n)}`)],
  [
    "team: merged aliases",
    readTeam,
    96,
    (n) =>
      `a0: &a0 {x: 1}\n${times(n, (i) => `a${i + 1}: &a${i + 1} {<<: [*a${i}, *a${i}]}`, "\n")}`,
  ],
  [
    "settings: ids",
    yaml,
    FILE,
    (n) => `access:\n slack:\n  users:\n${fill((i) => `  - U${i}\n`, n)}`,
  ],
  [
    "settings: wrong ids",
    yaml,
    FILE,
    (n) => `access:\n slack:\n  users:\n${fill("  - wendy.b\n", n)}`,
  ],
  [
    "settings: repositories",
    yaml,
    FILE,
    (n) => `repos:\n${fill((i) => `  r${i}: /srv/shop\n`, n)}`,
  ],
  ["settings: unknown keys", yaml, FILE, (n) => fill((i) => `unknown${i}: 1\n`, n)],
  ["settings: spaces", yaml, FILE, (n) => `budget: 1${fill(" ", n)}x`],
  ["settings: open variables", yaml, FILE, (n) => `defaultTeam: ${fill("${A:-", n)}`],
  ["settings: one long word", yaml, FILE, (n) => `defaultTeam: ${fill("a", n)}`],
  ["settings: a broken line", yaml, FILE, (n) => `a: b: ${fill("x[", n)}`],
  [".env: variables", dotenv, FILE, (n) => fill((i) => `NAME_${i}=value\n`, n)],
  [".env: blank lines", dotenv, FILE, (n) => `${fill("\n", n)}#`],
  [".env: spaces", dotenv, FILE, (n) => `A=b${fill(" ", n)}c`],
  ["attachment: lines", readAttachment, ATTACHMENT, (n) => fill("one line of a log\r\n", n)],
  ["attachment: Windows-1252", readAttachment, ATTACHMENT, (n) => fill("café ", n)],
];

async function cpuMs(read: Read, text: string): Promise<number> {
  const before = process.cpuUsage();
  try {
    await read(text);
  } catch (error) {
    if (!(error instanceof Refusal || error instanceof ConfigError)) throw error;
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

const scale = Number(process.argv[2] ?? 1);
console.log(`${"input".padEnd(28)}${"size".padStart(10)}${"CPU ms".padStart(9)}  ratio`);
for (const [name, read, limit, make] of CASES) {
  if (!name.startsWith(process.argv[3] ?? "")) continue;
  const size = limit * scale;
  await cpuMs(read, make(size / 40));
  const [small, large] = [await cpuMs(read, make(size / 4)), await cpuMs(read, make(size))];
  const ratio = (large / Math.max(small, 1)).toFixed(1);
  console.log(
    `${name.padEnd(28)}${String(size).padStart(10)}${large.toFixed(0).padStart(9)}  ${ratio}`,
  );
}
console.log(`Peak memory: ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`);
rmSync(folder, { recursive: true });
