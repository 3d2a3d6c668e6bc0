import type { Design } from "./documents.ts";

// The model gives structures and never Mermaid. Names appear only as labels, where no word is reserved.

function label(name: string): string {
  // Mermaid reads "direction LR" as a statement even inside quotes.
  const plain = name.replace(/[^\p{L}\p{N}_./]+/gu, " ").replace(/direction /gi, "direction_");
  return plain.trim() || "unnamed";
}

/** Mermaid puts a return type after the brackets, and gives braces and angle brackets other meanings. */
function member(signature: string): string {
  const plain = signature
    .replace(/\)\s*(->|=>|:)\s*/g, ") ")
    .replace(/[<{]/g, "[")
    .replace(/[>}]/g, "]")
    .replace(/[^\p{L}\p{N}_()[\],.:=|?+-]+/gu, " ")
    .replace(/^[^\p{L}_]+/u, "")
    .trim();
  const isMethod = /^[^()]+\(.*\)/.test(plain);
  return isMethod ? plain : plain.replace(/[()]/g, " ").trim();
}

function message(call: string): string {
  return call.replace(/\s+/g, " ").replace(/[#;%<>&`$]/g, (sign) => `#${sign.charCodeAt(0)};`);
}

export function classDiagram(design: Design): string {
  const interfaces =
    design.interfaces.length > 0
      ? design.interfaces
      : design.files.map(({ path }): Design["interfaces"][number] => ({
          name: path,
          file: path,
          members: [],
          uses: [],
        }));
  const classes = interfaces.flatMap(({ name, members }, index) => {
    const heading = `  class C${index}["${label(name)}"]`;
    const body = members.map(member).filter(Boolean);
    return body.length > 0
      ? [`${heading} {`, ...body.map((each) => `    ${each}`), "  }"]
      : heading;
  });
  const arrows = interfaces.flatMap(({ uses }, from) =>
    interfaces.flatMap(({ name }, to) => (uses.includes(name) ? `  C${from} --> C${to}` : [])),
  );
  return ["classDiagram", ...classes, ...arrows].join("\n");
}

export function sequenceDiagram({ flow }: Design): string {
  const parties = [...new Set(flow.flatMap(({ from, to }) => [from, to]))];
  const id = (party: string): string => `P${parties.indexOf(party)}`;
  return [
    "sequenceDiagram",
    ...parties.map((party) => `  participant ${id(party)} as ${label(party)}`),
    ...flow.map(({ from, to, call }) => `  ${id(from)}->>${id(to)}: ${message(call)}`),
  ].join("\n");
}
