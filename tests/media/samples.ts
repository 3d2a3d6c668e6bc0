import { randomBytes } from "node:crypto";
import { deflateSync } from "node:zlib";
import { strToU8, zipSync } from "fflate";
import sharp from "sharp";

const OFFICE = "http://schemas.openxmlformats.org";
const RELATION = `${OFFICE}/officeDocument/2006/relationships`;
const WORD = `xmlns:w="${OFFICE}/wordprocessingml/2006/main"`;

export const zipOf = (parts: Record<string, string>): Buffer =>
  Buffer.from(
    zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)]))),
  );

/** Each page is a list of words at [x, y], maybe with the name of one of `fonts`. */
export function pdfOf(
  pages: [string, number, number, string?][][],
  trailer = "",
  { fonts = "", resources = "", turn = "" } = {},
): Buffer {
  const font = `<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>${fonts}>>${resources}>>`;
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, index) => `${3 + 2 * index} 0 R`).join(" ")}]>>`,
    ...pages.flatMap((page, index) => {
      const drawn = page.map(
        ([text, x, y, name = "F"]) => `BT /${name} 10 Tf ${x} ${y} Td (${text}) Tj ET`,
      );
      const stream = deflateSync([turn, ...drawn].join("\n")).toString("latin1");
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources${font}/Contents ${4 + 2 * index} 0 R>>`,
        `<</Filter/FlateDecode/Length ${stream.length}>>stream\n${stream}\nendstream`,
      ];
    }),
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join("");
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R${trailer}>>\n%%EOF`, "latin1");
}

export const pdfSaying = (text: string): Buffer => pdfOf([[[text, 50, 700]]]);

export const paragraph = (text: string, style = ""): string =>
  `<w:p><w:pPr><w:pStyle w:val="${style}"/></w:pPr><w:r><w:t>${text}</w:t></w:r></w:p>`;

export function wordOf(body: string, header = "", others = {}): Buffer {
  return zipOf({
    ...others,
    "word/document.xml": `<w:document ${WORD}><w:body>${body}</w:body></w:document>`,
    "word/header1.xml": `<w:hdr ${WORD}>${paragraph(header)}</w:hdr>`,
  });
}

export const excelOf = (...book: Parameters<typeof excelParts>): Buffer =>
  zipOf(excelParts(...book));

/** A sheet is one row of cells, each as its attributes and content. Style N has the Nth format, from 1. */
export function excelParts(
  sheets: Record<string, [string, string][]>,
  formats: (string | number)[] = [],
): Record<string, string> {
  const names = Object.keys(sheets);
  const codes = formats.map(
    (code, index) => `<numFmt numFmtId="${200 + index}" formatCode="${code}"/>`,
  );
  const styles = formats.map(
    (code, index) => `<xf numFmtId="${typeof code === "number" ? code : 200 + index}"/>`,
  );
  const parts = Object.values(sheets).map((cells, index) => {
    const row = cells.map(
      ([attributes, xml], at) => `<c r="${String.fromCharCode(65 + at)}1" ${attributes}>${xml}</c>`,
    );
    return [
      `xl/worksheets/${index}.xml`,
      `<worksheet><sheetData><row r="1">${row.join("")}</row></sheetData></worksheet>`,
    ];
  });
  return {
    "xl/workbook.xml": `<workbook xmlns:r="${RELATION}"><sheets>${names.map((name, id) => `<sheet name="${name}" r:id="s${id}"/>`).join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${names.map((_, id) => `<Relationship Id="s${id}" Type="${RELATION}/worksheet" Target="worksheets/${id}.xml"/>`).join("")}</Relationships>`,
    "xl/styles.xml": `<styleSheet><numFmts>${codes.join("")}</numFmts><cellXfs><xf numFmtId="0"/>${styles.join("")}</cellXfs></styleSheet>`,
    ...Object.fromEntries(parts),
  };
}

/** Noise does not compress, so the file has three bytes for each pixel. */
export function pngOf(width: number, height: number): Promise<Buffer> {
  const raw = { width, height, channels: 3 } as const;
  return sharp(randomBytes(width * height * 3), { raw })
    .png()
    .toBuffer();
}
