/** Forked by `order.ts`. It answers once the order is stored, or with why it cannot be. */
import { once } from "node:events";
import { describeError } from "../../team/util/errors.ts";
import type { Answer, Request } from "./order.ts";
import { resume } from "./resume.ts";

const answer = (message: Answer): Promise<unknown> =>
  new Promise((resolve) => process.send?.(message, resolve));

// It ends with the server, and its run is then found to be interrupted.
process.on("disconnect", () => process.exit());
const [{ id, config, command }] = (await once(process, "message")) as [Request];
await resume(id, { config }, { command, onStored: () => void answer({}) }).catch((error: unknown) =>
  answer({ refusal: describeError(error) }),
);
process.exit();
