import { loadSettings } from "../app/settings.ts";
import { markAsMoved } from "../app/store-switch.ts";
import { ConfigError } from "../config/config-error.ts";
import { moveToPostgres } from "../store/postgres/move.ts";
import { nameOf } from "../store/postgres/pool.ts";
import { plural } from "../team/text/text.ts";

export async function moveStore({ config }: { config?: string }): Promise<void> {
  const { settings } = loadSettings({ file: config, cwd: process.cwd(), env: process.env });
  const { dataDir, databaseUrl } = settings;
  if (databaseUrl === undefined) {
    throw new ConfigError(
      "Set TROUPE_DATABASE_URL to the postgres:// address of the empty database to move to.",
    );
  }
  const { threads, events, files } = await moveToPostgres(dataDir, databaseUrl);
  markAsMoved(dataDir, nameOf(databaseUrl));
  const moved = `${plural(threads, "thread")}, ${plural(events, "event")} and ${plural(files, "file")}`;
  console.log(`Moved ${moved} to ${nameOf(databaseUrl)}, and checked every row.`);
  console.log(
    `The SQLite store in ${dataDir} is as it was. Keep TROUPE_DATABASE_URL set, and start troupe serve.`,
  );
}
