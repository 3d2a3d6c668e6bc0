/** A document's reading beside its library's own call in a new process. Run: npm run build && npx tsx bench/documents.ts */
import { execFileSync } from "node:child_process";
import { excelParts, paragraph, pdfOf, wordOf, zipOf } from "../tests/media/samples.ts";
import { fail } from "./script.ts";
import { compare } from "./versus-bare.ts";

// From the source, each process would first compile it.
const { convert }: typeof import("../src/media/convert.ts") = await import(
  new URL("../dist/media/convert.js", import.meta.url).href
);

const LINE = "the parties agree that refunds are due within thirty days";
const BARE = {
  pdf: 'await (await import("unpdf")).extractText(new Uint8Array(buffer))',
  word: 'await (await import("mammoth")).default.convertToHtml({ buffer })',
  excel: 'await (await import("read-excel-file/node")).default(buffer)',
};

function times<T>(length: number, make: (number: number) => T): T[] {
  return Array.from({ length }, (_, index) => make(index + 1));
}

function pdf(pages: number): Buffer {
  return pdfOf(times(pages, () => times(50, (line) => [`${line}: ${LINE}`, 50, 780 - 15 * line])));
}

function word(paragraphs: number): Buffer {
  return wordOf(times(paragraphs, (number) => paragraph(`${number}: ${LINE}`)).join(""));
}

/** Ten columns, of which one holds dates and one money. */
function excel(rows: number): Buffer {
  const cells = (row: number): string[] =>
    [..."ABCDEFGHIJ"].map(
      (column, at) =>
        `<c r="${column}${row}" s="${at < 3 ? at : 0}"><v>${40_000 + (row % 999)}</v></c>`,
    );
  const data = times(rows, (row) => `<row r="${row}">${cells(row).join("")}</row>`).join("");
  return zipOf({
    ...excelParts({ Orders: [] }, [14, "#,##0.00"]),
    "xl/worksheets/0.xml": `<worksheet><sheetData>${data}</sheetData></worksheet>`,
  });
}

const samples = [
  ["pdf", "2 pages", pdf(2)],
  ["pdf", "500 pages", pdf(500)],
  ["word", "50 paragraphs", word(50)],
  ["word", "12,000 paragraphs", word(12_000)],
  ["excel", "50 rows", excel(50)],
  ["excel", "50,000 rows", excel(50_000)],
] as const;

for (const [kind, size, input] of samples) {
  const script = `const buffer = (await import("node:fs")).readFileSync(0); ${BARE[kind]}`;
  await compare(`${kind}, ${size}`, {
    bare: () =>
      execFileSync(process.execPath, ["--input-type=module", "-e", script], {
        input,
        stdio: "pipe",
      }),
    async troupe() {
      const answer = await convert(kind === "pdf" ? kind : "zipped", input);
      if ("unread" in answer) fail(answer.unread);
    },
  });
}
