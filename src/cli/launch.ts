import type { Settings } from "../config/settings.ts";
import type { Store } from "../ports/store.ts";
import { createRedactor, redactAll } from "../redaction/redact.ts";

const KEY = "launch";

/** What `troupe run` was given that its log does not hold. Its paths are absolute. */
export interface Launch {
  cwd: string;
  config?: string | undefined;
  teamFile?: string | undefined;
  commands?: Settings["commands"];
  out?: string | undefined;
}

/** Among the thread's files, so that it is erased with them. */
export function saveLaunch(
  store: Store,
  id: number,
  launch: Launch,
  { secrets }: Settings,
): Promise<void> {
  const json = JSON.stringify(redactAll(launch, createRedactor(secrets)));
  return store.blobs(id).put(KEY, Buffer.from(json));
}

/** Version 0.1.0 saved none. */
export async function readLaunch(store: Store, id: number): Promise<Launch | undefined> {
  const bytes = await store.blobs(id).get(KEY);
  return bytes && JSON.parse(Buffer.from(bytes).toString());
}
