export { subjectOf } from "../../code/test-files.ts";
