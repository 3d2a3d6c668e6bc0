import { XMLParser } from "fast-xml-parser";

export interface JunitCase {
  name: string;
  className: string;
  file?: string;
  status: "passed" | "failed" | "skipped";
  /** The short reason for a failure or a skip. */
  summary: string;
  detail: string;
}

type XmlElement = { [name: string]: XmlElement[] | string | undefined };

/** The test cases of one JUnit report, or of several in a row. Undefined when it is not XML. */
export function junitCases(xml: string): JunitCase[] | undefined {
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "@",
    alwaysCreateTextNode: true,
    parseTagValue: false,
    processEntities: false,
    cdataPropName: "#cdata",
    isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
  });
  try {
    return casesIn(parser.parse(xml)).map(caseOf);
  } catch {
    return undefined;
  }
}

function casesIn(element: XmlElement): XmlElement[] {
  const suites = [...children(element, "testsuites"), ...children(element, "testsuite")];
  return [...children(element, "testcase"), ...suites.flatMap(casesIn)];
}

function caseOf(element: XmlElement): JunitCase {
  const [problem] = [...children(element, "failure"), ...children(element, "error")];
  const [skip] = children(element, "skipped");
  const reason = problem ?? skip ?? {};
  const verbatim = children(reason, "#cdata").map((part) => part["#text"]);
  return {
    name: textOf(element, "@name"),
    className: textOf(element, "@classname"),
    file: textOf(element, "@file") || undefined,
    status: problem ? "failed" : skip ? "skipped" : "passed",
    summary: textOf(reason, "@message"),
    detail: verbatim.join("") || textOf(reason, "#text"),
  };
}

function children(element: XmlElement, name: string): XmlElement[] {
  const value = element[name];
  return Array.isArray(value) ? value : [];
}

const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

/** Only XML's own entities are expanded: a report is untrusted, and could define enormous ones. */
function textOf(element: XmlElement, name: string): string {
  const value = element[name];
  if (typeof value !== "string") return "";
  return value.replace(/&(?:#(\d{1,6}|x[\da-f]{1,5})|([a-z]+));/gi, (entity, code, word) => {
    if (code) return String.fromCodePoint(Number(`0${code}`));
    return Object.hasOwn(ENTITIES, word) ? String(ENTITIES[word]) : entity;
  });
}
