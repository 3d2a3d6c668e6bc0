import { isRecord } from "../text/text.ts";
import { asText, type LangChainTool, type Tool } from "../tool.ts";

export async function fromLangChainTool(tool: LangChainTool): Promise<Tool> {
  const { toJsonSchema } = await import("@langchain/core/utils/json_schema");
  const { $schema: _dialect, ...schema } = toJsonSchema(tool.schema as never) as Tool["parameters"];
  // A tool that takes a bare string is called with `{ input }`, which LangChain unwraps.
  const bare = { type: "object", properties: { input: { type: "string" } }, required: ["input"] };
  return {
    name: tool.name.replace(/[^\w-]/g, "_").slice(0, 64),
    description: tool.description,
    parameters: schema.type === "object" ? schema : bare,
    async run(args, { signal }) {
      const input = schema.type === "string" ? args.input : args;
      const output = await tool.invoke(input as never, { signal });
      const content = isRecord(output) && "tool_call_id" in output ? output.content : output;
      return asText(content);
    },
  };
}
