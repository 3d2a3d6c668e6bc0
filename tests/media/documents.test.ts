import { expect, test } from "vitest";
import { readDocument } from "../../src/media/documents.ts";
import { excelOf, excelParts, paragraph, pdfOf, wordOf, zipOf } from "./samples.ts";

test("a PDF keeps its columns, and a page with no text is named", async () => {
  const table = [
    ["Item", 50, 700],
    ["Qty", 130, 700],
    ["Price", 210, 700],
    ["Pears", 50, 685],
    ["7", 210, 685],
    ["9", 130, 670],
  ];
  const missing = "the text leaves out whatever is scanned on page 2, with little or no text.";
  expect(await readDocument(pdfOf([table, []]))).toEqual({
    text: `[Note: ${missing}]\n\n[Page 1]\n${"Item".padEnd(20)}${"Qty".padEnd(20)}Price\n${"Pears".padEnd(40)}7\n${"9".padStart(21)}\n\n[Page 2 has no text. It may be a scan.]`,
    missing,
  });
  const turned = await readDocument(pdfOf([table], "", { turn: "0 1 -1 0 790 0 cm" }));
  expect(turned.text).toContain(`${"Pears".padEnd(40)}7`);
});

test("a PDF names the scan behind a scanner's stamp, and a font that cannot be read", async () => {
  const stamp = [[["Scanned with CamScanner", 50, 20]]];
  const picture = "/XObject<</I<</Subtype/Image>>>>";
  expect((await readDocument(pdfOf(stamp, "", { resources: picture }))).missing).toMatch(
    /its pictures; whatever is scanned on page 1/,
  );
  const font =
    "<</Subtype/Type0/Encoding/UniJIS-UCS2-H/DescendantFonts[<</Subtype/CIDFontType0/FontDescriptor<</FontName/Mincho>>>>]>>";
  const japanese = pdfOf(
    [
      [
        ["Total", 50, 700],
        ["\x51\x86", 50, 680, "J"],
      ],
    ],
    "",
    { fonts: `/J${font}` },
  );
  expect((await readDocument(japanese)).missing).toContain("Japanese");
});

test("Word keeps fields and powers, and names its equations and charts", async () => {
  const run = (text, style = "") => `<w:r><w:rPr>${style}</w:rPr><w:t>${text}</w:t></w:r>`;
  const body =
    `<w:p><w:fldSimple w:instr="DOCPROPERTY Client">${run("Acme")}</w:fldSimple></w:p>` +
    `<w:p>${run("10")}${run("3", '<w:vertAlign w:val="superscript"/>')}</w:p>` +
    '<w:p><m:oMath xmlns:m="math"><m:r><m:t>x</m:t></m:r></m:oMath></w:p>';
  const missing = "the text leaves out its charts; its equations.";
  expect(await readDocument(wordOf(body, "", { "word/charts/chart1.xml": "<a/>" }))).toEqual({
    text: `[Note: ${missing}]\n\nAcme\n\n10^3\n\n[equation: not shown]`,
    missing,
  });
});

test("a sheet keeps its comments, text boxes and links, however a program wrote it", async () => {
  const relations = {
    comments: "../comments1.xml",
    drawing: "/xl/d.xml",
    hyperlink: "https://a.example/",
  };
  const cells = '<c t="inlineStr"><is><t><![CDATA[R&D]]></t></is></c><c r="Z1"/><c><v>5</v></c>';
  const parts = {
    ...excelParts({ Costs: [] }),
    "xl/worksheets/0.xml": `<worksheet><sheetData><row>${cells}</row><row><c t="d"><v>10:30:00</v></c></row></sheetData><hyperlink ref="A1" r:id="hyperlink"/></worksheet>`,
    "xl/worksheets/_rels/0.xml.rels": Object.entries(relations)
      .map(([kind, target]) => `<Relationship Id="${kind}" Type="x/${kind}" Target="${target}"/>`)
      .join(""),
    "xl/comments1.xml": '<comment ref="A1"><r><t>Doubles in May</t></r></comment>',
    "xl/d.xml": "<xdr:txBody><a:p><a:t>In thousands</a:t></a:p></xdr:txBody>",
  };
  const windows = Object.entries(parts).map(([name, xml]) => [name.replaceAll("/", "\\"), xml]);
  expect((await readDocument(zipOf(Object.fromEntries(windows)))).text.split("\n")).toEqual([
    "[Sheet Costs]",
    `R&D${",".repeat(26)}5`,
    "10:30:00",
    "[Comment on A1: Doubles in May]",
    "[Text box: In thousands]",
    "[Link in A1: https://a.example/]",
  ]);
});

test("Word keeps its header, and a table's rows even with a heading in a cell", async () => {
  const row = (...cells) => `<w:tr>${cells.map((cell) => `<w:tc>${cell}</w:tc>`).join("")}</w:tr>`;
  const table =
    row(paragraph("Fee", "Heading1"), paragraph("Due")) + row(paragraph(""), paragraph("€5"));
  const struck = "<w:p><w:r><w:rPr><w:strike/></w:rPr><w:t>Free</w:t></w:r></w:p>";
  expect(await readDocument(wordOf(`${struck}<w:tbl>${table}</w:tbl>`, "Draft"))).toEqual({
    text: "[Page header: Draft]\n\n~~Free~~\n\n| # Fee | Due |\n|  | €5 |",
  });
});

test("every sheet of a workbook reads as Excel shows it", async () => {
  const formats = [14, "d-mmm-yy h:mm", "[h]:mm", 10, "[$€-407]#,##0.00", "00000"];
  const values = [45352, 45352.5, 1.5, 0.256, 1234.5, 501];
  const book = excelOf(
    {
      Formats: values.map((value, index) => [`s="${index + 1}"`, `<v>${value}</v>`]),
      Formulas: [
        ['t="n"', "<f>0.1+0.2</f><v>0.30000000000000004</v>"],
        ['t="e"', "<f>1/0</f><v>#DIV/0!</v>"],
        ['t="n"', "<f>A1*2</f><v></v>"],
        ['t="b"', "<v>1</v>"],
      ],
    },
    formats,
  );
  expect((await readDocument(book)).text.split("\n")).toEqual([
    "[Sheet Formats]",
    '2024-03-01,2024-03-01 12:00,36:00,25.60%,"€1,234.50",00501',
    "",
    "[Sheet Formulas]",
    "0.3,#DIV/0!,=A1*2 (not calculated),TRUE",
  ]);
});

const hash = `<${"ab".repeat(32)}>`;
const lock = `/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -1/O${hash}/U${hash}>>`;
const compound = (stream: string) =>
  Buffer.concat([Buffer.from("d0cf11e0a1b11ae1", "hex"), Buffer.from(stream, "utf16le")]);

test.each([
  ["may be a scan", pdfOf([[]])],
  ["locked with a password", pdfOf([[["Hi", 50, 700]]], lock)],
  ["locked with a password", compound("EncryptedPackage")],
  ["Save it as PDF, .docx or .xlsx", compound("WordDocument")],
  ["Save it as PDF, .docx or .xlsx", zipOf({ "[Content_Types].xml": "", "ppt/slides/1.xml": "" })],
  ["damaged", wordOf(paragraph("Hi")).subarray(0, 100)],
])("a file that is not read says why: %s (%#)", async (why, bytes) => {
  expect(await readDocument(bytes)).toEqual({ unread: expect.stringContaining(why) });
});

test("a small file that unpacks to a huge one is refused", async () => {
  const bytes = wordOf(" ".repeat(101 * 2 ** 20));
  expect(await readDocument(bytes)).toEqual({ unread: "it unpacks to more than 100 MB." });
});

test("an archive of a project is no document", async () => {
  expect(await readDocument(zipOf({ "template/word/document.xml": "<a/>" }))).toBeUndefined();
});

test("stopping a run stops the reading", async () => {
  const stop = new AbortController();
  const reading = readDocument(wordOf(paragraph("Never read")), stop.signal);
  stop.abort(new Error("Stopped"));
  await expect(reading).rejects.toThrow("Stopped");
});
