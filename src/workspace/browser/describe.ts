/** A report in words, which a model with no vision can act on. */
import { clip, paragraphs } from "../../team/text/text.ts";
import type { Report, Unserved, View } from "./protocol.ts";

const TEXT_TOKENS = 1200;
const OUTPUT_TOKENS = 500;

export function describeReport(report: Report): string {
  if (report.kind === "unseen") return `The browser failed: ${report.reason}`;
  const output = report.output.trim();
  const printed = output && `The command printed:\n${clip(output, OUTPUT_TOKENS)}`;
  if (report.kind === "unserved") return paragraphs(`The command ${whyUnserved(report)}.`, printed);
  const { address, views } = report;
  const texts = views.flatMap(({ measures, width }, index) =>
    measures?.text && measures.text !== views[index - 1]?.measures?.text
      ? `Its text at ${width} px:\n${clip(measures.text, TEXT_TOKENS)}`
      : [],
  );
  const title = views[0]?.measures?.title;
  return paragraphs(
    `Opened ${address}${title ? `, titled ${JSON.stringify(title)}` : ""}.`,
    ...views.map(describeView),
    views.some(({ errors }) => errors.length > 0) && printed,
    ...texts,
  );
}

export function whyUnserved({ why, exitCode }: Unserved): string {
  if (why === "ended") return `ended with exit code ${exitCode} before it served a page`;
  return why === "silent"
    ? "kept running, but gave no answer on a port in time"
    : "answers with no page";
}

export function overflowOf({ width, measures }: View): string | undefined {
  if (!measures?.overflow) return undefined;
  const { width: needed, elements } = measures.overflow;
  const fault =
    needed > width
      ? `is ${needed} px wide on a ${width} px screen`
      : `is cut off on a ${width} px screen`;
  return [`the page ${fault}`, elements.join("; ")].filter(Boolean).join(": ");
}

function describeView(view: View): string {
  const { width, measures, errors, blocked, dialogs, failedStep } = view;
  const overflow = overflowOf(view);
  const facts = [
    failedStep,
    ...errors,
    ...new Set(
      blocked.map(({ url }) => `Not loaded, as there is no network: ${url.slice(0, 200)}`),
    ),
    measures && errors.length === 0 && "No errors.",
    measures && (overflow ? `It does not fit: ${overflow}.` : "It fits the screen's width."),
    measures?.isBlank && "The page is blank.",
    measures?.hasViewportTag === false &&
      width < 600 &&
      'It has no <meta name="viewport">, so a phone would show it shrunk.',
    ...dialogs.map((text) => `A dialog was accepted: ${text}`),
  ];
  return [`At ${width} px:`, ...facts.filter(Boolean)].join("\n- ");
}
