import { decodeText } from "../../team/text/encoding.ts";
import { REDACTED } from "../../team/text/redacted.ts";
import { PathError } from "../files/paths.ts";
import type { Git } from "../git/git.ts";

/** How the plain word and every placeholder begin. */
const MARK = REDACTED.slice(0, -1);
/** UTF-16 has a NUL beside each letter, which no argument can name. */
const ANY_MARK = `\\${[...MARK].join("[^ -~]?")}`;

/**
 * Refuses a change that leaves a mark in a file and takes hidden text from it. A whole placeholder has
 * been put back by now, so a model has dropped or mistyped its tag, and the text would be lost.
 */
export async function checkNoTextIsLost(
  git: Git,
  from: string,
  to: string,
  countHidden: (text: string) => number,
): Promise<void> {
  const flags = ["-r", "-z", "--no-renames", "--diff-filter=M", "--pickaxe-regex", `-S${ANY_MARK}`];
  const fields = await git.list(["diff-tree", ...flags, from, to]);
  for (let index = 0; index < fields.length; index += 2) {
    const ids = fields[index]?.split(" ").slice(2, 4) ?? [];
    const [before = "", after = ""] = (await git.blobs(ids)).map((bytes) => decodeText(bytes).text);
    const hasNewMark = after.split(MARK).length > before.split(MARK).length;
    if (!hasNewMark || countHidden(after) >= countHidden(before)) continue;
    throw new PathError(
      `Nothing was changed: that would have put ${REDACTED} in place of text in ${fields[index + 1]} ` +
        "that is hidden from you. Read the file again, and copy each [redacted:…] whole. " +
        "To remove the text, write something else there.",
    );
  }
}
