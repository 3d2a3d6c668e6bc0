import type { Measures } from "../protocol.ts";

/** The little of the DOM that is used here. Its full types would clash with Node's. */
interface Element {
  id: string;
  localName: string;
  innerText?: string;
  classList: Iterable<string>;
  parentElement: Element | null;
  scrollWidth: number;
  scrollHeight: number;
  clientWidth: number;
  contains(other: Element): boolean;
  matches(selector: string): boolean;
  querySelector(selector: string): Element | null;
  querySelectorAll(selector: string): Iterable<Element>;
  checkVisibility(options: object): boolean;
  getBoundingClientRect(): { left: number; right: number; width: number; height: number };
}

declare const document: { title: string; documentElement: Element; body: Element | null };
declare const innerWidth: number;
declare const scrollY: number;
declare function scrollTo(options: object): void;
declare function getComputedStyle(element: Element): { overflowX: string; position: string };

/** Runs in the page, so it can use nothing else of this file. */
export function measure(): Measures {
  const root = document.documentElement;
  const body = document.body ?? root;
  const content = "img, svg, canvas, video, iframe, input, button, select, textarea";
  scrollTo({ left: 0, top: scrollY, behavior: "instant" });

  // biome-ignore lint/performance/useDomNodeTextContent: Only the text that a person sees counts.
  const textOf = (element: Element): string => (element.innerText ?? "").trim();
  const clips = (element: Element): boolean => getComputedStyle(element).overflowX !== "visible";
  const ancestors = (element: Element): Element[] => {
    const parent = element.parentElement;
    return parent && parent !== body ? [parent, ...ancestors(parent)] : [];
  };
  const isPlaced = (element: Element): boolean =>
    ["absolute", "fixed"].includes(getComputedStyle(element).position);
  const sticksOut = (element: Element): boolean => {
    const { left, right, height } = element.getBoundingClientRect();
    return height > 0 && (right > innerWidth + 1 || (left < -1 && right > 0));
  };
  const visible = [...body.querySelectorAll("*")].filter((element) =>
    element.checkVisibility({ visibilityProperty: true }),
  );
  // What scrolls or is cropped inside a box of its own is meant to.
  const outside = visible.filter(
    (element) => sticksOut(element) && !ancestors(element).some(clips),
  );
  // A page that forbids scrolling may keep drawers and ornaments off the screen, but not its content.
  const cutOff = outside.filter(
    (element) =>
      element.getBoundingClientRect().left < innerWidth &&
      ![element, ...ancestors(element)].some(isPlaced) &&
      (textOf(element) || element.matches(content) || element.querySelector(content)),
  );
  const isFixedWidth = [root, body].some((each) =>
    /hidden|clip/.test(getComputedStyle(each).overflowX),
  );
  const scrolls = !isFixedWidth && root.scrollWidth > innerWidth;
  const culprits = new Set(scrolls ? outside : cutOff);
  const outermost = [...culprits].filter((each) => !culprits.has(each.parentElement ?? root));
  // Text that runs out of its box moves no element.
  const spilling = [body, ...visible].findLast(
    (each) => each.clientWidth > 0 && each.scrollWidth > each.clientWidth + 1 && !clips(each),
  );

  const nameOf = ({ localName, id, classList }: Element): string =>
    (id ? `${localName}#${id}` : [localName, ...classList].slice(0, 3).join(".")).slice(0, 80);
  const elements = outermost.slice(0, 4).map((element) => {
    const { left, right, width } = element.getBoundingClientRect();
    return `${nameOf(element)} is ${Math.round(width)} px wide, from x=${Math.round(left)} to ${Math.round(right)}`;
  });
  if (elements.length === 0 && spilling) {
    elements.push(`the content of ${nameOf(spilling)} is ${spilling.scrollWidth} px wide`);
  }
  const widths = outermost.map((element) => Math.round(element.getBoundingClientRect().width));
  const overflow = { width: Math.max(root.scrollWidth, ...widths), elements };
  const text = textOf(body);
  return {
    title: document.title.slice(0, 200),
    text: text.slice(0, 20_000),
    height: root.scrollHeight,
    ...((scrolls || cutOff.length > 0) && { overflow }),
    hasViewportTag: root.querySelector("meta[name=viewport]") !== null,
    isBlank: !text && !visible.some((each) => each.getBoundingClientRect().height > 0),
  };
}
