import { strFromU8, strToU8, zipSync } from "fflate";
import { DomUtils } from "htmlparser2";
import readExcelFile from "read-excel-file/node";
import ssf from "ssf";
import { bufferOf } from "./kinds.ts";
import { notesOn } from "./sheet-notes.ts";
import { elements, type Parts } from "./xml.ts";

/** A format's code, or the number of a built-in one. */
type Format = string | number;

/** Excel keeps this many, and the rest is the noise of binary fractions. */
const DIGITS = 15;
/** The built-in formats of dates. Their order of day and month depends on the reader's country. */
const DATES: Record<number, string> = { 14: "dd", 15: "dd", 16: "dd", 17: "yy", 22: "dd hh" };
const CELL = /<((?:\w+:)?)c( [^>]*[^/>])>(.*?)<\/\1c>/gs;
const ROW_OR_CELL = /<(?:\w+:)?(row|c)(?=[\s/>])([^<>]*)/g;
const UNPLACED_CELL = /<(?:\w+:)?c(?=[\s/>])(?![^<>]*\sr=)/;
const CDATA = /<!\[CDATA\[(.*?)]]>/gs;

/** Each sheet as CSV, with the values that Excel would show. */
export async function readExcel(parts: Parts): Promise<string> {
  const workbook = parts["xl/workbook.xml"];
  const date1904 = /^(1|true)$/.test(elements(workbook, "workbookPr")[0]?.attribs.date1904 ?? "");
  const formats = formatsOf(parts["xl/styles.xml"]);
  for (const [name, xml] of Object.entries(parts)) {
    if (!/^xl\/(worksheets\/|sharedStrings)/.test(name)) continue;
    // The library reads CDATA as nothing.
    const plain = strFromU8(xml).replace(CDATA, (_, text: string) => escaped(text));
    parts[name] = strToU8(withShownValues(withAddresses(plain), formats, date1904));
  }
  const entries = new Map(elements(workbook, "sheet").map((each) => [each.attribs.name, each]));
  const sheets = await readExcelFile(bufferOf(zipSync(parts, { level: 0 })));
  const texts = sheets.map(({ sheet, data = [] }) => {
    const rows = data.map((row) => row.map(field).join(",").replace(/,+$/, ""));
    const entry = entries.get(sheet);
    const isHidden = /hidden/i.test(entry?.attribs.state ?? "");
    return [
      `[Sheet ${sheet}${isHidden ? ", which is hidden" : ""}]`,
      ...rows.filter((row, index) => row || rows[index - 1]),
      ...(entry ? notesOn(entry, parts) : []),
    ].join("\n");
  });
  return texts.join("\n\n");
}

/** Some programs leave out the address of a cell that follows the last one, but the library needs it. */
function withAddresses(xml: string): string {
  if (!UNPLACED_CELL.test(xml)) return xml;
  let [row, column] = [0, ""];
  return xml.replace(ROW_OR_CELL, (tag, name: string, attributes: string) => {
    const [given, letters, digits] = /\sr="([A-Z]*)(\d+)"/.exec(attributes) ?? [];
    if (name === "row") [row, column] = [Number(digits ?? row + 1), ""];
    else column = letters ?? columnAfter(column);
    return given ? tag : tag.replace(/^<[\w:]+/, `$& r="${column}${row}"`);
  });
}

function columnAfter(column: string): string {
  if (!column) return "A";
  const [rest, last] = [column.slice(0, -1), column.slice(-1)];
  return last === "Z"
    ? `${columnAfter(rest)}A`
    : rest + String.fromCharCode(last.charCodeAt(0) + 1);
}

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}

/** By the number of a cell's style. */
function formatsOf(styles: Uint8Array | undefined): Format[] {
  const codes = new Map(
    elements(styles, "numFmt").map(({ attribs }) => [attribs.numFmtId, attribs.formatCode]),
  );
  const children = elements(styles, "cellXfs")[0]?.children ?? [];
  return children.filter(DomUtils.isTag).map(({ attribs: { numFmtId = "0" } }) => {
    const code = codes.get(numFmtId) ?? DATES[Number(numFmtId)];
    if (code === undefined) return Number(numFmtId);
    if (/^(general|@)$/i.test(code)) return 0;
    const letters = code.replace(/"[^"]*"|\\.|\[[^\]]*]/g, "");
    if (!ssf.is_date(code) || !/[dy]/i.test(letters)) return code;
    const day = /d/i.test(letters) ? "yyyy-mm-dd" : "yyyy-mm";
    return /h/i.test(letters) ? `${day} hh:mm${/s/i.test(letters) ? ":ss" : ""}` : day;
  });
}

/**
 * The library reads 25% as 0.25 and 36:00 hours as a day in 1900, and drops errors and formulas
 * that were never calculated. So those cells are first made text.
 */
function withShownValues(xml: string, formats: Format[], date1904: boolean): string {
  return xml.replace(CELL, (cell, prefix: string, attributes: string, content: string) => {
    const type = / t="(\w+)"/.exec(attributes)?.[1] ?? "n";
    const format = formats[Number(/ s="(\d+)"/.exec(attributes)?.[1] ?? 0)];
    const value = /[<:]v>([^<]+)</.exec(content)?.[1];
    const formula = /[<:]f(?: [^>]*)?>([^<]+)</.exec(content)?.[1];
    let shown: string | undefined;
    if (type === "e" || type === "d") shown = value;
    else if (type === "n" && !value) shown = formula && `=${formula} (not calculated)`;
    else if (type === "n" && format) shown = formatted(Number(value), format, date1904);
    if (!shown) return cell;
    const start = `<${prefix}c${attributes.replace(/ t="\w+"/, "")} t="str">`;
    return `${start}<${prefix}v>${shown}</${prefix}v></${prefix}c>`;
  });
}

/** As XML. Undefined for a format that cannot be applied, which leaves the plain value. */
function formatted(value: number, format: Format, date1904: boolean): string | undefined {
  if (typeof format === "number" && (format === 49 || !(format in ssf.get_table())))
    return undefined;
  try {
    return escaped(ssf.format(format, value, { date1904 }));
  } catch {
    return undefined;
  }
}

function field(value: unknown): string {
  if (value instanceof Date) return value.toISOString().replace(/(T00:00:00)?\.\d+Z$/, "");
  if (typeof value === "number" && !Number.isInteger(value))
    return String(Number(value.toPrecision(DIGITS)));
  if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
  const text = String(value ?? "");
  return /[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
