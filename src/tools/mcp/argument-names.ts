import type { Parameters } from "./schema.ts";

type Arguments = Record<string, unknown>;

/** Anthropic refuses any other name for an argument, such as OData's `$filter`. */
const VALID = /^[\w.-]{1,64}$/;

/** Gives odd arguments valid names. `restore` gives a call's arguments the server's names again. */
export function renameArguments(given: Parameters): {
  parameters: Parameters;
  restore(args: Arguments): Arguments;
} {
  const names = Object.keys(given.properties);
  const offered = new Map<string, string>();
  const original = new Map<string, string>();
  for (const name of names.filter((each) => !VALID.test(each))) {
    const stem = name.replace(/[^\w.-]/g, "_").slice(0, 60) || "_";
    let valid = stem;
    for (let n = 2; names.includes(valid) || original.has(valid); n++) valid = `${stem}${n}`;
    offered.set(name, valid);
    original.set(valid, name);
  }
  const required = given.required?.map((name) => offered.get(name) ?? name);
  return {
    parameters: {
      ...given,
      properties: renamed(given.properties, offered),
      ...(required && { required }),
    },
    restore: (args) => renamed(args, original),
  };
}

function renamed<T>(values: Record<string, T>, names: Map<string, string>): Record<string, T> {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [names.get(name) ?? name, value]),
  );
}
