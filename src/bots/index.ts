import type { TeamDefinition } from "../team/definitions.ts";
import { any } from "./any/index.ts";
import { company } from "./company/index.ts";
import { dev } from "./dev/index.ts";
import { fix } from "./fix/index.ts";
import { panel } from "./panel/index.ts";
import { research } from "./research/index.ts";
import { review } from "./review/index.ts";

export const builtInTeams: TeamDefinition[] = [dev, company, research, fix, panel, review, any];
