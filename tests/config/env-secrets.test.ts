import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadSettings } from "../../src/app/settings.ts";
import { secretsInEnvFile } from "../../src/config/env-file.ts";
import { redactFile } from "../../src/redaction/files.ts";
import { createRedactor, createSecretCheck } from "../../src/redaction/redact.ts";
import { folderWith } from "./folder.ts";

/** Each line, with what must be hidden between « and ». */
const LINES = [
  "DB_PASSWORD=«correct-horse-battery»",
  "DB_PASSWORD=«an earlier value» # Overridden",
  "export smtp_pass = '«hunter2»'",
  "MYSQL_PWD=«abc#def!ghi»",
  "# OLD_API_KEY=«retired-in-june»",
  "POSTGRES_PASSWORD=«postgres»",
  "ADMIN_PIN=«4711»",
  "SECRET_KEY_BASE=«pässwörd-für-uns»",
  'SIGNING_KEY="«-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEF\n-----END KEY-----»"',
  "CACHE=redis://:«s3/cr3t»@cache.internal:6379/0",
  "AUTH_URL=https://ann:«p%40ssword1»@login.example.com/authorize",
  "ALERTS=https://hooks.example.com/services/«4f9c2b7e1d8a4c6f9b3e5a7d»",
  "STRIPE=«rk_live_51Hx9aB3cD7eF1gH5iJ9kL2mN»",
  "CONNECTION=Server=db;User=app;Password=«Tr0ub4dor»;Encrypt=true",
  "AUTH_HEADER=Bearer «9aB3cD7eF1gH5iJ9kL2mN4oP»",
  "AWS_ACCESS_KEY_ID=«AKIAIOSFODNN7EXAMPLE»",
  "SORT_KEY=created_at",
  "PORT=3000",
  "DEBUG=true",
  "NODE_ENV=production",
  "USE_AUTH=false",
  "TOKEN_TTL=86400000",
  "MAX_TOKENS=100000",
  "SSH_KEY_PATH=/home/deploy/.ssh/id_ed25519",
  "AUTH_PROVIDER=microsoft",
  "FALLBACK=claude-sonnet-4-5-20250929",
  "SITE=https://shop.example.com/products/summer-sale-2025",
].join("\n");
const ENV = `${LINES.replace(/[«»]/g, "")}\n`;
const HIDDEN = `${LINES.replace(/«[^»]*»/g, "[redacted]")}\n`;

const secretsWith = (env: string | Uint8Array, real = {}) =>
  loadSettings({ cwd: folderWith({ ".env": env }), env: real }).settings.secrets;

test("an attached copy of .env loses each secret-looking value, and nothing else", () => {
  const redact = createRedactor(secretsWith(ENV, { DB_PASSWORD: "from-the-environment" }));
  const encodings = [
    (text: string) => Buffer.from(text),
    (text: string) => Buffer.from(`\ufeff${text}`, "utf16le"),
    (text: string) => Buffer.from(text, "utf16le").swap16(),
    (text: string) => Buffer.concat([Buffer.from(text, "utf16le"), Buffer.of(0x1a)]),
  ];
  for (const encode of encodings) {
    const { bytes } = redactFile({ name: ".env", bytes: encode(ENV) }, redact);
    expect(Buffer.from(bytes).toString("latin1")).toBe(encode(HIDDEN).toString("latin1"));
  }
});

test("ordinary code is neither garbled nor withheld", () => {
  const secrets = secretsWith(`${ENV}A_SECRET=password\nB_KEY=changeme\nC_KEY=your-key-here\n`);
  const code =
    "connect(user='postgres', password=password, port=3000) # changeme, 4711 your-key-here";
  expect(createRedactor(secrets)(code)).toBe(code);
  const shows = (text: string) => createSecretCheck(secrets)(Buffer.from(text));
  expect(shows(`${code}\nPOSTGRES_PASSWORD: postgres\npostgres://postgres:postgres@db`)).toBe(
    false,
  );
  expect(shows('password = "hunter2"')).toBe(true);
  expect(shows("MIIEvQIBADANBgkqhkiG9w0BAQEF")).toBe(true);
});

test("the example .env gives no secret but its stand-in", () => {
  expect(secretsInEnvFile(readFileSync(".env.example", "utf8"))).toEqual(["PASSWORD"]);
});
