import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { excelOf, paragraph, pdfSaying, pngOf, wordOf } from "../media/samples.ts";
import { startModelServer } from "../servers/model/index.ts";
import { Launched, makeFolder, removeFolder } from "../support/serve.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const exec = promisify(execFile);

const CONSUMER = `
import { defineAction, defineRole, defineTeam, parseCode, Team } from "troupe";
import { scriptedModel, startThread } from "troupe/testing";

const write = defineAction({ name: "Write", prompt: "Write {instruction}" });
const coder = defineRole({ name: "Ada", watch: ["UserRequirement"], actions: [write] });
const name: string = defineTeam({ name: "mine", roles: [coder] }).name;
// @ts-expect-error Types that had fallen back to any would let this through.
export const wrong = () => defineRole({ name: 1 });
console.log(name, [parseCode, Team, scriptedModel, startThread].map((each) => typeof each).join());
`;

const FILES = {
  "package.json": '{ "type": "module" }',
  "consumer.ts": CONSUMER,
  "tsconfig.json": JSON.stringify({
    compilerOptions: { module: "NodeNext", strict: true, skipLibCheck: true, types: ["node"] },
    files: ["consumer.ts"],
  }),
  "solo.yaml": `name: solo
supervisor: sop
roles: [{ name: Ada, watch: UserRequirement, actions: [{ name: Answer, tools: [files, fetch] }] }]`,
};

let cwd: string;
let installed: string;
let packed: string[];

function link(name: string) {
  const path = join(cwd, "node_modules", name);
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(join(ROOT, "node_modules", name), path);
}

const manifest = () => JSON.parse(readFileSync(join(installed, "package.json"), "utf8"));

function troupe(args: string[], servers: { env: Record<string, string> }[] = []) {
  const cli = new Launched([join(installed, manifest().bin.troupe), ...args], { cwd, servers });
  onTestFinished(async () => void (await cli.signal("SIGKILL")));
  cli.child.stdin.end();
  return cli;
}

// The tarball, unpacked outside the checkout, where it can import its declared dependencies alone.
beforeAll(async () => {
  cwd = makeFolder(FILES);
  installed = join(cwd, "node_modules/troupe");
  const pack = ["pack", "--json", "--ignore-scripts", "--offline", "--pack-destination", cwd];
  const [tarball] = JSON.parse((await exec("npm", pack, { cwd: ROOT })).stdout);
  packed = tarball.files.map(({ path }: { path: string }) => path);
  mkdirSync(installed, { recursive: true });
  await exec("tar", ["-xzf", join(cwd, tarball.filename), "-C", installed, "--strip-components=1"]);
  for (const name of [...Object.keys(manifest().dependencies), "@types/node"]) link(name);
});

afterAll(() => removeFolder(cwd));

test("it holds the build, the examples and the manual, and nothing else", () => {
  const expected = /^(dist\/|config\/|docs\/|\.env\.example$|package\.json$|README\.md$|LICENSE)/;
  expect(packed.filter((path) => !expected.test(path))).toEqual([]);
  expect(packed).toContain("config/slack-manifest.yaml");
  expect(packed).toContain("config/team.schema.json");
  expect(packed).toContain("dist/code/tracers/sitecustomize.py");
  expect(packed).toContain("dist/code/tracers/tracer.cjs");
});

test("every package that its code and types import is a dependency", () => {
  const { dependencies, peerDependencies } = manifest();
  const declared = Object.keys({ ...dependencies, ...peerDependencies });
  const IMPORT =
    /(?:^(?:import|export|\}) (?:[^"\n]* )?from |\bimport\()"((?:@[\w-]+\/)?\w[\w.-]*)["/]/gm;
  const imported = packed
    .filter((path) => /^dist\/.*\.(js|d\.ts)$/.test(path))
    .flatMap((path) => [...readFileSync(join(installed, path), "utf8").matchAll(IMPORT)])
    .map(([, name]) => name);
  expect(imported).toContain("commander");
  expect([...new Set(imported)].filter((name) => !declared.includes(name))).toEqual([]);
});

test("troupe run works", async () => {
  const write = { name: "write_file", arguments: { path: "note.txt", content: "Hello" } };
  const model = await startModelServer(() =>
    model.requests.length === 1 ? { toolCalls: [write] } : "Written.",
  );
  onTestFinished(() => model.close());
  const args = ["run", "write a note", "--team", "solo.yaml", "--out", "out"];
  expect(await troupe(args, [model]).ended).toMatchObject({ code: 0, stderr: "" });
  expect(existsSync(join(cwd, "out/note.txt"))).toBe(true);
});

test("it reads documents and scales images", async () => {
  const files = {
    "a.pdf": pdfSaying("From a PDF"),
    "a.docx": wordOf(paragraph("From Word")),
    "a.xlsx": excelOf({ Sales: [['s="1"', "<v>0.5</v>"]] }, [9]),
    "a.png": await pngOf(4000, 4),
  };
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(cwd, name), bytes);
  const program = `
    import { readFileSync } from "node:fs";
    import { scriptedModel, startThread } from "troupe/testing";
    const model = scriptedModel({ Alice: ["Read."] }, { vision: true });
    const roles = [{ name: "Alice", watch: ["UserRequirement"], actions: [{ name: "Read" }] }];
    const thread = await startThread({ model, team: { name: "t", supervisor: "sop", roles } });
    const files = process.argv.slice(2).map((name) => ({ name, bytes: readFileSync(name) }));
    await thread.say("ann", "@Troupe read these", files);
    console.log(JSON.stringify(model.requests[0].messages));
    await thread.close();`;
  writeFileSync(join(cwd, "read.mjs"), program);
  const { stdout } = await exec(process.execPath, ["read.mjs", ...Object.keys(files)], { cwd });
  expect(stdout).toMatch(/From a PDF.*From Word.*50%.*\/scaled"/);
});

test("troupe serve works, with the console's page and the health check", async () => {
  const serve = troupe(["serve"]);
  await serve.printed("Troupe is ready");
  const origin = () => /http:\/\/127\.0\.0\.1:\d+/.exec(serve.stdout)?.[0];
  await expect.poll(origin).toBeDefined();
  expect((await fetch(`${origin()}/healthz`)).status).toBe(200);
  const page = await (await fetch(`${origin()}/`)).text();
  const script = /<script[^>]* src="([^"]+)"/.exec(page)?.[1] ?? "no-script";
  const served = await fetch(new URL(script, origin()));
  expect(served.headers.get("content-type")).toContain("javascript");
  expect((await serve.signal("SIGTERM")).code).toBe(0);
});

test("a consumer compiles against its types, and runs", async () => {
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  const compiled = await new Launched([process.execPath, tsc], { cwd }).ended;
  expect(compiled).toMatchObject({ code: 0, stdout: "" });
  const ran = await new Launched([process.execPath, "consumer.js"], { cwd }).ended;
  expect(ran.stdout).toBe("mine function,function,function,function\n");
});
