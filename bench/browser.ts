/** A call of the browser tool beside a bare Chromium screenshot. Run: npx tsx bench/browser.ts */
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadSettings } from "../src/app/settings.ts";
import type { Tool, ToolOutput } from "../src/team/tool.ts";
import { createWorkbenches } from "../src/tools/workbenches.ts";
import { CHROMIUM } from "../tests/support/needs.ts";
import { makeFolder, removeFolder } from "../tests/support/serve.ts";
import { fail } from "./script.ts";
import { compare } from "./versus-bare.ts";

const PAGES = { small: 10, large: 5000 };

const chromium = CHROMIUM ?? fail("Install Chromium.");
const folder = makeFolder();
const { signal } = new AbortController();
const stored = new Map<string, Uint8Array>();
const benches = createWorkbenches(loadSettings({ cwd: folder, env: {} }).settings, { hidden: [] });
const bench = benches.open({
  id: "bench",
  repo: undefined,
  checkpoint: undefined,
  blobs: {
    put: async (key, bytes) => void stored.set(key, bytes),
    get: async (key) => stored.get(key),
  },
});
const group = await bench.group("browser", signal);
const tool = "off" in group ? fail(group.off) : (group.tools[0] as Tool);

async function look(args: Record<string, unknown>): Promise<void> {
  const { failed, text } = (await tool.run(args, { signal })) as ToolOutput;
  if (failed) fail(text);
}

for (const [size, rows] of Object.entries(PAGES)) {
  const page = `${size}.html`;
  const bytes = Buffer.from(
    `<table>${"<tr><td>Item<td><button>Buy</button>".repeat(rows)}</table>`,
  );
  writeFileSync(join(folder, page), bytes);
  await bench.attach([{ name: page, bytes }], signal);
  const flags = [
    "--headless",
    "--no-sandbox",
    `--user-data-dir=${folder}/profile`,
    "--window-size=1280,800",
    "--screenshot",
  ];
  const steps = {
    bare: () => execFileSync(chromium, [...flags, page], { cwd: folder, stdio: "ignore" }),
    "one width": () => look({ page, width: 1280 }),
    "both widths": () => look({ page }),
  };
  await compare(size, steps);
}
await bench.close();
await benches.close();
removeFolder(folder);
