import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isFullSuite } from "../../support/needs.ts";
import { hostedShop, temporaryFolder } from "../../workspace/harness.ts";
import { openOffice } from "../access/office.ts";
import { watch } from "../scheduling/rig.ts";
import { solo, writer } from "../support.ts";

test.runIf(isFullSuite)("the card says so while the repository is fetched and set up", async () => {
  const { github, repo } = await hostedShop({ README: "A shop" });
  const gate = join(temporaryFolder(), "gate");
  const setup = `until [ -e ${gate} ]; do sleep 0.1; done`;
  const repos = { shop: { url: repo.url, token: repo.token, channels: ["C1"], setup } };
  const settings = { defaultTeam: "coder", repos, sandbox: { kind: "host" } };
  const roles = [{ ...writer, actions: [{ name: "Edit", tools: ["files"] }] }];
  const office = await openOffice("slack", settings, () => "Done", [
    { ...solo, name: "coder", roles },
  ]);
  const { shows, card } = watch(office);
  const release = github.holdFetches();
  await office.send("U1", "@Troupe repo=shop go");
  await shows("Fetching the repository");
  release();
  await shows("Installing dependencies");
  writeFileSync(gate, "");
  await office.idle();
  expect(card()).toContain("Finished");
  expect(card()).not.toMatch(/Fetching|Installing/);
});
