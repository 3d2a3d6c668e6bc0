import { z } from "zod";
import type { Tool, ToolOptions, ToolOutput } from "../../team/tool.ts";

interface ToolDefinition<Schema extends z.ZodObject> {
  name: string;
  description: string;
  schema: Schema;
  repeatable?: boolean;
  /** Such a tool is repeatable too. */
  readOnly?: boolean;
  run(args: z.output<Schema>, options: ToolOptions): Promise<string | ToolOutput>;
}

/** A tool whose one schema both describes its arguments to the model and checks them. */
export function defineTool<Schema extends z.ZodObject>(definition: ToolDefinition<Schema>): Tool {
  const { name, description, schema, readOnly, repeatable = readOnly } = definition;
  return {
    name,
    description,
    parameters: parametersOf(schema),
    ...(repeatable === undefined ? {} : { repeatable }),
    ...(readOnly && { readOnly }),
    async run(args, options) {
      const given = withoutNulls(args);
      const parsed = schema.safeParse(given);
      if (parsed.success) return definition.run(parsed.data, options);
      return { failed: true, text: explain(name, schema, given, parsed.error) };
    },
  };
}

function parametersOf(schema: z.ZodObject): Tool["parameters"] {
  const { $schema: _dialect, ...parameters } = z.toJSONSchema(schema, {
    io: "input",
    override({ jsonSchema }) {
      // Gemini refuses exclusive bounds, and the bounds of a safe integer only cost tokens.
      if (jsonSchema.type === "integer" && typeof jsonSchema.exclusiveMinimum === "number") {
        jsonSchema.minimum = jsonSchema.exclusiveMinimum + 1;
      }
      delete jsonSchema.exclusiveMinimum;
      delete jsonSchema.exclusiveMaximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      // The arguments are checked here anyway, and llama.cpp refuses most patterns.
      delete jsonSchema.pattern;
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    },
  });
  return parameters as Tool["parameters"];
}

/** Models often send null for an argument that they mean to leave out. */
function withoutNulls(args: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));
}

function explain(
  name: string,
  schema: z.ZodObject,
  given: Record<string, unknown>,
  error: z.ZodError,
): string {
  const problems = error.issues.map((issue) => {
    const path = issue.path.join(".");
    if (path === "") return issue.message;
    if (issue.path.length === 1 && given[path] === undefined) return `"${path}" is missing`;
    return `"${path}": ${issue.message}`;
  });
  const known = Object.entries(schema.shape).map(([key, field]) =>
    z.safeParse(field, undefined).success ? `${key} (optional)` : key,
  );
  const advice = known.length > 0 ? `these arguments: ${known.join(", ")}` : "no arguments";
  return `${name} was not run: ${problems.join("; ")}. Call it again with ${advice}.`;
}
