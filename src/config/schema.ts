import { z } from "zod";
import type { Field } from "./field.ts";
import { respell, suggest } from "./spelling.ts";
import { compact } from "./values.ts";

/**
 * A zod schema whose input is a `Field`. Parsing never fails: a wrong value is noted on its field,
 * with its file and line, and counts as left out. The checks that follow then still get the rest of
 * the file, which zod's own failure would withhold, so a person sees every fault at once.
 */
export type Setting<Value> = z.ZodType<Value>;

export type Shape = Record<string, Setting<unknown>>;
export type Parsed<Keys extends Shape> = { [Key in keyof Keys]: z.output<Keys[Key]> };
export type Fields<Keys> = Record<keyof Keys & string, Field>;

/** `read` takes out of the field what `schema` parses. */
export function setting<Value>(
  read: (field: Field) => unknown,
  schema: z.ZodType<Value>,
): Setting<Value> {
  return z.preprocess(read, schema);
}

/** The field itself, for a key whose meaning depends on other keys. */
export const unparsed: Setting<Field> = z.custom<Field>();

export const text = setting((field) => field.text(), z.string().optional());
/** Text with its spaces kept. */
export const verbatim = setting((field) => field.verbatim(), z.string().optional());

export function requiredText(advice: string): Setting<string> {
  return setting((field) => field.required(advice).text() ?? "", z.string());
}

/** One value. If `schema` refuses what `convert` makes of its text, the fault ends with `advice`. */
export function scalar<Value>(
  schema: z.ZodType<Value>,
  advice: string | ((written: string) => string),
  convert: (written: string) => unknown = (written) => written,
): Setting<Value | undefined> {
  return setting((field) => {
    const written = field.text();
    if (written === undefined) return undefined;
    const value = convert(written);
    if (schema.safeParse(value).success) return value;
    return field.reject(typeof advice === "string" ? advice : advice(written));
  }, schema.optional());
}

/** One of these names, in any letter case. */
export function choice<const Name extends string>(
  valid: readonly Name[],
): Setting<Name | undefined> {
  return scalar(
    z.enum(valid),
    (written) => suggest(written, valid),
    (written) => respell(written, valid),
  );
}

/** Gives undefined for a key that is left out, in place of an empty list or mapping. */
export function ifSet<Value>(schema: Setting<Value>): Setting<Value | undefined> {
  return setting((field) => (field.isSet ? field : undefined), schema.optional());
}

/** A single value counts as a list of one. */
export function list<Item>(item: Setting<Item | undefined>, most?: number): Setting<Item[]> {
  return setting((field) => field.list(most), itemsOf(item)).meta({ maxItems: most });
}

/** A list that may also be written `a, b`. */
export function names<Item>(item: Setting<Item | undefined>, most?: number): Setting<Item[]> {
  const written = { type: ["array", "string"], maxItems: most };
  return setting((field) => field.names(most), itemsOf(item)).meta(written);
}

function itemsOf<Item>(item: Setting<Item | undefined>): z.ZodType<Item[]> {
  return z.array(item).transform((items) => items.filter((each) => each !== undefined));
}

/** A mapping whose keys the user chooses. `faultOf` can refuse an entry by its name. */
export function mapping<Item>(
  item: Setting<Item>,
  faultOf: (name: string, entry: Field) => string | undefined = () => undefined,
): Setting<Record<string, Item>> {
  function isAccepted([name, entry]: [string, Field]): boolean {
    const fault = faultOf(name, entry);
    if (fault) entry.fault(fault);
    return !fault;
  }
  return setting(
    (field) => Object.fromEntries(field.entries().filter(isAccepted)),
    z.record(z.string(), item),
  );
}

interface SectionOptions<Keys> {
  /** A plain value in place of the mapping is this key's. */
  short?: keyof Keys & string;
  /** Notes the faults that lie in which keys are set together. */
  check?(keys: Fields<Keys>, whole: Field): void;
}

/** A mapping with these keys, in any letter case, and no others. Keys with no value are dropped. */
export function section<Keys extends Shape>(
  shape: Keys,
  { short, check }: SectionOptions<NoInfer<Keys>> = {},
): Setting<Parsed<Keys>> {
  function read(field: Field): Fields<Keys> {
    const keys = field.keys<keyof Keys & string>(Object.keys(shape), short);
    check?.(keys, field);
    return keys;
  }
  const parsed = setting(read, z.strictObject(shape).meta({ short }));
  return parsed.transform((values) => compact(values) as Parsed<Keys>);
}

/** For editors. It describes what people write, so it has the short forms too. */
export function toJsonSchema(schema: Setting<unknown>): object {
  return z.toJSONSchema(schema, {
    target: "draft-07",
    io: "input",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      // zod drops the default of a schema that transforms its input.
      jsonSchema.default ??= z.globalRegistry.get(zodSchema)?.default;
      const { short, ...object } = jsonSchema;
      if (typeof short !== "string") return;
      for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      jsonSchema.anyOf = [object.properties?.[short], object] as typeof jsonSchema.anyOf;
    },
  });
}
