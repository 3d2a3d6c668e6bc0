// A model API refuses a whole request over one tool's schema. So each schema is rebuilt from the part
// of JSON Schema that OpenAI, Anthropic and Gemini all take. The server still checks the arguments.
import querystring from "node:querystring";
import { isRecord } from "../../team/text/text.ts";

type Schema = Record<string, unknown>;

export interface Parameters extends Schema {
  properties: Record<string, Schema>;
  required?: string[];
}

/** References can multiply a small schema many times over. */
const MAX_PARTS = 5000;
const MAX_DEPTH = 80;
const TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];
const OTHER_NAMES = new Map(
  Object.entries({
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
  }),
);
const BOUNDS = ["minimum", "maximum"];
const COUNTS = ["minLength", "maxLength", "minItems", "maxItems"];
/** Some API refuses each of these in some form. The model can still read them in the description. */
const DESCRIBED_ONLY = [
  "enum",
  "format",
  "pattern",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "multipleOf",
];
const ANY_ITEM = [
  { type: "string" },
  { type: "number" },
  { type: "boolean" },
  { type: "object", properties: {} },
];
const ANY = [...ANY_ITEM, { type: "array", items: { anyOf: ANY_ITEM } }];

/** Throws when it cannot be repaired, with a reason that follows the tool's name. */
export function repairSchema(given: unknown): Parameters {
  const root = given ?? {};
  if (!isRecord(root)) throw new Error("its input schema is not a JSON object");
  const repairer = new Repairer(root);
  const { schema, within } = repairer.flatten(root, []);
  const types = typesOf(schema);
  if (types.length > 0 && !types.includes("object")) throw new Error("it takes no named arguments");
  // No API takes a choice at the top, so the arguments of all its forms are offered together.
  const forms = choicesOf(schema).map((form) => repairer.flatten(form, within).schema);
  const needs = forms.map(requiredOf);
  const shared = needs[0]?.filter((name) => needs.every((need) => need.includes(name))) ?? [];
  const variants = forms.map(propertiesOf);
  const offered = variants
    .flatMap((each) => Object.keys(each))
    .map((name) => [name, { anyOf: variants.map((each) => each[name]).filter(Boolean) }]);
  const choice = needs.some((need) => need.length > shared.length)
    ? `Give one of these sets of arguments: ${needs.map((need) => JSON.stringify(need)).join(", ")}.`
    : "";
  const whole = {
    type: "object",
    description: [textOf(schema.description), choice].join(" ").trim(),
    properties: { ...Object.fromEntries(offered), ...propertiesOf(schema) },
    required: [...requiredOf(schema), ...shared],
    additionalProperties: schema.additionalProperties,
  };
  return repairer.repair(whole, within) as Parameters;
}

class Repairer {
  readonly #root: Schema;
  #parts = 0;

  constructor(root: Schema) {
    this.#root = root;
  }

  /** `within` is the path of schemas that led here, by which a cycle is seen. */
  repair(given: unknown, above: unknown[], any: Schema[] = ANY): Schema {
    const { schema, within } = this.flatten(given, above);
    const { anyOf: _anyOf, oneOf: _oneOf, description: _text, default: _value, ...shared } = schema;
    const types = typesOf(schema);
    const choices = choicesOf(schema).map((form) => ({ allOf: [shared, form] }));
    if (choices.length === 0 && types.length > 1) {
      choices.push(...types.map((type) => ({ allOf: [shared, { type }] })));
    }
    const notes = "default" in schema ? { default: schema.default } : {};
    if (choices.length === 0) {
      const body = types[0] ? this.#typed(schema, types[0], within) : { anyOf: any };
      return described({ ...body, ...notes }, schema);
    }
    const forms = choices.map((form) => this.repair(form, within, any));
    const distinct = [...new Map(forms.map((form) => [JSON.stringify(form), form])).values()];
    const body = distinct.length === 1 ? distinct[0] : { anyOf: distinct };
    return described({ ...body, ...notes }, { description: schema.description });
  }

  /** Puts what `$ref` and `allOf` stand for in their place. A schema inside itself becomes any object. */
  flatten(given: unknown, above: unknown[]): { schema: Schema; within: unknown[] } {
    if (++this.#parts > MAX_PARTS) throw new Error("its input schema is too large");
    if (!isRecord(given))
      return { schema: typeof given === "string" ? { type: given } : {}, within: above };
    if (above.includes(given)) return { schema: { type: "object" }, within: above };
    if (above.length > MAX_DEPTH) throw new Error("its input schema is nested too deeply");
    const { $ref, allOf, ...own } = given;
    if ("const" in own) own.enum = [own.const];
    const path = [...above, given];
    const target = typeof $ref === "string" ? [this.#find($ref)] : [];
    const parts = [...target, ...listOf(allOf)].map((part) => this.flatten(part, path));
    return {
      schema: [...parts.map(({ schema }) => schema), own].reduce(merge),
      within: [...new Set([...path, ...parts.flatMap(({ within }) => within)])],
    };
  }

  #typed(schema: Schema, type: string, within: unknown[]): Schema {
    const typed: Schema = { type };
    if (type === "null") return typed;
    for (const bound of BOUNDS) if (typeof schema[bound] === "number") typed[bound] = schema[bound];
    for (const key of COUNTS) {
      const count = schema[key] as number;
      if (Number.isSafeInteger(count) && count >= 0) typed[key] = count;
    }
    if (type === "string") {
      const values = listOf(schema.enum).filter((value) => value !== null);
      const areWords = values.every((value) => typeof value === "string" && value !== "");
      if (values.length > 0 && areWords) typed.enum = values;
      if (schema.format === "date-time") typed.format = schema.format;
    } else if (type === "array") {
      const anyOf = [schema.prefixItems, schema.items].flat().filter(isRecord);
      typed.items = this.repair({ anyOf }, within, ANY_ITEM);
    } else if (type === "object") {
      const required = requiredOf(schema);
      const all = {
        ...Object.fromEntries(required.map((name) => [name, {}])),
        ...propertiesOf(schema),
      };
      const entries = Object.entries(all).filter(([, value]) => value !== false);
      typed.properties = Object.fromEntries(
        entries.map(([name, value]) => [name, this.repair(value, within)]),
      );
      if (required.length > 0) typed.required = required;
      const more = schema.additionalProperties;
      if (typeof more === "boolean") typed.additionalProperties = more;
      else if (isRecord(more) && Object.keys(more).length > 0)
        typed.additionalProperties = this.repair(more, within);
    }
    return typed;
  }

  /** Only a pointer into this schema is followed. Any other reference stands for any value. */
  #find(reference: string): unknown {
    if (!/^#(\/|$)/.test(reference)) return undefined;
    return querystring
      .unescape(reference)
      .split("/")
      .slice(1)
      .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"))
      .reduce<unknown>((at, step) => (at as Schema | undefined)?.[step], this.#root);
  }
}

/** Adds the description, and to it what had to be dropped from `original`. */
function described(repaired: Schema, original: Schema): Schema {
  const dropped = DESCRIBED_ONLY.filter(
    (key) => key in original && !(key in repaired) && repaired.type !== "null",
  );
  const notes = dropped.map((key) => `(${key}: ${JSON.stringify(original[key])})`);
  const words = [textOf(original.description), textOf(repaired.description), ...notes];
  const description = words.filter(Boolean).join(" ").toWellFormed();
  return description ? { ...repaired, description } : repaired;
}

function merge(first: Schema, second: Schema): Schema {
  const merged = { ...first, ...second };
  if (first.properties && second.properties) {
    const [ours, theirs] = [propertiesOf(first), propertiesOf(second)];
    const both = Object.keys(ours).filter((name) => Object.hasOwn(theirs, name));
    const joined = both.map((name) => [name, { allOf: [ours[name], theirs[name]] }]);
    merged.properties = { ...ours, ...theirs, ...Object.fromEntries(joined) };
  }
  if (first.required) merged.required = [...listOf(first.required), ...listOf(second.required)];
  return merged;
}

/** The types that it names, or else the one that its other keywords imply. */
function typesOf(schema: Schema): string[] {
  const known = (names: unknown[]): string[] => {
    const spelt = names.map((name) => String(name).toLowerCase());
    return TYPES.filter((type) => spelt.some((name) => (OTHER_NAMES.get(name) ?? name) === type));
  };
  const named = known([schema.type].flat());
  if (named.length > 0) return named;
  if (schema.properties) return ["object"];
  if (schema.items || schema.prefixItems) return ["array"];
  return known(listOf(schema.enum).map((value) => (value === null ? "null" : typeof value)));
}

function requiredOf(schema: Schema): string[] {
  const properties = propertiesOf(schema);
  // Draft 3 marks each property itself.
  const marked = Object.entries(properties).filter(
    ([, value]) => isRecord(value) && value.required === true,
  );
  const names = [...listOf(schema.required), ...marked.map(([name]) => name)];
  return [...new Set(names)].filter(
    (name): name is string => typeof name === "string" && properties[name] !== false,
  );
}

function choicesOf(schema: Schema): unknown[] {
  return [...listOf(schema.anyOf), ...listOf(schema.oneOf)];
}

function propertiesOf(schema: Schema): Schema {
  return isRecord(schema.properties) ? schema.properties : {};
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}
