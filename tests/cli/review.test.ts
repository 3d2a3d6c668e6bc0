import { expect, onTestFinished, test } from "vitest";
import { BASE, CHANGE, EMPTY, reports } from "../bots/review/review-script.ts";
import { held } from "../e2e/script.ts";
import { startGitHub } from "../servers/github/index.ts";
import { startModelServer } from "../servers/model/index.ts";
import {
  IN_A_TERMINAL,
  Launched,
  MAIN,
  makeFolder,
  removeFolder,
  runCli,
} from "../support/serve.ts";

test("the terminal reviews a link, with the reviewers reading at once, and posts on approval", async () => {
  const github = await startGitHub();
  const shop = github.seed("acme/shop", BASE);
  shop.commit(CHANGE, { branch: "simpler" });
  const { url } = shop.openPull({ number: 7, head: "simpler", title: "Simplify the mean" });
  // No reviewer is answered until all three have asked.
  const reply = held();
  const model = await startModelServer(() => {
    if (model.requests.length === 3) reply.release(reports(EMPTY));
    return reply;
  });
  const settings = { sandbox: "off", repos: { shop: { url: shop.url, token: github.token } } };
  const cwd = makeFolder({ "troupe.yaml": JSON.stringify(settings) });
  onTestFinished(async () => {
    await Promise.all([model.close(), github.close()]);
    removeFolder(cwd);
  });
  const command = ["run", `review ${url}`];
  const setting = { cwd, servers: [model] };

  const inFolder = await runCli([...command, "--repo", "."], setting);
  expect([inFolder.code, inFolder.stdout]).toEqual([
    2,
    expect.stringContaining("a folder will not do"),
  ]);

  const cli = new Launched(
    ["python3", "-c", IN_A_TERMINAL, process.execPath, MAIN, ...command],
    setting,
  );
  await cli.printed("Type approve");
  expect(shop.remarks.on(7, "review")).toEqual([]);
  cli.type("approve");
  expect((await cli.ended).code).toBe(0);
  expect(shop.remarks.on(7, "review")).toMatchObject([{ state: "COMMENTED" }]);
});
