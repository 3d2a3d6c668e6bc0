/** Help for a model that is too small to call tools, so that no team has to be written for one. */
import type { ModelRequest, ToolSpec } from "../../team/model.ts";
import { isSubmit } from "../../team/submit.ts";
import { paragraphs } from "../../team/text.ts";
import type { Complete } from "../text-protocol.ts";
import { readThread } from "./read-thread.ts";
import { jobOf, shortRequest } from "./short-request.ts";
import { writeFile } from "./write-file.ts";

const QUESTION =
  "Say in one sentence what the code does. Approve it if that is what was asked and the tests passed.";

/** The reason comes first, so that the verdict follows from it. */
const SHORT_REVIEW = {
  type: "object",
  properties: {
    text: { type: "string", minLength: 20, maxLength: 200 },
    verdict: { enum: ["approved", "rejected"] },
  },
  required: ["text", "verdict"],
};

/** Only a role that works on files is helped, and never in a repository, where a guess would cost someone's code. */
export function withoutTools(complete: Complete): Complete {
  return (request, options) => {
    const { tools = [] } = request;
    const offers = (name: string): boolean => tools.some((tool) => tool.name === name);
    if (options.inRepository !== false || !offers("read_file")) return complete(request, options);
    const submit = tools.find(isSubmit);
    const fields = [submit?.parameters.required ?? []].flat();
    if (submit && fields.some((field) => field !== "text")) {
      const isReview = fields.every((field) => field === "text" || field === "verdict");
      const asked = isReview ? review(request, submit) : { ...request, tools: [submit] };
      return complete({ ...asked, expectsCall: true }, options);
    }
    return offers("write_file")
      ? writeFile(complete, request, options)
      : complete(request, options);
  };
}

function review(request: ModelRequest, submit: ToolSpec): ModelRequest {
  const thread = readThread(request);
  const short = shortRequest(request, thread, paragraphs(jobOf(thread), QUESTION));
  return { ...short, tools: [{ ...submit, parameters: SHORT_REVIEW }] };
}
