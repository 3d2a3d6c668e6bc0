/** Where attachments land in a repository. Nothing in it reaches a patch. */
export const ATTACHMENTS_FOLDER = ".troupe-attachments";

/** A name that every language allows: `troupe_repro.py`, `troupe_repro_test.go`, `TroupeReproTest.java`. */
export const REPRODUCTION_NAME = /troupe_?repro/i;

/** A bug's reproduction lies wherever it can run, so it is known by its name. It never reaches a patch. */
export function isReproduction(path: string): boolean {
  return path.split("/").some((name) => name.search(REPRODUCTION_NAME) === 0);
}

export function staysOutOfPatch(path: string): boolean {
  return path.split("/").includes(ATTACHMENTS_FOLDER) || isReproduction(path);
}
