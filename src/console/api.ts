import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { tryDecode } from "hono/utils/url";
import { z } from "zod";
import { directChannel } from "../adapters/console/incoming.ts";
import { ChatError } from "../ports/chat.ts";
import type { Logger } from "../ports/logger.ts";
import type { Person } from "../team/message.ts";
import { pinTeam } from "../team/teams/pinned-team.ts";
import { chatRoutes } from "./chat-routes.ts";
import { PAGE_FILES, sendPageFile, sendUpload } from "./files.ts";
import { checkHostAndOrigin, checkSize, checkToken, strictHeaders } from "./guards.ts";
import { checked, found, jsonOf, limitOf } from "./input.ts";
import { sendLive } from "./live.ts";
import type { ConsolePorts, Env } from "./ports.ts";
import { routineViews } from "./routines.ts";
import { Runs } from "./runs.ts";
import { spendView } from "./spend.ts";
import { ORDER } from "./steer.ts";
import { teamView } from "./team-view.ts";
import type { Overview } from "./views.ts";

const DEFAULT_NAME = "Operator";

const RUN_FILTER = z.object({
  search: z.string().max(200).optional(),
  status: z
    .string()
    .transform((list) => list.split(","))
    .pipe(z.array(z.enum(["running", "waiting", "paused", "finished"])))
    .optional(),
  team: z.string().optional(),
  from: z.coerce.number().int().optional(),
  to: z.coerce.number().int().optional(),
});

/** The page holds no data and is open to anyone. Everything under /api needs the token. */
export function createApi(ports: ConsolePorts): Hono<Env> {
  const app = new Hono<Env>();
  const runs = new Runs(ports);
  app.onError((error, context) => explain(error, context, ports.logger));
  app.notFound((context) => context.json({ error: "There is nothing at this address." }, 404));
  app.use(strictHeaders, (context, next) => {
    context.header("cache-control", "no-store");
    return next();
  });

  if (ports.probes) app.route("/", ports.probes);

  app.use(checkHostAndOrigin(ports.host));
  for (const file of PAGE_FILES) app.get(file.path, (context) => sendPageFile(context, file));

  app.use("/api/*", checkToken(ports.token), checkSize, async (context, next) => {
    const [name, id] = ["x-troupe-name", "x-troupe-person"].map((header) =>
      tryDecode(context.req.header(header) ?? "", decodeURIComponent),
    );
    context.set("person", await ports.userActions.personNamed(name || DEFAULT_NAME, id));
    await next();
  });
  app.get("/api/overview", async (context) =>
    context.json(await overviewOf(ports, context.var.person)),
  );
  app.get("/api/live", (context) => sendLive(context, ports));
  app.get("/api/spend", async (context) =>
    context.json(await spendView(ports.store.ledger, ports.settings)),
  );
  app.get("/api/routines", async (context) => context.json(await routineViews(ports)));
  app.route("/api", chatRoutes(ports, runs));
  app.route("/api/runs", runRoutes(runs));
  return app;
}

function runRoutes(runs: Runs): Hono<Env> {
  const api = new Hono<Env>();
  const numberAt = (context: Context, name: string): number => Number(context.req.param(name));
  api.get("/", async (context) => {
    const { status, ...filter } = checked(RUN_FILTER, context.req.query());
    return context.json(await runs.list({ ...filter, statuses: status }, limitOf(context)));
  });
  api.post("/:thread{\\d+}/:run{\\d+}", async (context) => {
    const [thread, run] = [numberAt(context, "thread"), numberAt(context, "run")];
    await runs.steer(thread, run, await jsonOf(context, ORDER), context.var.person);
    return context.json({});
  });
  api.get("/:thread{\\d+}/:run{\\d+}", async (context) => {
    const view = await runs.view(numberAt(context, "thread"), numberAt(context, "run"));
    return context.json(found(view, "run"));
  });
  api.delete("/:thread{\\d+}", async (context) => {
    await runs.delete(numberAt(context, "thread"));
    return context.json({});
  });
  api.get("/:thread{\\d+}/steps/:seq{\\d+}", async (context) => {
    const detail: unknown = await runs.step(numberAt(context, "thread"), numberAt(context, "seq"));
    return context.json(found(detail, "step"));
  });
  api.get("/:thread{\\d+}/files/:seq{\\d+}/:index{\\d+}", async (context) => {
    const [thread, seq] = [numberAt(context, "thread"), numberAt(context, "seq")];
    return sendUpload(context, await runs.file(thread, seq, numberAt(context, "index")));
  });
  return api;
}

async function overviewOf(ports: ConsolePorts, me: Person): Promise<Overview> {
  const { records, userActions, teams, defaultTeam, repos, modelStatus, tour } = ports;
  return {
    me,
    people: await records.people(),
    channels: await userActions.channels(),
    direct: directChannel(me),
    teams: [...teams.values()].map((team) => teamView(pinTeam(team))),
    defaultTeam,
    repos,
    commands: userActions.commands,
    model: modelStatus(),
    tour,
  };
}

function explain(error: Error, context: Context, logger: Logger): Response {
  if (error instanceof HTTPException) return context.json({ error: error.message }, error.status);
  if (error instanceof ChatError) {
    const status = error.fault === "gone" ? 404 : error.fault === "rejected" ? 400 : 503;
    return context.json({ error: error.message }, status);
  }
  logger.error({ err: error, path: context.req.path }, "A request to the console failed.");
  return context.json({ error: "Troupe could not do that. Its log says why." }, 500);
}
