import { z } from "zod";
import type { Field } from "../../config/field.ts";
import { port } from "../../config/scalars.ts";
import { scalar } from "../../config/schema.ts";
import { CONSOLE, ConsoleChat } from "./console-chat.ts";
import type { ConsoleRecords } from "./records.ts";

const host = scalar(
  z.string().regex(/^([\w.-]+|[\da-f]*:[\da-f]*:[\da-f:.]*)$/i),
  "Use an address such as 127.0.0.1 or 0.0.0.0, with no http:// and no port.",
  (text) => text.replace(/^\[(.*)\]$/, "$1"),
).default("127.0.0.1");

/**
 * The console is always on, and only the operator writes there. So it is less than a `Platform`:
 * it has no tokens, ids or access rules, and nothing to set up or check.
 */
export const consolePlatform = {
  name: CONSOLE,
  /** It has variables, and no key in the settings file. */
  settings: z.transform((file: Field) => ({
    host: host.parse(file.variable("TROUPE_CONSOLE_HOST")),
    port: port.parse(file.variable("TROUPE_CONSOLE_PORT")),
  })),
  open: (records: ConsoleRecords): ConsoleChat => new ConsoleChat(records),
};
