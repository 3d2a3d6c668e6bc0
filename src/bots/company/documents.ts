import { z } from "zod";

const lines = (description: string): z.ZodDefault<z.ZodArray<z.ZodString>> =>
  z.array(z.string()).default([]).describe(description);

export const prdSchema = z.object({
  title: z.string().min(1).describe("The product's name."),
  summary: z.string().default("").describe("What it is and who it is for."),
  goals: lines("Up to three."),
  stories: lines('Each "As a …, I want … so that …".'),
  competitors: z
    .array(z.object({ name: z.string(), lesson: z.string() }))
    .default([])
    .describe("Only products that you know to exist."),
  requirements: z
    .array(
      z.object({
        requirement: z.string().min(1).describe("One behaviour that a test could check."),
        priority: z.enum(["P0", "P1", "P2"]).default("P0"),
      }),
    )
    .min(1)
    .describe("P0 must be built, P1 should be, P2 is left for later."),
  questions: lines("What the request leaves open, each with your choice. They join your post."),
});

export const designSchema = z.object({
  approach: z.string().min(1).describe("The language, the libraries and the hard part's solution."),
  files: z.array(z.object({ path: z.string().min(1), purpose: z.string().default("") })).min(1),
  interfaces: z
    .array(
      z.object({
        name: z.string().describe("A class, or a module of functions."),
        file: z.string(),
        members: lines('Fields and signatures, such as "step(dt: float) -> bool".'),
        uses: lines("Names of the other interfaces that it calls."),
      }),
    )
    .default([])
    .describe("Drawn as a class diagram."),
  flow: z
    .array(z.object({ from: z.string(), to: z.string(), call: z.string() }))
    .default([])
    .describe("The main use from start to end, drawn as a sequence diagram."),
  run: z
    .string()
    .default("")
    .describe(
      "The command that starts it. It is really tried, in a terminal with no network and nobody " +
        "typing. Leave it out for a library, a page that needs no server, or for what needs an outside service.",
    ),
});

export const planSchema = z.object({
  tasks: z
    .array(
      z.object({
        work: z.string().min(1),
        files: z.array(z.string()).default([]),
        check: z.string().default("").describe("How to tell that it is done."),
      }),
    )
    .min(1)
    .describe("In the order to do them."),
  packages: lines("Third-party packages to install."),
  conventions: lines("What all files must agree on: units, formats, error handling."),
});

export type Prd = z.output<typeof prdSchema>;
export type Design = z.output<typeof designSchema>;
export type Plan = z.output<typeof planSchema>;
