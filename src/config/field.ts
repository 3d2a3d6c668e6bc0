import { isRecord } from "../team/text/text.ts";
import type { Findings } from "./findings.ts";
import { isSecretName, secretsInUrl } from "./secrets.ts";
import { quote, respell, suggest } from "./spelling.ts";

export type Path = (string | number)[];
export type Env = Record<string, string | undefined>;

export interface Source {
  place(path: Path): string;
  findings: Findings;
  /** Where `${NAME}` is filled from. Left out, text is taken as written. */
  env?: Env;
  /** Gives the variables that stand in for keys. */
  variable?(name: string): Field;
  /** Where relative paths start. */
  folder?: string;
}

const VARIABLE = /\$(\$?)\{\s*([A-Za-z_]\w*)\s*(?::-((?:[^$}]|\$(?!\{))*))?\}/g;

/**
 * One value of a file or the environment, with the place where it was written. It is the input of
 * the schemas in `schema.ts`, and takes the loose forms that people type: keys in any letter case,
 * `${NAME}`, one value for a list. A wrong value is noted as a fault, and reading goes on.
 */
export class Field {
  readonly value: unknown;
  readonly #source: Source;
  readonly #path: Path;

  constructor(value: unknown, source: Source, path: Path = []) {
    this.value = value;
    this.#source = source;
    this.#path = path;
  }

  get isSet(): boolean {
    if (typeof this.value === "string") return this.value.trim() !== "";
    return this.value !== undefined && this.value !== null;
  }

  /** Such as `roles[0].name`. */
  get name(): string {
    const steps = this.#path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`));
    return steps.join("").replace(/^\./, "") || "The file";
  }

  get place(): string {
    return this.#source.place(this.#path);
  }

  get folder(): string {
    return this.#source.folder ?? ".";
  }

  fault(message: string): undefined {
    this.#source.findings.addFault(this.place, message);
    return undefined;
  }

  /** Notes the value as wrong. It is shown as written, so a variable's content stays out. */
  reject(advice: string): undefined {
    return this.fault(`${this.name} is ${this.#describe()}. ${advice}`);
  }

  markSecret(...secrets: string[]): void {
    this.#source.findings.addSecrets(secrets);
  }

  or(fallback: Field): Field {
    return this.isSet ? this : fallback;
  }

  variable(name: string): Field {
    return this.#source.variable?.(name) ?? new Field(undefined, this.#source, [name]);
  }

  /** This field if it is set, or else the first of these variables that is. */
  orVariable(...names: string[]): Field {
    return names.reduce<Field>((field, name) => field.or(this.variable(name)), this);
  }

  required(advice: string): Field {
    if (!this.isSet) this.fault(`${this.name} is missing. ${advice}`);
    return this;
  }

  withVariables(env: Env): Field {
    return new Field(this.value, { ...this.#source, env }, this.#path);
  }

  /** The value with its variables filled in and its spaces kept. */
  verbatim(): string | undefined {
    if (this.value === undefined || this.value === null) return undefined;
    if (typeof this.value === "object" || typeof this.value === "function") {
      return this.reject("Write one value, in quotes if it has a colon or starts with { or [.");
    }
    const text = this.#fillVariables(String(this.value));
    if (text) this.markSecret(...secretsInUrl(text.trim()));
    return text;
  }

  text(): string | undefined {
    return this.verbatim()?.trim() || undefined;
  }

  /** The items of a list. Anything else is a list of one. Those past `most` are a fault, and are not read. */
  list(most?: number): Field[] {
    if (!Array.isArray(this.value)) return this.isSet ? [this] : [];
    const items = this.value.map((item, index) => this.#child(index, item));
    return this.#atMost(items, most);
  }

  /** A list of names, which may also be written `a, b`. */
  names(most?: number): Field[] {
    if (typeof this.value !== "string") return this.list(most);
    const parts = this.value.split(",").map((part) => new Field(part, this.#source, this.#path));
    return this.#atMost(parts, most);
  }

  /** The entries of a mapping whose keys the user chooses. */
  entries(): [string, Field][] {
    if (isRecord(this.value)) {
      return Object.entries(this.value).map(([key, item]) => [key.trim(), this.#child(key, item)]);
    }
    if (this.isSet && !(Array.isArray(this.value) && this.value.length === 0)) {
      this.fault(`${this.name} must be made of "key: value" lines, with a space after each colon.`);
    }
    return [];
  }

  /** A mapping with these keys and no others. A plain value is short for the key `short`. */
  keys<Key extends string>(valid: readonly Key[], short?: NoInfer<Key>): Record<Key, Field> {
    const found = new Map<Key, Field>();
    if (short && typeof this.value !== "object") {
      found.set(short, this);
    } else {
      for (const [written, field] of this.entries()) {
        const key = respell(written, valid);
        if (!key) field.fault(this.#unknownKey(written, valid));
        else if (found.has(key)) field.fault(`${key} is set twice. Keep one.`);
        else found.set(key, field);
      }
    }
    const fields = valid.map((key) => [key, found.get(key) ?? this.#child(key, undefined)]);
    return Object.fromEntries(fields);
  }

  /** The field that is nearest to a path below this one, to say where a fault lies. */
  at([step, ...rest]: Path): Field {
    let child: Field | undefined;
    if (typeof step === "number") {
      child = this.list()[step];
    } else if (step !== undefined && isRecord(this.value)) {
      const key = respell(step, Object.keys(this.value));
      if (key !== undefined) child = this.#child(key, this.value[key]);
    }
    return child ? child.at(rest) : this;
  }

  #atMost(all: Field[], most = Number.POSITIVE_INFINITY): Field[] {
    const items = all.filter((item) => item.isSet);
    if (items.length > most) this.fault(`${this.name} has ${items.length}. Use at most ${most}.`);
    return items.slice(0, most);
  }

  #child(step: string | number, value: unknown): Field {
    return new Field(value, this.#source, [...this.#path, step]);
  }

  #describe(): string {
    if (Array.isArray(this.value)) return "a list";
    if (isRecord(this.value)) return "a mapping";
    return typeof this.value === "function" ? "a function" : quote(String(this.value));
  }

  #unknownKey(written: string, valid: readonly string[]): string {
    if (/^\d+$/.test(written)) {
      return `${this.name} has a number with a comma before "${written}". Write 2.50 or 1000, with no comma.`;
    }
    // With no space after its colon a key swallows its value, which may be a secret.
    const [key = "", value] = written.split(/[:=]/);
    const advice = value === undefined ? suggest(key, valid) : "Put a colon and a space after it.";
    return `${this.name} has an unknown key ${quote(key)}. ${advice}`;
  }

  #fillVariables(text: string): string | undefined {
    const { env } = this.#source;
    if (!env) return text;
    let isComplete = true;
    const filled = text.replace(VARIABLE, (whole, escaped, name: string, fallback?: string) => {
      if (escaped) return whole.slice(1);
      const value = Object.hasOwn(env, name) ? env[name]?.trim() : undefined;
      if (value && isSecretName(name)) this.markSecret(value);
      if (!value && fallback === undefined) {
        isComplete = false;
        this.fault(`${this.name} uses \${${name}}, which is not set. Set ${name} in .env.`);
      }
      return value || fallback || "";
    });
    return isComplete ? filled : undefined;
  }
}
