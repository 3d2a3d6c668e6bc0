import fc from "fast-check";
import { expect, test } from "vitest";
import { secretsInHeaders } from "../../src/config/secrets.ts";
import { redactFile } from "../../src/redaction/files.ts";
import { createRedactor, createSecretCheck } from "../../src/redaction/redact.ts";
import { numberLine } from "../../src/tools/files/text.ts";

test("a secret is hidden in every spelling, whatever precedes it in base64", () => {
  const secrets = fc.string({ minLength: 8, unit: "grapheme" }).map((text) => `${text}Zq9`);
  const property = fc.property(secrets, fc.string(), (secret, user) => {
    const redact = createRedactor([secret]);
    const forms = [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)];
    for (const form of forms) expect(redact(form)).toBe("[redacted]");
    for (const form of forms) expect(createSecretCheck([secret])(Buffer.from(form))).toBe(true);
    const login = Buffer.from(`${user}:${secret}`).toString("base64");
    expect(redact(login)).toMatch(/\[redacted\].{0,4}$/);
  });
  fc.assert(property, { seed: 1 });
});

test("a short or common password goes from addresses, and stays a word elsewhere", () => {
  const redact = createRedactor(["hunter2", "postgres"]);
  expect(redact("postgres://ann:hunter2@db and postgres://bob:postgres@db, hunter2")).toBe(
    "postgres://ann:[redacted]@db and postgres://bob:[redacted]@db, hunter2",
  );
});

test("a secret that joins the list later is hidden from then on", () => {
  const secrets: string[] = [];
  const redact = createRedactor(secrets);
  expect(redact("a-later-secret")).toBe("a-later-secret");
  secrets.push(...secretsInHeaders("team=operations, Authorization=Bearer%20a-later-secret"));
  expect(redact("operations a-later-secret")).toBe("operations [redacted]");
});

test("a file keeps its encoding, and its very bytes when it has no secret", () => {
  const redact = createRedactor(["pässword-123"]);
  const encodings = [
    (text: string) => Buffer.from(text),
    (text: string) => Buffer.from(text, "latin1"),
    (text: string) => Buffer.from(`\ufeff${text}`, "utf16le"),
    (text: string) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  ];
  for (const encode of encodings) {
    const { bytes } = redactFile({ name: "a", bytes: encode("é pässword-123\r\n") }, redact);
    expect(bytes).toEqual(encode("é [redacted]\r\n"));
  }
  const picture = Uint8Array.of(0xff, 0xfe, 0, 0xd8, 0x89, 1, 2, 3, 4);
  expect(redactFile({ name: "a", bytes: picture }, redact).bytes).toBe(picture);
});

test("a secret of several lines is hidden behind line numbers, and its ordinary parts stay words", () => {
  const pem = "-----BEGIN PRIVATE KEY-----\nsome plain words\n-----END PRIVATE KEY-----";
  const secrets = ["correct horse\nbattery staple", "red\nfox\n\njumps", pem];
  const redact = createRedactor(secrets);
  expect(redact("a.txt:7>battery staple")).toBe("a.txt:7>[redacted]");
  expect(redact('1|key = """correct horse\r\n2|  battery staple"""')).toBe(
    '1|key = """[redacted]\r\n2|  [redacted]"""',
  );
  expect(redact("8|red\n9>fox\n10|\n11|jumps")).toBe(
    "8|[redacted]\n9>[redacted]\n10|\n11|[redacted]",
  );
  const ordinary = "-----BEGIN PRIVATE KEY-----\nthe red fox jumps";
  expect(redact(ordinary)).toBe(ordinary);
  expect(createSecretCheck(secrets)(Buffer.from(ordinary))).toBe(false);
});

test("a secret is hidden where a tool has clipped its line", () => {
  const redact = createRedactor([`${"plain words ".repeat(30)}\nand some more`]);
  expect(redact(numberLine(`a = ${"plain words ".repeat(30)}`, 3))).toBe("3|a = [redacted]…");
  expect(redact("plain words plainly differ…")).toBe("plain words plainly differ…");
});
