import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { repairSchema } from "../../../src/tools/mcp/schema.ts";

const text = { type: "string" };
const number = { type: "number" };
const object = (properties: object, more = {}) => ({ type: "object", properties, ...more });
const ANY_ITEM = { anyOf: [text, number, { type: "boolean" }, object({})] };

test("an ordinary schema is kept", () => {
  const schema = object(
    {
      state: { type: "string", enum: ["open", "closed"], default: "open", description: "Which" },
      ids: { type: "array", items: { type: "integer", minimum: 1 }, maxItems: 5 },
      owner: { anyOf: [text, { type: "null" }], description: "Whose" },
    },
    { required: ["ids"], additionalProperties: false },
  );
  expect(repairSchema(schema)).toEqual(schema);
});

test.each([
  ["an array with no items", { type: "array" }, { type: "array", items: ANY_ITEM }],
  ["a tuple", { items: [text, number] }, { type: "array", items: { anyOf: [text, number] } }],
  ["a list of types", { type: ["string", "null"] }, { anyOf: [text, { type: "null" }] }],
  ["oneOf", { oneOf: [text, number] }, { anyOf: [text, number] }],
  ["a constant", { const: "a" }, { type: "string", enum: ["a"] }],
  ["numbers to choose from", { enum: [1, 2] }, { ...number, description: "(enum: [1,2])" }],
  ["a format", { ...text, format: "uri" }, { ...text, description: '(format: "uri")' }],
  ["Python's name for a type", { type: "int", "x-order": 1, minimum: "1" }, { type: "integer" }],
  ["a reference", { $ref: "#/$defs/a~1b", description: "B" }, { ...number, description: "B" }],
  ["a reference to the whole", { $ref: "#" }, object({})],
  [
    "draft 3's required",
    object({ a: { ...text, required: true } }),
    object({ a: text }, { required: ["a"] }),
  ],
])("%s is repaired", (_name, given, repaired) => {
  const schema = object({ value: given }, { $defs: { "a/b": number } });
  expect(repairSchema(schema)).toEqual(object({ value: repaired }));
});

test.each(["anyOf", "oneOf"])("a top-level %s offers the arguments of every form", (keyword) => {
  const byId = object({ by: { const: "id" }, id: number }, { required: ["by", "id"] });
  const byName = object({ by: { const: "name" }, name: text }, { required: ["by", "name"] });
  expect(
    repairSchema({ [keyword]: [byId, { $ref: "#/$defs/byName" }], $defs: { byName } }),
  ).toEqual(
    object(
      {
        by: { anyOf: ["id", "name"].map((by) => ({ ...text, enum: [by] })) },
        id: number,
        name: text,
      },
      {
        required: ["by"],
        description: 'Give one of these sets of arguments: ["by","id"], ["by","name"].',
      },
    ),
  );
});

test("a top-level allOf is joined", () => {
  const parts = [
    object({ a: text }, { required: ["a"] }),
    object({ b: number }, { required: ["b"] }),
  ];
  expect(repairSchema({ allOf: parts })).toEqual(
    object({ a: text, b: number }, { required: ["a", "b"] }),
  );
});

test("references that multiply are refused", () => {
  const twice = (n: number) =>
    object({ a: { $ref: `#/$defs/${n + 1}` }, b: { $ref: `#/$defs/${n + 1}` } });
  const $defs = Array.from({ length: 30 }, (_, n) => twice(n));
  expect(() => repairSchema({ $ref: "#/$defs/0", $defs })).toThrow("too large");
});

test("whatever is given, the result is a valid schema without what APIs refuse", () => {
  const ajv = new Ajv2020();
  const { schema } = fc.letrec((tie) => {
    const part = fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(true, null, 1, "string", {}),
      tie("schema"),
    );
    const parts = fc.array(part, { maxLength: 2 });
    const keywords = {
      type: fc.constantFrom("object", "array", "any", ["array", "null"], 7),
      properties: fc.dictionary(fc.constantFrom("a", "b"), part),
      required: fc.constantFrom(["a", "a", "c"], true),
      items: fc.oneof(part, parts),
      oneOf: parts,
      allOf: parts,
      $ref: fc.constantFrom("#", "#/properties/a", "other.json"),
      enum: fc.constantFrom([], ["", 1]),
      minItems: fc.constantFrom(-1, 1.5, 2),
    };
    return { schema: fc.record(keywords, { requiredKeys: [] }) };
  });
  const check = (given: unknown): void => {
    let repaired: object;
    try {
      repaired = repairSchema(object({ value: given }));
    } catch (error) {
      expect(String(error)).toMatch(/too large|too deeply/);
      return;
    }
    expect(ajv.validateSchema(repaired), ajv.errorsText()).toBe(true);
    JSON.stringify(repaired, (_key, part) => {
      if (part?.type === "array") expect(part.items.type ?? part.items.anyOf).toBeDefined();
      return part;
    });
    expect(JSON.stringify(repaired)).not.toMatch(/"(\$ref|oneOf|allOf)"|"type":\[/);
  };
  fc.assert(fc.property(schema, check), { seed: 1, numRuns: 150 });
});
