import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { folderWith } from "../config/folder.ts";
import { calls, startScriptedModel } from "../e2e/script.ts";
import { runCli } from "../support/serve.ts";

const PASSWORD = "correct-horse-battery";

test("`run --out` withholds a file with a password from .env, and names what is left out", async () => {
  const model = await startScriptedModel();
  onTestFinished(() => model.close());
  const part = model.cast({
    Wendy: [
      calls("write_file", { path: "db.py", content: `PASSWORD = "${PASSWORD}"\n` }),
      calls("write_file", { path: "node_modules/patch.js", content: "" }),
      "Done.",
      "It stays.",
    ],
  });
  const actions = [{ name: "Draft", tools: ["files"] }];
  const roles = [{ name: "Wendy", watch: ["UserRequirement"], actions }];
  const cwd = folderWith({
    ".env": `DB_PASSWORD=${PASSWORD}\n`,
    "team.yaml": JSON.stringify({ name: "solo", supervisor: "sop", roles }),
  });
  const args = ["run", "--team", "team.yaml", "--out", "out", "--json", `connect ${part.marker}`];
  const { code, stdout, stderr } = await runCli(args, { servers: [model], cwd });

  expect(code, stderr).toBe(1);
  expect(stderr).toContain("withheld, because `db.py` would show a secret");
  expect(JSON.parse(stdout.trim().split("\n").at(-1))).toMatchObject({
    withheld: ["db.py"],
    leftOut: ["node_modules/"],
  });
  expect(readdirSync(join(cwd, "out"))).toEqual(["result.md"]);
  expect(stdout + JSON.stringify(part.requests())).not.toContain(PASSWORD);
});
