import type { ToolGroup } from "../../team/tool.ts";
import { searchGroup } from "../web/index.ts";
import type { GroupContext } from "./context.ts";

export function load({ settings }: GroupContext): ToolGroup {
  return searchGroup(settings.web);
}
