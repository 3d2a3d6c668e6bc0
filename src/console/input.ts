import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";

const DEFAULT_PAGE = 50;
const LONGEST_PAGE = 5000;

export function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${path.join(".")}: ${message}` : message,
  );
  throw new HTTPException(400, { message: faults.join(" ") });
}

export async function jsonOf<T>(context: Context, schema: z.ZodType<T>): Promise<T> {
  const body: unknown = await context.req.json().catch(() => {
    throw new HTTPException(400, { message: "The request's body is not JSON." });
  });
  return checked(schema, body);
}

export function limitOf(context: Context): number {
  const limit = z.coerce.number().int().min(1).max(LONGEST_PAGE).default(DEFAULT_PAGE);
  return checked(z.object({ limit }), context.req.query()).limit;
}

export function found<T>(value: T | undefined, what: string): T {
  if (value !== undefined) return value;
  throw new HTTPException(404, { message: `This ${what} does not exist, or has been deleted.` });
}
