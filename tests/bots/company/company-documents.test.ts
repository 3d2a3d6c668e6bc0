import { expect, test } from "vitest";
import { classDiagram, sequenceDiagram } from "../../../src/bots/company/diagrams.ts";
import { designSchema, planSchema, prdSchema } from "../../../src/bots/company/documents.ts";
import { designMarkdown, startCommandIn } from "../../../src/bots/company/markdown.ts";
import { DESIGN, PRD } from "./company-script.ts";

const design = designSchema.parse(DESIGN);

test("requires few fields, and refuses a document with nothing in it", () => {
  const required = [prdSchema, designSchema, planSchema].map(
    (schema) => schema["~standard"].jsonSchema.input({ target: "draft-07" }).required,
  );
  expect(required).toEqual([["title", "requirements"], ["approach", "files"], ["tasks"]]);
  expect(prdSchema.safeParse({ ...PRD, requirements: [] }).success).toBe(false);
  expect(prdSchema.safeParse({}).success).toBe(false);
});

test("draws the files of a design that names no interfaces", () => {
  const markdown = designMarkdown(
    designSchema.parse({ approach: "One file.", files: [{ path: "a.py" }] }),
  );
  expect(markdown).toContain('```mermaid\nclassDiagram\n  class C0["a.py"]\n```');
  expect(startCommandIn(markdown)).toBe("");
});

test("reads the start command back, and no other command", () => {
  const approach = "Build it first:\n```sh\nmake\n```";
  expect(startCommandIn(designMarkdown({ ...design, approach }))).toBe(DESIGN.run);
});

test("keeps Mermaid's own signs out of the diagrams", () => {
  const awkward = {
    ...design,
    interfaces: [
      { name: 'Map<"end">', file: "a.ts", members: ["get(o: {k: T}): List<T>"], uses: ["b", "?"] },
      { name: "b", file: "b.ts", members: [")"], uses: [] },
    ],
    flow: [{ from: "end", to: "a;b", call: "x < 1;\n#2" }],
  };
  expect(classDiagram(awkward).split("\n")).toEqual([
    "classDiagram",
    '  class C0["Map end"] {',
    "    get(o: [k: T]) List[T]",
    "  }",
    '  class C1["b"]',
    "  C0 --> C1",
  ]);
  expect(sequenceDiagram(awkward).split("\n")).toEqual([
    "sequenceDiagram",
    "  participant P0 as end",
    "  participant P1 as a b",
    "  P0->>P1: x #60; 1#59; #35;2",
  ]);
});
