/** Help for a model that is too small to call tools, so that no team has to be written for one. */
import { isSubmit } from "../../team/turn/submit.ts";
import type { Complete } from "../text-protocol.ts";
import { review } from "./review.ts";
import { writeFile } from "./write-file.ts";

/** Only a role that works on files is helped, and never in a repository, where a guess would cost someone's code. */
export function withoutTools(complete: Complete): Complete {
  return (request, options) => {
    const { tools = [] } = request;
    const offers = (name: string): boolean => tools.some((tool) => tool.name === name);
    const isHelped = options.inRepository === false && !options.isQuestion && offers("read_file");
    if (!isHelped) return complete(request, options);
    const submit = tools.find(isSubmit);
    const fields = [submit?.parameters.required ?? []].flat().filter((field) => field !== "text");
    if (submit && fields.join() === "verdict") return review(complete, request, submit, options);
    if (submit && fields.length > 0) {
      return complete({ ...request, tools: [submit], expectsCall: true }, options);
    }
    return offers("write_file")
      ? writeFile(complete, request, options)
      : complete(request, options);
  };
}
