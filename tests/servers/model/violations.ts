import { existsSync, readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { type Turn, toolNamesOf, turnsOf } from "./turns.ts";
import type { Body, SeenRequest } from "./types.ts";

const SPEC = new URL("../../../../shared/contracts/openai-openapi.json", import.meta.url);
const NAME = /^[a-zA-Z0-9_-]{1,64}$/;

let ajv: Ajv2020 | undefined;

/** The spec mixes in OpenAPI 3.0's `nullable`, and some of its `oneOf` branches overlap. */
function asJsonSchema(_key: string, node: Body): Body {
  if (node === null || typeof node !== "object" || Array.isArray(node)) return node;
  const { nullable, oneOf, $recursiveAnchor, $recursiveRef, ...schema } = node;
  if (oneOf) schema.anyOf = oneOf;
  return nullable === true ? { anyOf: [schema, { type: "null" }] } : schema;
}

export function schemaViolations(
  body: Body,
  name = body.messages ? "CreateChatCompletionRequest" : "CreateResponse",
): string[] {
  if (!existsSync(SPEC)) return [];
  if (!ajv) {
    const { components } = JSON.parse(readFileSync(SPEC, "utf8"));
    const schemas = JSON.parse(JSON.stringify(components.schemas), asJsonSchema);
    ajv = new Ajv2020({
      strict: false,
      validateFormats: false,
      validateSchema: false,
      meta: false,
      inlineRefs: false,
      code: { optimize: false },
    });
    ajv.addSchema({ components: { schemas } }, "openai");
  }
  if (ajv.validate(`openai#/components/schemas/${name}`, body)) return [];
  return [`not a ${name}: ${ajv.errorsText(ajv.errors?.slice(0, 8))}`];
}

function pairViolations(turns: Turn[]): string[] {
  const found = [];
  let open: string[] = [];
  for (const turn of turns) {
    if (turn.role === "tool") {
      const at = open.indexOf(turn.resultOf ?? "");
      if (at < 0) found.push(`the result for ${turn.resultOf} follows no such call`);
      else open.splice(at, 1);
      continue;
    }
    found.push(...open.map((id) => `the call ${id} has no result`));
    open = turn.calls.map((call) => call.id);
    if (new Set(open).size < open.length) found.push(`calls share an id: ${open.join(", ")}`);
  }
  return [...found, ...open.map((id) => `the call ${id} has no result`)];
}

export function violationsOf(body: Body, api: SeenRequest["api"] = "chat"): string[] {
  const turns = turnsOf(body, api);
  const found = [...(api === "anthropic" ? [] : schemaViolations(body)), ...pairViolations(turns)];
  if (turns.slice(1).some((turn) => turn.role === "system")) {
    found.push("a system message is late, or is the second");
  }
  const lastRole = turns.at(-1)?.role;
  if (lastRole !== "user" && lastRole !== "tool") found.push(`the last turn is ${lastRole}`);
  const names = [
    ...toolNamesOf(body),
    ...turns.flatMap((turn) => turn.name ?? []),
    ...turns.flatMap((turn) => turn.calls.map((call) => call.name)),
  ];
  for (const name of names) {
    if (!NAME.test(name)) found.push(`"${name}" is not a valid name`);
  }
  return found;
}
