import { common, createLowlight } from "lowlight";
import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Icon } from "../parts/icon.tsx";

const LONGEST_HIGHLIGHTED = 60_000;
/** Some grammars take quadratic time within a line. */
const LONGEST_LINE = 1000;
const COPIED_MS = 1500;

const lowlight = createLowlight(common);
type Node = ReturnType<typeof lowlight.highlight>["children"][number];

function draw(node: Node): ComponentChildren {
  if (node.type === "text") return node.value;
  if (node.type !== "element") return null;
  const names = [node.properties.className].flat().join(" ");
  return <span class={names}>{node.children.map(draw)}</span>;
}

function diffClass(line: string): string {
  if (/^(\+\+\+ |--- |diff |index )/.test(line)) return "diff-file";
  if (line.startsWith("@@")) return "diff-hunk";
  if (line.startsWith("+")) return "diff-added";
  return line.startsWith("-") ? "diff-removed" : "";
}

/** `label` is a fence's info, such as `python` or `python app.py`, or a file's name. */
function highlighted(text: string, label: string): ComponentChildren {
  const words = label.toLowerCase().split(/[\s:]+/);
  const language = words
    .map((word) => word.split(".").at(-1) ?? "")
    .find((name) => lowlight.registered(name));
  if (!language || text.length > LONGEST_HIGHLIGHTED) return text;
  if (language !== "diff" && language !== "patch") {
    if (text.split("\n").some(({ length }) => length > LONGEST_LINE)) return text;
    return lowlight.highlight(language, text).children.map(draw);
  }
  return text
    .split("\n")
    .map((line) => <span class={`diff-line ${diffClass(line)}`}>{`${line}\n`}</span>);
}

export function Code({ text, label = "" }: { text: string; label?: string }): VNode {
  const content = useMemo(() => highlighted(text, label), [text, label]);
  const [isCopied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  }
  return (
    <figure class="code">
      <figcaption>
        <span>{label || "text"}</span>
        {isSecureContext && (
          <button type="button" class="quiet" onClick={copy}>
            <Icon name={isCopied ? "check" : "copy"} /> {isCopied ? "Copied" : "Copy"}
          </button>
        )}
      </figcaption>
      <pre>
        <code>{content}</code>
      </pre>
    </figure>
  );
}
