import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { findRegistries } from "../../../src/workspace/sandbox/registries.ts";
import { quote, splitWords } from "../../../src/workspace/sandbox/shell-words.ts";
import { folderWith } from "../../tools/commands/project.ts";

const SETTINGS = {
  ".npmrc": `registry=https://me:secret@npm.test/all/
@shop:registry="https://scoped.test:8443/"
//npm.test/all/:_authToken=secret`,
  ".config/pip/pip.conf": `[global]
index_url = https://me:secret@pip.test/simple
extra-index-url =
    http://extra-1.test/simple
    https://extra-2.test/simple?key=secret`,
  ".config/go/env": "GOPROXY=https://me:secret@go.test|direct\nGOSUMDB=off",
  ".cargo/config.toml": `[source.crates-io]
replace-with = "ours"
[registries.ours]
index = "sparse+https://cargo.test/index/"
token = "secret"`,
  ".m2/settings.xml": `<settings><servers><server><password>secret</password></server></servers><mirrors>
<!-- <mirror><url>https://example.test</url><mirrorOf>*</mirrorOf></mirror> -->
<mirror><url>https://maven.test/all</url><mirrorOf>*</mirrorOf></mirror></mirrors></settings>`,
};

test("configured registries replace the defaults, and lose their credentials", () => {
  const listed = ["*.cdn.test", "https://listed.test/path"];
  const found = findRegistries({ home: folderWith(SETTINGS), env: {} }, listed);
  expect(found.hosts).toEqual([
    ...["npm.test:443", "scoped.test:8443", "pip.test:443", "extra-1.test:80", "extra-2.test:443"],
    ...["go.test:443", "cargo.test:443", "maven.test:443", "*.cdn.test", "listed.test:443"],
  ]);
  expect(found.npmrc).toBe(
    "registry=https://npm.test/all/\n@shop:registry=https://scoped.test:8443/\n",
  );
  expect(found.env.PIP_INDEX_URL).toBe("https://pip.test/simple");
  expect(found.cargoConfig).toContain('"sparse+https://cargo.test/index/"');
  expect(JSON.stringify(found)).not.toContain("secret");
});

test("a variable wins over a file", () => {
  const env = { PIP_INDEX_URL: "https://variable.test/simple" };
  const { hosts } = findRegistries({ home: folderWith(SETTINGS), env }, []);
  expect(hosts).toContain("variable.test:443");
  expect(hosts).not.toContain("pip.test:443");
});

test("broken settings leave the defaults", () => {
  const home = folderWith({
    ".cargo/config.toml": "[[",
    ".m2/settings.xml": "<a",
    ".npmrc": "registry=?",
  });
  const defaults = findRegistries({ home: folderWith(), env: {} }, []).hosts;
  expect(defaults.length).toBeGreaterThanOrEqual(5);
  expect(findRegistries({ home, env: {} }, []).hosts).toEqual(defaults);
});

test("quoted words reach the shell unchanged, and split back", () => {
  const word = fc.string({ unit: fc.constantFrom(..."a'\"\\ \n$`*~!;=é-") });
  const words = fc.sample(word, { seed: 7, numRuns: 300 });
  const line = words.map(quote).join(" ");
  const printed = execFileSync("bash", ["-c", `printf '%s\\0' ${line}`], { encoding: "utf8" });
  expect(printed.split("\0").slice(0, -1)).toEqual(words);
  expect(splitWords(line)).toEqual(words);
});
