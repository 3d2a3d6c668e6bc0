// Writes config/team.schema.json from the zod schema that reads team files.
import { writeFileSync } from "node:fs";
import { PLATFORMS } from "../src/app/platforms.ts";
import { teamJsonSchema } from "../src/config/team-file/team-schema.ts";

const file = new URL("../config/team.schema.json", import.meta.url);
writeFileSync(file, JSON.stringify(teamJsonSchema(PLATFORMS)));
