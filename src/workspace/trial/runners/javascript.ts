export const JAVASCRIPT_SOURCES = /\.[cm]?[jt]sx?$/;

/** Stack frames of the runner and of Node say nothing about the fault. */
export function ownFrames(trace: string, folder: string): string {
  return trace
    .split("\n")
    .filter((line) => !/^\s+at .*(node_modules\/|node:|<anonymous>\)$)/.test(line))
    .join("\n")
    .replaceAll(`file://${folder}/`, "")
    .replaceAll(`${folder}/`, "");
}
