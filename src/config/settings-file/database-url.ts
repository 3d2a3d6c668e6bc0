import { z } from "zod";
import { setting } from "../schema.ts";
import { secretsInUrl } from "../secrets.ts";

/** No fault shows the address, since it may hold a password. */
export const databaseUrl = setting((field) => {
  const text = field.text();
  if (text === undefined) return undefined;
  // An address may leave out the host, for a socket, which the standard for URLs does not allow.
  const standard = text.replace("@/", "@localhost/");
  field.markSecret(...secretsInUrl(standard));
  if (!/^postgres(ql)?:\/\//i.test(text)) {
    return field.fault(
      `${field.name} must start with postgres://. Unset it to keep state in SQLite.`,
    );
  }
  if (isWellFormed(standard)) return text;
  return field.fault(
    `${field.name} must read postgres://USER:PASSWORD@HOST:PORT/DATABASE. ` +
      "In the password, write # as %23, / as %2F and ? as %3F.",
  );
}, z.string().optional());

/** A password with one of those signs in it ends up in the parts that messages show. */
function isWellFormed(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { hash, pathname, searchParams } = new URL(text);
  return hash === "" && ![pathname, ...searchParams.keys()].some((part) => part.includes("@"));
}
