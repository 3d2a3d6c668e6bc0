import type { ToolGroup } from "../../team/tool.ts";
import { fetchGroup } from "../web/index.ts";
import type { GroupContext } from "./context.ts";

export function load({ settings }: GroupContext): ToolGroup {
  return fetchGroup(settings.web);
}
