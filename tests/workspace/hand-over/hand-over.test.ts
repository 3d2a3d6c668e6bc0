import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { git } from "../../servers/github/repository.ts";
import { hostedShop, sh, Thread, temporaryFolder } from "../harness.ts";

test("one file is handed over as it is, without the unchanged attachment", async () => {
  const thread = new Thread();
  await thread.attach([["data.csv", "1,2"]]);
  expect(await thread.handOver()).toEqual({ files: [], changed: [], publishable: false });
  await thread.sh("mkdir out; printf png > out/chart.png");
  await thread.loseDisk();
  expect(await thread.handOver()).toEqual({
    files: [{ name: "chart.png", bytes: Buffer.from("png"), mediaType: "image/png" }],
    changed: ["out/chart.png"],
    publishable: false,
  });
});

test("several files make a zip that keeps executable bits and holds no links", async () => {
  const thread = new Thread();
  await thread.attach([
    ["kept.txt", "a"],
    ["edited.txt", "b"],
  ]);
  await thread.sh(
    "echo c >> edited.txt; echo 'echo ran' > run; chmod +x run; ln -s run alias; ln -s ../git/HEAD out; : > é",
  );
  const [zip] = (await thread.handOver()).files;
  const bytes = zip?.bytes ?? Buffer.of();
  expect(zip?.name).toBe("project.zip");
  expect(Object.keys(unzipSync(bytes)).sort()).toEqual(["alias", "edited.txt", "run", "é"]);
  const folder = temporaryFolder();
  writeFileSync(join(folder, "project.zip"), bytes);
  expect(
    sh(folder, "unzip -q project.zip; ./run; ./alias; test ! -x edited.txt; cat edited.txt"),
  ).toBe("ran\nran\nbc\n");
});

test("attachments get safe, distinct names", async () => {
  const thread = new Thread();
  const names = [
    "../../up.txt",
    "C:\\x\\image.png",
    "image.png",
    "..",
    ".git",
    ".gitignore",
    "-rf",
    "a\nb",
    "my notes é.md",
  ];
  await thread.attach(names.map((name) => [name, name]));
  expect(await thread.paths()).toEqual([
    "_git",
    "_gitignore",
    "_rf",
    "a_b",
    "attachment",
    "image-2.png",
    "image.png",
    "my notes é.md",
    "up.txt",
  ]);
  await thread.attach([[`${"é".repeat(300)}.csv`, "long"]]);
  expect(await thread.read(`_${"é".repeat(98)}.csv`)).toBe("long");
});

test("attaching again keeps the team's edits, and a new version replaces them", async () => {
  const thread = new Thread();
  await thread.attach([["a.txt", "one"]]);
  const { checkpoint } = await thread.sh("printf edited > a.txt");
  await thread.attach([["a.txt", "one"]]);
  expect(thread.request.checkpoint).toBe(checkpoint);
  await thread.attach([["a.txt", "two"]]);
  expect(await thread.read("a.txt")).toBe("two");
  expect((await thread.handOver()).files).toEqual([]);
});

test("an attachment is kept though ignored, and is never written through a link", async () => {
  const thread = new Thread();
  const outside = temporaryFolder();
  await thread.sh(`echo '*.log' > .gitignore; ln -s ${outside}/new a.txt`);
  await thread.attach([
    ["a.txt", "a"],
    ["crash.log", "trace"],
  ]);
  await thread.loseDisk();
  expect([await thread.read("a.txt"), await thread.read("crash.log")]).toEqual(["a", "trace"]);
  expect(sh(outside, "ls")).toBe("");
});

test("a patch with every kind of change applies to a clean checkout", async () => {
  const { shop, settings } = await hostedShop({
    "dos.txt": "one\r\ntwo\r\n",
    "old name.py": "print(1)\n".repeat(20),
    "gone.txt": "bye\n",
    "logo.bin": Buffer.of(0, 1, 2),
    "tool.sh": "echo hi\n",
    "node_modules/vendored.js": "1\n",
  });
  const thread = new Thread(settings, "shop");
  await thread.attach([["report.txt", "private"]]);
  const script = `
    printf 'one\\r\\n2\\r\\n' > dos.txt; mv 'old name.py' né.py; rm gone.txt; chmod +x tool.sh
    printf '\\0\\377\\3' > logo.bin; printf 'caf\\351' > latin.txt; : > empty; ln -s tool.sh link
    echo 2 > node_modules/vendored.js`;
  await thread.sh(script);
  expect(await thread.read(".troupe-attachments/report.txt")).toBe("private");
  const { files, changed, publishable } = await thread.handOver();

  const [patched, expected] = [shop.clone(), shop.clone()];
  git(patched, ["apply"], files[0]?.bytes);
  sh(expected, script);
  const treeOf = (folder: string) => sh(folder, "git add -A; git write-tree");
  expect(treeOf(patched)).toBe(treeOf(expected));
  expect(Buffer.from(files[0]?.bytes ?? []).toString()).toContain("rename from old name.py");
  expect(changed).toHaveLength(10);
  expect(publishable).toBe(true);
});

test("a patch applies where the checkout converts line ends", async () => {
  const { shop, settings } = await hostedShop({
    ".gitattributes": "*.bat text eol=crlf\n",
    "a.bat": "a\r\nb\r\n",
  });
  const thread = new Thread(settings, "shop");
  await thread.call("edit_file", { path: "a.bat", old: "b", new: "c" });
  const checkout = shop.clone();
  git(checkout, ["apply"], (await thread.handOver()).files[0]?.bytes);
  expect(sh(checkout, "cat a.bat")).toBe("a\r\nc\r\n");
});

test.for(["a patch", "a zip"])(
  "%s with a large file is searched in steps, and no secret hides between two",
  async (kind) => {
    const thread =
      kind === "a patch"
        ? new Thread((await hostedShop({ a: "" })).settings, "shop")
        : new Thread();
    // Long enough to lie across the first step's end, whatever a patch puts before it.
    const secret = "s".repeat(2000);
    let largest = 0;
    thread.request.showsSecret = (bytes) => {
      largest = Math.max(largest, bytes.length);
      return Buffer.from(bytes).includes(secret);
    };
    const run = (size: number, letter: string) => `head -c ${size} /dev/zero | tr '\\0' ${letter}`;
    await thread.sh(`
      ${run(3 * 2 ** 20, "x")} > clean.txt; echo x > small.txt
      (${run(2 ** 20 - 1000, "x")}; ${run(2000, "s")}) > shows.txt`);
    expect((await thread.handOver()).withheld).toEqual(["shows.txt"]);
    expect(largest).toBeLessThan(1.1 * 2 ** 20);
    await thread.sh("rm shows.txt");
    const [{ bytes }] = (await thread.handOver()).files;
    const delivered = kind === "a zip" ? unzipSync(bytes)["clean.txt"] : bytes;
    expect(Buffer.from(delivered).includes("x".repeat(3 * 2 ** 20))).toBe(true);
  },
);

test.for(["a patch", "a zip"])(
  "%s of over 100 MB is refused, and the work is kept",
  async (kind) => {
    const thread =
      kind === "a zip" ? new Thread() : new Thread((await hostedShop({ a: "1" })).settings, "shop");
    await thread.sh("head -c 62914560 /dev/zero > big.bin; echo kept > small.txt");
    await thread.sh("head -c 42991616 /dev/zero > other.bin");
    const { files, failure } = await thread.handOver();
    expect(files).toEqual([]);
    expect(failure).toMatch(/102 MB.* 100 MB.*big\.bin \(60 MB\), other\.bin \(41 MB\)/);
    await thread.sh("rm big.bin other.bin");
    expect((await thread.handOver()).changed).toEqual(["small.txt"]);
  },
);
