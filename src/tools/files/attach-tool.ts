import { basename } from "node:path";
import { z } from "zod";
import { fileName } from "../../team/text/file-name.ts";
import { withoutTags } from "../../team/text/redacted.ts";
import { failure, type Tool } from "../../team/tool.ts";
import { fileContent } from "../../workspace/files/media-type.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { defineTool } from "../shared/define-tool.ts";
import { asFailure } from "./failures.ts";
import { readExisting } from "./read-tools.ts";

/** Discord's limit, which is the lowest of the platforms'. */
const MAX_MEBIBYTES = 10;

export function attachFileTool(workspace: ThreadWorkspace): Tool {
  return defineTool({
    name: "attach_file",
    description:
      "Attaches a file to your post, when a person wants one. With `text`, it is made of that and saved nowhere.",
    schema: z.object({ path: z.string().min(1), text: z.string().optional() }),
    readOnly: true,
    async run({ path, text }, { signal }) {
      const bytes = text
        ? Buffer.from(withoutTags(text))
        : await workspace.view(signal, () => readExisting(workspace, path)).catch(asFailure);
      if (!Buffer.isBuffer(bytes)) return bytes;
      if (bytes.length === 0) return failure(`${path} is empty, so it was not attached.`);
      const mebibytes = bytes.length / 2 ** 20;
      if (mebibytes > MAX_MEBIBYTES) {
        const why = `it is ${mebibytes.toFixed(1)} MiB, and a post takes files of up to ${MAX_MEBIBYTES} MiB.`;
        return {
          ...failure(`${path} was not attached: ${why} Compress or split it.`),
          notice: `${fileName(path)} was not attached: ${why}`,
        };
      }
      const file = fileContent(basename(path), bytes);
      return { text: `${file.name} will be attached to your post.`, attach: [file] };
    },
  });
}
